//! Why a request failed, in words that say what to try and hold no secret.

use std::error::Error;
use std::time::Duration;

use super::decode::{DecodeError, Status};
use crate::model::{Text, clean_message};

#[derive(Debug, thiserror::Error)]
pub enum ApiError {
    #[error("{}", describe(.0))]
    Refused(Status),
    /// The request was certainly not sent.
    #[error("{0}")]
    Unsent(Text),
    /// Nor was this one, because the credential plugin failed.
    #[error("{0}")]
    LoginFailed(Text),
    #[error("{0}")]
    Broken(Text),
    #[error("no answer within {}s", .0.as_secs_f32())]
    TimedOut(Duration),
    #[error("{0}")]
    Undecodable(DecodeError),
}

fn describe(status: &Status) -> String {
    match status.code {
        401 => "the server rejected the credentials (401): log in again, or check the \
                kubeconfig's user"
            .into(),
        429 if !status.is_a_disruption_budgets => {
            format!("the server is too busy (429): {}", status.message)
        }
        500.. => format!("server error {}: {}", status.code, status.message),
        _ => status.message.to_string(),
    }
}

impl From<DecodeError> for ApiError {
    fn from(error: DecodeError) -> Self {
        match error {
            DecodeError::Status(status) => Self::Refused(status),
            other => Self::Undecodable(other),
        }
    }
}

impl From<kube::Error> for ApiError {
    fn from(error: kube::Error) -> Self {
        let connecting = chain(&error).any(|cause| cause.to_string() == "client error (Connect)");
        if connecting {
            Self::Unsent(explain(&error))
        } else {
            Self::Broken(explain(&error))
        }
    }
}

impl ApiError {
    pub fn code(&self) -> Option<u16> {
        if let Self::Refused(status) = self {
            Some(status.code)
        } else {
            None
        }
    }

    /// How long to wait before asking again, if the server is only too busy.
    pub fn throttling(&self) -> Option<Duration> {
        let Self::Refused(status) = self else {
            return None;
        };
        let asked = Duration::from_secs(status.retry_after_seconds.unwrap_or(1).min(300));
        // Requests that were refused together must not come back together.
        let spread = Duration::from_millis(fastrand::u64(50..500));
        (status.code == 429 && !status.is_a_disruption_budgets).then_some(asked + spread)
    }

    pub fn needs_login(&self) -> bool {
        matches!(self, Self::LoginFailed(_)) || self.code() == Some(401)
    }

    /// For a list of what was not checked.
    pub fn in_brief(&self) -> Text {
        if self.is_for_want_of_a_right() {
            "not permitted".into()
        } else {
            self.text()
        }
    }

    /// Admission refuses with the same code.
    pub fn is_for_want_of_a_right(&self) -> bool {
        let message = self.to_string();
        self.code() == Some(403) && message.contains(" cannot ") && message.contains(" resource \"")
    }

    pub fn text(&self) -> Text {
        self.to_string().into()
    }
}

fn chain<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |error| (*error).source())
}

/// The root cause, with a remedy where we know one.
pub fn explain(error: &(dyn Error + 'static)) -> Text {
    const REMEDIES: [(&str, &str); 6] = [
        (
            "UnsupportedCertVersion",
            "reissue the certificate as X.509 version 3",
        ),
        (
            "CaUsedAsEndEntity",
            "the server presents its CA as its own certificate: issue it a separate one",
        ),
        (
            "UnknownIssuer",
            "certificate-authority must be the CA that signed the server's certificate",
        ),
        (
            "BadSignature",
            "certificate-authority must be the CA that signed the server's certificate",
        ),
        (
            "not valid for name",
            "set tls-server-name to a name in the certificate",
        ),
        (
            "InvalidContentType",
            "the server does not speak TLS there: check the scheme and port",
        ),
    ];
    let root = chain(error)
        .last()
        .map(ToString::to_string)
        .unwrap_or_default();
    // rustls says this with a link to its manual.
    if root.contains("without sending TLS close_notify") {
        return "the connection was closed midway".into();
    }
    if root == "deadline has elapsed" {
        return "no connection was made in time".into();
    }
    let remedy = REMEDIES
        .iter()
        .find(|(sign, _)| root.contains(sign))
        .map(|(_, remedy)| format!(" ({remedy})"));
    clean_message(&without_passwords(&(root + &remedy.unwrap_or_default())))
}

/// Blanks the user and password of every URL in the text.
pub fn without_passwords(text: &str) -> String {
    let hide = |word: &str| match word.split_once("://").zip(word.rsplit_once('@')) {
        Some(((scheme, _), (_, host))) => format!("{scheme}://***@{host}"),
        None => word.to_owned(),
    };
    text.split(' ').map(hide).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {

    #[test]
    fn passwords_in_urls_are_hidden() {
        assert_eq!(
            super::without_passwords("via http://me:p@ss@proxy:3128/ failed"),
            "via http://***@proxy:3128/ failed"
        );
    }
}
