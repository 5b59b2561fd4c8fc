//! Decodes a watch, in which each event follows its length.

use bytes::{Buf, Bytes, BytesMut};
use prost::Message;

use super::envelope::{read_status, unwrap};
use super::messages::WatchEvent;
use super::pod::{decode_pod, identify};
use crate::kube::decode::error::{DecodeError, OBJECT_LIMIT};
use crate::model::{Event, Resource, Text, Verbatim};

#[derive(Default)]
pub struct PodWatch {
    unfinished: BytesMut,
    pub keeps_verbatim: bool,
}

impl PodWatch {
    /// Moves `version` on to each event's.
    pub fn push(
        &mut self,
        chunk: &[u8],
        version: &mut Text,
        events: &mut Vec<Event>,
    ) -> Result<(), DecodeError> {
        self.unfinished.extend_from_slice(chunk);
        while let Some(frame) = self.next_frame()? {
            let WatchEvent { kind, object } = WatchEvent::decode(frame)?;
            if kind == "ERROR" {
                return Err(read_status(500, object.raw)
                    .map_or(DecodeError::Malformed, DecodeError::Status));
            }
            let object = unwrap(object.raw)?;
            if self.keeps_verbatim && kind != "BOOKMARK" {
                events.push(Event::Verbatim(Verbatim::Protobuf(object[..].into())));
            }
            let mut item = match &*kind {
                b"ADDED" | b"MODIFIED" => decode_pod(object),
                _ => identify(object),
            };
            if !item.version.is_empty() {
                *version = std::mem::take(&mut item.version);
            }
            match &*kind {
                b"ADDED" | b"MODIFIED" => events.push(item.into_event(Resource::Pods)),
                b"DELETED" => events.push(Event::Deleted(Resource::Pods, item.uid)),
                _ => {}
            }
        }
        Ok(())
    }

    fn next_frame(&mut self) -> Result<Option<Bytes>, DecodeError> {
        let Some((length, rest)) = self.unfinished.split_first_chunk() else {
            return Ok(None);
        };
        let length = u32::from_be_bytes(*length) as usize;
        if length > OBJECT_LIMIT {
            return Err(DecodeError::TooLarge(OBJECT_LIMIT));
        } else if rest.len() < length {
            return Ok(None);
        }
        self.unfinished.advance(size_of::<u32>());
        Ok(Some(self.unfinished.split_to(length).freeze()))
    }
}
