//! Why an answer could not be read.

use super::status::Status;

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
