//! One JSON value from the start of bytes that may go on, or stop short.

use serde::Deserialize;

use super::error::DecodeError;

/// The value, and how long it was.
pub fn first_value<'a, Value: Deserialize<'a>>(
    bytes: &'a [u8],
) -> Result<(Value, usize), DecodeError> {
    let mut values = serde_json::Deserializer::from_slice(bytes).into_iter();
    match values.next() {
        Some(Ok(value)) => Ok((value, values.byte_offset())),
        // A number cut after its sign, point or exponent reads as a syntax error.
        Some(Err(error)) if error.is_syntax() && is_cut_number(bytes, &error) => {
            Err(DecodeError::Truncated)
        }
        Some(Err(error)) => Err(error.into()),
        None => Err(DecodeError::Truncated),
    }
}

fn is_cut_number(bytes: &[u8], error: &serde_json::Error) -> bool {
    matches!(bytes.last(), Some(b'-' | b'+' | b'.' | b'e' | b'E'))
        && error.to_string().starts_with("invalid number")
}
