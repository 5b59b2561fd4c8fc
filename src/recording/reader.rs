//! Reads a recording line by line. It is checked to its end before any of it is used.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use super::format::{
    FORMAT, Header, LineKind, SIZE_LIMIT, StoredLink, StoredScope, StoredWrite, VERSION,
    parse_time, resource_named,
};
use crate::kube::decode::{OBJECT_LIMIT, decode_object};
use crate::model::{Event, Resource, Scope, Text, Time, clean};

pub struct Reader {
    pub header: Header,
    pub start: Time,
    pub end: Time,
    /// Whether its recorder finished it.
    pub is_whole: bool,
    lines: Lines,
    body: u64,
    /// A recorder may still be adding to it.
    last_line: usize,
}

pub enum Entry {
    Event(Event),
    Scope(Scope),
    Write(StoredWrite),
    Tick,
}

#[derive(Deserialize)]
struct Line<'a> {
    at: Text,
    #[serde(rename = "type")]
    kind: LineKind,
    resource: Option<Text>,
    #[serde(borrow)]
    object: Option<&'a RawValue>,
    link: Option<StoredLink>,
    scope: Option<StoredScope>,
    write: Option<StoredWrite>,
}

/// A line that has all that its kind needs. Objects take longest, and are decoded last.
enum Checked<'a> {
    Object(LineKind, Resource, &'a [u8]),
    Other(Entry),
}

struct Lines {
    file: BufReader<File>,
    line: Vec<u8>,
    number: usize,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self, Text> {
        Self::check(path).map_err(|why| {
            clean(&format!(
                "cannot read the recording {}: {why}",
                path.display()
            ))
        })
    }

    fn check(path: &Path) -> Result<Self, Box<dyn std::error::Error>> {
        let metadata = path.metadata()?;
        if !metadata.is_file() {
            return Err("it is not a file".into());
        } else if metadata.len() > SIZE_LIMIT {
            return Err(format!("it is past the limit of {} GiB", SIZE_LIMIT >> 30).into());
        }
        let mut lines = Lines {
            file: BufReader::with_capacity(256 << 10, File::open(path)?),
            line: Vec::new(),
            number: 0,
        };
        let header = lines.header()?;
        let body = lines.file.stream_position()?;
        let (mut span, mut is_whole, mut last_line) = (None, false, 0);
        while lines.advance()? {
            let (at, kind) = match check(&lines.line) {
                Ok((at, kind, _)) => (at, kind),
                // The recorder was killed, or its disk filled, within this line.
                Err(_) if !lines.line.ends_with(b"\n") => break,
                Err(why) => return Err(format!("line {} is damaged: {why}", lines.number).into()),
            };
            let (_, end) = span.get_or_insert((at, at));
            if std::mem::replace(end, at) > at {
                return Err(format!("line {} is earlier than the one before", lines.number).into());
            }
            (is_whole, last_line) = (kind == LineKind::End, lines.number);
        }
        let (start, end) = span.ok_or("it ends before the cluster had answered")?;
        let mut reader = Self {
            header,
            start,
            end,
            is_whole,
            lines,
            body,
            last_line,
        };
        reader.rewind()?;
        Ok(reader)
    }

    pub fn rewind(&mut self) -> Result<(), String> {
        self.lines.number = 1;
        let sought = self.lines.file.seek(SeekFrom::Start(self.body));
        sought.map(drop).map_err(|error| error.to_string())
    }

    pub fn next(&mut self) -> Result<Option<(Time, Entry)>, String> {
        if self.lines.number >= self.last_line || !self.lines.advance()? {
            return Ok(None);
        }
        let changed = |why| format!("the recording has changed since it was opened: {why}");
        let (at, _, checked) = recheck(&self.lines.line).map_err(changed)?;
        let (kind, resource, object) = match checked {
            Checked::Other(entry) => return Ok(Some((at, entry))),
            Checked::Object(kind, resource, object) => (kind, resource, object),
        };
        let number = self.lines.number;
        let damaged =
            || format!("line {number} of the recording is damaged: its object cannot be decoded");
        let (item, _) = decode_object(resource, object).map_err(|_| damaged())?;
        let event = match kind {
            LineKind::Deleted => Event::Deleted(resource, item.uid),
            LineKind::Unreadable => Event::Unreadable(resource, item.uid),
            _ => match item.into_event(resource) {
                Event::Unreadable(..) => return Err(damaged()),
                event => event,
            },
        };
        Ok(Some((at, Entry::Event(event))))
    }
}

impl Lines {
    /// To the next line that is not blank.
    fn advance(&mut self) -> Result<bool, String> {
        loop {
            self.line.clear();
            self.number += 1;
            let mut limited = self.file.by_ref().take(OBJECT_LIMIT as u64 + 1);
            let read = limited.read_until(b'\n', &mut self.line);
            match read.map_err(|error| error.to_string())? {
                0 => return Ok(false),
                length if length > OBJECT_LIMIT => {
                    let (number, limit) = (self.number, OBJECT_LIMIT >> 20);
                    return Err(format!("line {number} is past the limit of {limit} MiB"));
                }
                _ if self.line.trim_ascii().is_empty() => {}
                _ => return Ok(true),
            }
        }
    }

    fn header(&mut self) -> Result<Header, String> {
        if !self.advance()? {
            return Err("it is empty".into());
        }
        self.number = 1;
        let (text, _) = encoding_rs::UTF_8.decode_with_bom_removal(&self.line);
        let header: Value = serde_json::from_str(&text).unwrap_or_default();
        match (header["format"].as_str(), header["version"].as_u64()) {
            (Some(FORMAT), Some(newer)) if newer > VERSION => Err(format!(
                "it has format {newer}, and this release reads {VERSION}: upgrade rollout-top"
            )),
            (Some(FORMAT), _) => serde_json::from_value(header)
                .map_err(|error| format!("its header is damaged: {error}")),
            _ => {
                Err("it does not begin with the header that --record writes, in plain UTF-8".into())
            }
        }
    }
}

fn check(bytes: &[u8]) -> Result<(Time, LineKind, Checked<'_>), String> {
    let line: Line = serde_json::from_slice(bytes)
        .map_err(|error| error.to_string().replace(" line 1 ", " "))?;
    let at = parse_time(&line.at).ok_or("its time cannot be read")?;
    let resource = line.resource.as_deref().and_then(resource_named);
    let resource = resource.ok_or("it names no resource that is watched");
    let event = |event| Checked::Other(Entry::Event(event));
    let checked = match line.kind {
        LineKind::Added | LineKind::Modified | LineKind::Deleted | LineKind::Unreadable => {
            Checked::Object(
                line.kind,
                resource?,
                line.object.ok_or("it has no object")?.get().as_bytes(),
            )
        }
        LineKind::Listing => event(Event::ListStarted(resource?)),
        LineKind::Listed => event(Event::ListFinished(resource?)),
        LineKind::Link => event(Event::Link(
            resource?,
            line.link.ok_or("it has no link")?.into(),
        )),
        LineKind::Scope => Checked::Other(Entry::Scope(Scope::from(
            &line.scope.ok_or("it has no scope")?,
        ))),
        LineKind::Write => Checked::Other(Entry::Write(line.write.ok_or("it has no write")?)),
        LineKind::Tick | LineKind::End => Checked::Other(Entry::Tick),
    };
    Ok((at, line.kind, checked))
}

/// Spares a pass over the object, in a line as the recorder writes it.
fn recheck(bytes: &[u8]) -> Result<(Time, LineKind, Checked<'_>), String> {
    const KEY: &[u8] = br#","object":"#;
    if let Some(at) = memchr::memmem::find(&bytes[..bytes.len().min(128)], KEY)
        && let (head, object) = bytes.split_at(at + KEY.len())
        && let Ok((at, kind, Checked::Object(_, resource, _))) = check(&[head, b"{}}"].concat())
    {
        return Ok((at, kind, Checked::Object(kind, resource, object)));
    }
    check(bytes)
}
