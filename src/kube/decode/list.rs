//! Decodes a list response item by item, so that a page is never held whole.

use serde::de::IgnoredAny;

use super::error::{DecodeError, OBJECT_LIMIT};
use super::item::first_value;
use super::meta::{Identity, Str};
use super::object::decode_object;
use crate::model::{Event, Resource, Text, Verbatim};

/// Parsing stops at the first incomplete item and starts that one again later. Waiting for this
/// much keeps the repeated work small.
const BATCH: usize = 128 << 10;

pub struct ListDecoder {
    resource: Resource,
    buffer: Vec<u8>,
    parse_at: usize,
    position: Position,
    page: Option<Page>,
    pub keeps_verbatim: bool,
}

#[derive(Debug, PartialEq)]
pub struct Page {
    /// The resource version to watch from.
    pub version: Text,
    /// The token of the next page. Empty on the last.
    pub next: Text,
}

#[derive(Clone, Copy, PartialEq)]
enum Position {
    Start,
    Fields,
    Items,
    End,
}

impl ListDecoder {
    pub fn new(resource: Resource) -> Self {
        Self {
            resource,
            buffer: Vec::new(),
            parse_at: BATCH,
            position: Position::Start,
            page: None,
            keeps_verbatim: false,
        }
    }

    pub fn push(&mut self, chunk: &[u8], events: &mut Vec<Event>) -> Result<(), DecodeError> {
        self.buffer.extend_from_slice(chunk);
        if self.buffer.len() >= self.parse_at {
            self.parse(events)?;
        }
        Ok(())
    }

    pub fn finish(mut self, events: &mut Vec<Event>) -> Result<Page, DecodeError> {
        self.parse(events)?;
        match self.position {
            Position::End => self.page.ok_or(DecodeError::Malformed),
            _ => Err(DecodeError::Truncated),
        }
    }

    fn parse(&mut self, events: &mut Vec<Event>) -> Result<(), DecodeError> {
        let mut buffer = std::mem::take(&mut self.buffer);
        let mut used = 0;
        while used < buffer.len() {
            match self.step(&buffer[used..], events) {
                Ok(length) if length > OBJECT_LIMIT => {
                    return Err(DecodeError::TooLarge(OBJECT_LIMIT));
                }
                Ok(length) => used += length,
                Err(DecodeError::Truncated) if buffer.len() - used > OBJECT_LIMIT => {
                    return Err(DecodeError::TooLarge(OBJECT_LIMIT));
                }
                Err(DecodeError::Truncated) => break,
                Err(error) => return Err(error),
            }
        }
        buffer.drain(..used);
        self.parse_at = (2 * buffer.len()).clamp(BATCH, OBJECT_LIMIT + 1);
        self.buffer = buffer;
        Ok(())
    }

    /// Consumes one piece of punctuation, one field or one item, and returns its length.
    fn step(&mut self, bytes: &[u8], events: &mut Vec<Event>) -> Result<usize, DecodeError> {
        self.position = match (self.position, bytes[0]) {
            (_, b' ' | b'\n' | b'\r' | b'\t') | (Position::Fields | Position::Items, b',') => {
                self.position
            }
            (Position::Start, b'{') | (Position::Items, b']') => Position::Fields,
            (Position::Fields, b'}') => Position::End,
            (Position::Fields, b'"') => return self.field(bytes),
            (Position::Items, b'{') => {
                let (item, length) = decode_object(self.resource, bytes)?;
                if self.keeps_verbatim {
                    events.push(Event::Verbatim(Verbatim::Json(bytes[..length].into())));
                }
                events.push(item.into_event(self.resource));
                return Ok(length);
            }
            _ => return Err(DecodeError::Malformed),
        };
        Ok(1)
    }

    fn field(&mut self, bytes: &[u8]) -> Result<usize, DecodeError> {
        let (key, key_length) = first_value::<Str>(bytes)?;
        let value = match bytes[key_length..].trim_ascii_start() {
            [b':', value @ ..] => value.trim_ascii_start(),
            [] => return Err(DecodeError::Truncated),
            _ => return Err(DecodeError::Malformed),
        };
        let value_length = match (&*key, value.first()) {
            ("items", Some(b'[')) => {
                self.position = Position::Items;
                1
            }
            ("metadata", _) => {
                let (metadata, length) = first_value::<Identity>(value)?;
                self.page = metadata.resource_version.non_empty().map(|version| Page {
                    version,
                    next: metadata.next_page.text(),
                });
                length
            }
            _ => match first_value::<IgnoredAny>(value)? {
                // A number may go on in the next chunk.
                (_, length) if length == value.len() => return Err(DecodeError::Truncated),
                (_, length) => length,
            },
        };
        Ok(bytes.len() - value.len() + value_length)
    }
}
