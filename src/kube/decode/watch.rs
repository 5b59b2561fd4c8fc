//! Decodes a watch response, one event to a line.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::error::{DecodeError, OBJECT_LIMIT, Status};
use super::item::first_value;
use super::lines::{Line, Lines};
use super::meta::{Identified, Str};
use super::object::decode_object;
use crate::model::{Event, Resource, Text, Verbatim};

pub struct WatchDecoder {
    resource: Resource,
    lines: Lines,
    /// Where to resume.
    pub version: Text,
    pub keeps_verbatim: bool,
}

#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(borrow, rename = "type")]
    kind: Str<'a>,
    object: &'a RawValue,
}

impl WatchDecoder {
    pub fn new(resource: Resource, version: Text) -> Self {
        Self {
            resource,
            lines: Lines::new(OBJECT_LIMIT),
            version,
            keeps_verbatim: false,
        }
    }

    pub fn push(&mut self, chunk: &[u8], events: &mut Vec<Event>) -> Result<(), DecodeError> {
        self.lines.push(chunk, |line| {
            let Line::Whole(line) = line else {
                return Err(DecodeError::TooLarge(OBJECT_LIMIT));
            };
            let version = decode(self.resource, line, self.keeps_verbatim, events)?;
            if !version.is_empty() {
                self.version = version;
            }
            Ok(())
        })
    }
}

/// Returns the version that the line has reached.
fn decode(
    resource: Resource,
    line: &[u8],
    keeps_verbatim: bool,
    events: &mut Vec<Event>,
) -> Result<Text, DecodeError> {
    if line.trim_ascii().is_empty() {
        return Ok(Text::default());
    }
    let envelope: Envelope;
    let (kind, object) = match as_the_server_writes_it(line) {
        Some(parts) => parts,
        None => {
            envelope = serde_json::from_slice(line)?;
            (envelope.kind.as_bytes(), envelope.object.get().as_bytes())
        }
    };
    match kind {
        b"ADDED" | b"MODIFIED" | b"DELETED" => {
            let (mut item, length) = decode_object(resource, object)?;
            let version = std::mem::take(&mut item.version);
            let event = if kind == b"DELETED" {
                Event::Deleted(resource, item.uid)
            } else {
                item.into_event(resource)
            };
            if keeps_verbatim {
                events.push(Event::Verbatim(Verbatim::Json(object[..length].into())));
            }
            events.push(event);
            Ok(version)
        }
        b"ERROR" => {
            let (status, _) = first_value::<&RawValue>(object)?;
            Err(DecodeError::Status(Status::read(
                500,
                status.get().as_bytes(),
            )))
        }
        _ => {
            let (bookmark, _) = first_value::<Identified>(object)?;
            Ok(bookmark.metadata.resource_version.text())
        }
    }
}

/// Finds the object without a first pass over it.
fn as_the_server_writes_it(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let rest = line.strip_prefix(br#"{"type":""#)?;
    let (kind, rest) = rest.split_at(memchr::memchr(b'"', rest)?);
    Some((kind, rest.strip_prefix(br#"","object":"#)?))
}
