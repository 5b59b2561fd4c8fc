//! Which decoder an answer takes. A server or a proxy may answer in JSON whatever we ask for.

use bytes::Bytes;

use super::error::{DecodeError, Status};
use super::list::{ListDecoder, Page};
use super::protobuf::envelope::read_status;
use super::protobuf::list::PodList;
use super::protobuf::watch::PodWatch;
use super::watch::WatchDecoder;
use crate::model::{Event, Resource, Text};

const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";

#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    Json,
    Protobuf,
}

impl Encoding {
    /// Only pods: a ReplicaSet's template must compare with its Deployment's, byte for byte.
    pub fn to_accept(resource: Resource) -> &'static str {
        match resource {
            Resource::Pods => "application/vnd.kubernetes.protobuf, application/json",
            _ => "application/json",
        }
    }

    pub fn of(content_type: &[u8]) -> Self {
        if content_type.starts_with(PROTOBUF.as_bytes()) {
            Self::Protobuf
        } else {
            Self::Json
        }
    }
}

pub fn refusal(code: u16, body: Bytes) -> Status {
    read_status(code, body.clone()).unwrap_or_else(|| Status::read(code, &body))
}

pub enum ListReader {
    Json(ListDecoder),
    Protobuf(PodList),
}

impl ListReader {
    pub fn new(resource: Resource, encoding: Encoding, keeps_verbatim: bool) -> Self {
        if (resource, encoding) == (Resource::Pods, Encoding::Protobuf) {
            let mut decoder = PodList::default();
            decoder.keeps_verbatim = keeps_verbatim;
            return Self::Protobuf(decoder);
        }
        let mut decoder = ListDecoder::new(resource);
        decoder.keeps_verbatim = keeps_verbatim;
        Self::Json(decoder)
    }

    pub fn push(&mut self, chunk: &[u8], events: &mut Vec<Event>) -> Result<(), DecodeError> {
        match self {
            Self::Json(decoder) => decoder.push(chunk, events),
            Self::Protobuf(decoder) => decoder.push(chunk, events),
        }
    }

    pub fn finish(self, events: &mut Vec<Event>) -> Result<Page, DecodeError> {
        match self {
            Self::Json(decoder) => decoder.finish(events),
            Self::Protobuf(decoder) => decoder.finish(),
        }
    }
}

pub enum WatchReader {
    Json(WatchDecoder),
    Protobuf(PodWatch, Text),
}

impl WatchReader {
    pub fn new(
        resource: Resource,
        encoding: Encoding,
        version: Text,
        keeps_verbatim: bool,
    ) -> Self {
        if (resource, encoding) == (Resource::Pods, Encoding::Protobuf) {
            let mut decoder = PodWatch::default();
            decoder.keeps_verbatim = keeps_verbatim;
            return Self::Protobuf(decoder, version);
        }
        let mut decoder = WatchDecoder::new(resource, version);
        decoder.keeps_verbatim = keeps_verbatim;
        Self::Json(decoder)
    }

    pub fn push(&mut self, chunk: &[u8], events: &mut Vec<Event>) -> Result<(), DecodeError> {
        match self {
            Self::Json(decoder) => decoder.push(chunk, events),
            Self::Protobuf(decoder, version) => decoder.push(chunk, version, events),
        }
    }

    /// Where to resume.
    pub fn version(self) -> Text {
        match self {
            Self::Json(decoder) => decoder.version,
            Self::Protobuf(_, version) => version,
        }
    }
}
