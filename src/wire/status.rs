//! A refusal by the API server.

use crate::model::{Text, clean_message};
use serde_json::Value;

#[derive(Clone, Debug, PartialEq)]
pub struct Status {
    pub code: u16,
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
        let mut message = status["message"]
            .as_str()
            .map_or(format!("HTTP status {code}"), str::to_owned);
        for cause in status["details"]["causes"].as_array().into_iter().flatten() {
            if cause["reason"] == "DisruptionBudget" {
                message = format!(
                    "{message} {}",
                    cause["message"].as_str().unwrap_or_default()
                );
            }
        }
        Self {
            code,
            reason: clean_message(status["reason"].as_str().unwrap_or_default()),
            message: clean_message(&without_quoted_objects(&message)),
            retry_after_seconds: status["details"]["retryAfterSeconds"].as_u64(),
        }
    }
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
