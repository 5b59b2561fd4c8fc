//! What the server wraps each object in.

use bytes::Bytes;
use prost::Message;

use super::messages;
use crate::kube::decode::error::{DecodeError, Status};
use crate::kube::decode::meta::Str;
use crate::model::clean_message;

pub const MAGIC: &[u8] = b"k8s\0";

impl From<prost::DecodeError> for DecodeError {
    fn from(_: prost::DecodeError) -> Self {
        Self::Malformed
    }
}

pub fn unwrap(wrapped: Bytes) -> Result<Bytes, DecodeError> {
    if !wrapped.starts_with(MAGIC) {
        return Err(DecodeError::Malformed);
    }
    Ok(messages::Unknown::decode(wrapped.slice(MAGIC.len()..))?.raw)
}

/// `None` if it is not in protobuf. Only reads ask for that, and their refusals quote no object.
pub fn read_status(code: u16, body: Bytes) -> Option<Status> {
    let status = messages::Status::decode(unwrap(body).ok()?).ok()?;
    let retry_after = u64::try_from(status.details.retry_after_seconds).ok();
    Some(Status {
        code: u16::try_from(status.code)
            .ok()
            .filter(|code| *code > 0)
            .unwrap_or(code),
        is_a_disruption_budgets: false,
        reason: clean_message(&Str::of(&status.reason)),
        message: clean_message(&Str::of(&status.message)),
        retry_after_seconds: retry_after.filter(|seconds| *seconds > 0),
    })
}
