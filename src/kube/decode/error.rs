//! What can go wrong with an answer: a refusal by the API server, or bytes that we cannot read.

use serde_json::Value;

use crate::model::{Text, clean_message};

/// Far above the 1.5 MiB that etcd stores, which JSON can swell a few times.
pub const OBJECT_LIMIT: usize = 16 << 20;

/// Never quotes the input, which can hold a pod's environment.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum DecodeError {
    #[error("the server sent an object larger than the limit of {} MiB", .0 >> 20)]
    /// Than this many bytes.
    TooLarge(usize),
    #[error("the server sent an object nested deeper than the limit of 128 levels")]
    TooDeep,
    #[error("the server's answer is not that of a Kubernetes API")]
    Malformed,
    #[error("the server's answer was cut short")]
    Truncated,
    #[error("{}", .0.message)]
    Status(Status),
}

impl From<serde_json::Error> for DecodeError {
    fn from(error: serde_json::Error) -> Self {
        if error.is_eof() {
            Self::Truncated
        } else if error.to_string().starts_with("recursion limit") {
            Self::TooDeep
        } else {
            Self::Malformed
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Status {
    pub code: u16,
    /// An eviction is refused with the code that otherwise means throttling.
    pub is_a_disruption_budgets: bool,
    pub reason: Text,
    pub message: Text,
    /// From a `Retry-After` header, or from the body.
    pub retry_after_seconds: Option<u64>,
}

impl Status {
    /// Anything between us and the server can answer, so the body may not be a Status at all.
    pub fn read(code: u16, body: &[u8]) -> Self {
        let status: Value = serde_json::from_slice(body).unwrap_or_default();
        let code = status["code"]
            .as_u64()
            .and_then(|code| code.try_into().ok())
            .unwrap_or(code);
        let mut message = match (status["message"].as_str(), plain_text(body)) {
            (Some(message), _) => message.to_owned(),
            (None, Some(text)) => format!("HTTP status {code}: {text}"),
            (None, None) => format!("HTTP status {code}"),
        };
        let mut causes = status["details"]["causes"].as_array().into_iter().flatten();
        let budget = causes.find(|cause| cause["reason"] == "DisruptionBudget");
        if let Some(detail) = budget.and_then(|cause| cause["message"].as_str()) {
            message = format!("{message} {detail}");
        }
        Self {
            code,
            is_a_disruption_budgets: budget.is_some() || message.contains("disruption budget"),
            reason: clean_message(status["reason"].as_str().unwrap_or_default()),
            message: clean_message(&without_quoted_objects(&message)),
            retry_after_seconds: status["details"]["retryAfterSeconds"].as_u64(),
        }
    }
}

/// Its first line, unless it is markup.
fn plain_text(body: &[u8]) -> Option<&str> {
    let line = str::from_utf8(body).ok()?.trim().lines().next()?;
    line.starts_with(char::is_alphanumeric).then_some(line)
}

/// Validation errors can quote a whole object, with its environment values, before the reason.
fn without_quoted_objects(message: &str) -> String {
    match (message.find('{'), message.rfind('}')) {
        (Some(start), Some(end)) if start < end => {
            format!("{}{{…}}{}", &message[..start], &message[end + 1..])
        }
        (Some(start), _) => format!("{}{{…", &message[..start]),
        _ => message.to_owned(),
    }
}
