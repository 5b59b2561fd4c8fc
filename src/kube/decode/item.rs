//! One object of a list or a watch, and how to read it from bytes that may go on or stop short.

use serde::Deserialize;

use super::error::DecodeError;
use super::meta::Metadata;
use crate::model::{Event, Object, Resource, Text, Uid};

pub struct Item {
    pub uid: Uid,
    pub version: Text,
    pub content: Content,
}

pub enum Content {
    Object(Object),
    /// Nothing that we show, such as a Service with no selector.
    Irrelevant,
    Unreadable,
}

impl Item {
    pub fn new<Labels, Annotations, Managers>(
        metadata: &Metadata<Labels, Annotations, Managers>,
        object: Option<Object>,
    ) -> Self {
        let content = object.map_or(Content::Irrelevant, Content::Object);
        Self {
            uid: metadata.uid(),
            version: metadata.resource_version.text(),
            content,
        }
    }

    pub fn into_event(self, resource: Resource) -> Event {
        match self.content {
            Content::Object(object) => Event::Applied(resource, object),
            Content::Irrelevant => Event::Deleted(resource, self.uid),
            Content::Unreadable => Event::Unreadable(resource, self.uid),
        }
    }
}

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
