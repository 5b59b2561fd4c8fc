//! Decodes a list as its bytes arrive. The whole of it is one field of an envelope, so the two
//! outer messages are walked by hand.

use bytes::{Buf, Bytes, BytesMut};
use prost::Message;

use super::envelope::MAGIC;
use super::messages::ListMeta;
use super::pod::decode_pod;
use crate::kube::decode::error::{DecodeError, OBJECT_LIMIT};
use crate::kube::decode::list::Page;
use crate::kube::decode::meta::Str;
use crate::model::{Event, Resource, Verbatim};

const LONGEST_VARINT: usize = 10;
/// A field's number, and the wire type of one that has a length.
const FIRST: usize = 1 << 3 | 2;
const SECOND: usize = 2 << 3 | 2;

#[derive(Default)]
pub struct PodList {
    /// The start of a field whose end is yet to come.
    unfinished: BytesMut,
    position: Position,
    page: Option<Page>,
    pub keeps_verbatim: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Position {
    #[default]
    Magic,
    Envelope,
    List {
        bytes_left: usize,
    },
    End,
}

impl PodList {
    pub fn push(&mut self, chunk: &[u8], events: &mut Vec<Event>) -> Result<(), DecodeError> {
        self.unfinished.extend_from_slice(chunk);
        loop {
            match self.step(events) {
                Err(DecodeError::Truncated) => return Ok(()),
                stepped => stepped?,
            }
        }
    }

    pub fn finish(self) -> Result<Page, DecodeError> {
        match self.position {
            Position::End => self.page.ok_or(DecodeError::Malformed),
            _ => Err(DecodeError::Truncated),
        }
    }

    /// Consumes nothing unless it can consume a whole field.
    fn step(&mut self, events: &mut Vec<Event>) -> Result<(), DecodeError> {
        self.position = match self.position {
            Position::Magic if self.unfinished.starts_with(MAGIC) => {
                self.unfinished.advance(MAGIC.len());
                Position::Envelope
            }
            Position::Magic if MAGIC.starts_with(&self.unfinished) => {
                return Err(DecodeError::Truncated);
            }
            Position::Magic => return Err(DecodeError::Malformed),
            Position::Envelope => match self.head()? {
                (SECOND, head, length) => {
                    self.unfinished.advance(head);
                    Position::List { bytes_left: length }
                }
                (_, head, length) => self.take(head, length).map(|_| Position::Envelope)?,
            },
            Position::List { bytes_left: 0 } => Position::End,
            Position::List { bytes_left } => {
                let (key, head, length) = self.head()?;
                let bytes_left = bytes_left
                    .checked_sub(head.saturating_add(length))
                    .ok_or(DecodeError::Malformed)?;
                let field = self.take(head, length)?;
                match key {
                    FIRST => self.page = page(field)?,
                    SECOND => {
                        if self.keeps_verbatim {
                            events.push(Event::Verbatim(Verbatim::Protobuf(field[..].into())));
                        }
                        events.push(decode_pod(field).into_event(Resource::Pods));
                    }
                    _ => {}
                }
                Position::List { bytes_left }
            }
            Position::End => {
                self.unfinished.clear();
                return Err(DecodeError::Truncated);
            }
        };
        Ok(())
    }

    /// The next field's key, the bytes of its key and length, and that length.
    fn head(&self) -> Result<(usize, usize, usize), DecodeError> {
        let mut rest = &self.unfinished[..];
        let key = varint(&mut rest)?;
        if key & 7 != 2 {
            return Err(DecodeError::Malformed);
        }
        let length = varint(&mut rest)?;
        Ok((key, self.unfinished.len() - rest.len(), length))
    }

    fn take(&mut self, head: usize, length: usize) -> Result<Bytes, DecodeError> {
        if length > OBJECT_LIMIT {
            return Err(DecodeError::TooLarge(OBJECT_LIMIT));
        } else if self.unfinished.len() < head + length {
            return Err(DecodeError::Truncated);
        }
        self.unfinished.advance(head);
        Ok(self.unfinished.split_to(length).freeze())
    }
}

fn varint(bytes: &mut &[u8]) -> Result<usize, DecodeError> {
    if bytes.len() < LONGEST_VARINT && bytes.iter().all(|byte| byte & 0x80 != 0) {
        return Err(DecodeError::Truncated);
    }
    Ok(prost::decode_length_delimiter(bytes)?)
}

fn page(metadata: Bytes) -> Result<Option<Page>, DecodeError> {
    let metadata = ListMeta::decode(metadata)?;
    let next = Str::of(&metadata.next_page).text();
    Ok(Str::of(&metadata.resource_version)
        .non_empty()
        .map(|version| Page { version, next }))
}
