//! The server's refusal of a workload, as a finding.

use crate::kube::error::ApiError;
use crate::plan::new_pods::finding::{Certainty, Finding, FindingId};

pub const UNKNOWN_FIELDS: &str = "strict decoding error: ";
/// A server-side apply refuses a field of the wrong name or type with the code of a server error.
const NOT_IN_THE_SCHEMA: &str = "failed to create typed patch object";

/// Whether it is about the object, and not about us or the dry run.
pub fn is_a_verdict(error: &ApiError) -> bool {
    let message = error.to_string();
    (matches!(error.code(), Some(400 | 403 | 422)) || message.contains(NOT_IN_THE_SCHEMA))
        && !error.is_for_want_of_a_right()
        && !message.contains("does not support dry run")
}

pub fn refused(error: &ApiError, is_certain: bool) -> Finding {
    let message = error.to_string();
    // The patch that the server quotes is ours, and means nothing to the reader.
    let reason = match message.split_once(r#"{…}": "#) {
        Some((start, reason)) if start.contains("patch: Invalid value") => reason,
        _ => message.trim_start_matches("server error 500: "),
    };
    let is_immutable = ["immutable", "updates to statefulset spec"].map(|it| reason.contains(it));
    Finding {
        id: FindingId::Invalid,
        certainty: Certainty::blocks_if(is_certain),
        message: format!("The server refuses it: {}.", reason.trim_end_matches('.')),
        remedy: match is_immutable.contains(&true) {
            true => "Put that field back. To change it, the workload must be deleted first",
            false => "Fix the manifest",
        },
    }
}

/// It is not certain, because some deployers drop such a field and go on.
pub fn unknown_fields(error: &ApiError) -> Finding {
    let message = error.to_string();
    let fields = message.rsplit(UNKNOWN_FIELDS).next().unwrap_or_default();
    Finding {
        id: FindingId::Invalid,
        certainty: Certainty::Warns,
        message: format!("kubectl refuses it, and others may drop the field unseen: {fields}."),
        remedy: "Check the field's spelling and indentation",
    }
}
