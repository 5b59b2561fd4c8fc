//! Writes a recording. Nothing that goes wrong here stops the run that it records.

use foldhash::HashSet;
use serde::Serialize;
use std::fs::File;
use std::io::{ErrorKind, Write as _};
use std::path::{Path, PathBuf};

use super::format::{
    Header, LineKind, SIZE_LIMIT, StoredLink, StoredScope, StoredWrite, resource_name,
};
use super::other_workloads::Filter;
use super::private_file::private_file;
use super::pruning::pruner::Pruner;
use crate::model::{Event, Resource, Scope, Text, Time, Uid, Verbatim, clean};
use crate::plan::write::Write;
use crate::runner::Answer;
use crate::session::SessionInfo;

/// Objects are pruned and written in batches, which takes a third of the CPU. A batch ends with the
/// next heartbeat, or at this size.
const BATCH_LIMIT: usize = 1 << 20;

pub struct Recorder {
    path: PathBuf,
    /// The error is why it has stopped.
    file: Result<File, Text>,
    pruner: Pruner,
    batch: Vec<Line>,
    batch_size: usize,
    size: u64,
    /// Of the last line.
    time: Option<Time>,
    /// An object that was never in scope leaves no trace.
    recorded: HashSet<Uid>,
    /// Set if the scope leaves workloads out.
    chosen: Option<Filter>,
    /// Link changes from before the cluster's clock was known.
    early: Vec<Event>,
}

struct Line {
    at: Time,
    kind: LineKind,
    resource: Option<Resource>,
    content: Content,
}

enum Content {
    Nothing,
    Field(&'static str, Vec<u8>),
    Object(Uid, Option<Verbatim>),
}

impl Recorder {
    pub fn create(path: &Path, info: &SessionInfo, scope: &Scope) -> Result<Self, Text> {
        let name = path.display();
        if path == Path::new("-") {
            return Err("--record needs a file, since the output has other uses".into());
        }
        let created = private_file().create_new(true).open(path);
        let file = created.map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => clean(&format!(
                "{name} exists, and a recording overwrites nothing"
            )),
            _ => clean(&format!("cannot create the recording {name}: {error}")),
        })?;
        // A limit on file sizes would otherwise end the process.
        #[cfg(unix)]
        signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Default::default()).ok();
        let mut recorder = Self {
            path: path.into(),
            file: Ok(file),
            pruner: Pruner::default(),
            batch: Vec::new(),
            batch_size: 0,
            size: 0,
            time: None,
            recorded: HashSet::default(),
            chosen: chosen_by(scope),
            early: Vec::new(),
        };
        recorder.append(&[json(Header::new(info, scope)), b"\n".into()].concat());
        Ok(recorder)
    }

    pub fn why_stopped(&self) -> Option<&Text> {
        self.file.as_ref().err()
    }

    /// Takes what is verbatim out of the events. `now` is `None` until the cluster has answered.
    pub fn events(&mut self, events: &mut Vec<Event>, now: Option<Time>) {
        if now.is_none() {
            return self.early.extend_from_slice(events);
        }
        self.time = self.time.max(now);
        for event in std::mem::take(&mut self.early) {
            self.event(&event, None);
        }
        let mut verbatim = None;
        for event in std::mem::take(events) {
            match event {
                Event::Verbatim(source) => verbatim = Some(source),
                _ => self.if_chosen(events.push_mut(event), verbatim.take()),
            }
        }
        let released = self.chosen.as_mut().map(Filter::release);
        for (event, verbatim) in released.unwrap_or_default() {
            self.event(&event, verbatim);
        }
        if self.batch_size > BATCH_LIMIT {
            self.flush();
        }
    }

    fn if_chosen(&mut self, event: &Event, verbatim: Option<Verbatim>) {
        let Some(chosen) = &mut self.chosen else {
            return self.event(event, verbatim);
        };
        if let Some((event, verbatim)) = chosen.admit(event, verbatim) {
            self.event(&event, verbatim);
        }
    }

    fn event(&mut self, event: &Event, verbatim: Option<Verbatim>) {
        if let Some(Verbatim::Json(bytes) | Verbatim::Protobuf(bytes)) = &verbatim {
            self.batch_size += bytes.len();
        }
        let (kind, resource, content) = match event {
            Event::Applied(resource, object) => {
                let is_new = self.recorded.insert(object.uid());
                let kind = if is_new {
                    LineKind::Added
                } else {
                    LineKind::Modified
                };
                (kind, resource, Content::Object(object.uid(), verbatim))
            }
            Event::Deleted(resource, uid) if self.recorded.remove(uid) => {
                (LineKind::Deleted, resource, Content::Object(*uid, verbatim))
            }
            Event::Unreadable(resource, uid) => {
                self.recorded.insert(*uid);
                (LineKind::Unreadable, resource, Content::Object(*uid, None))
            }
            Event::ListStarted(resource) => (LineKind::Listing, resource, Content::Nothing),
            Event::ListFinished(resource) => (LineKind::Listed, resource, Content::Nothing),
            Event::Link(resource, link) => {
                let link = json(StoredLink::from(link.clone()));
                (LineKind::Link, resource, Content::Field("link", link))
            }
            Event::Deleted(..) | Event::EarlyPods { .. } | Event::Verbatim(_) => return,
        };
        if *resource != Resource::Nodes {
            self.add(kind, Some(*resource), content);
        }
    }

    pub fn write(&mut self, write: &Write, answer: &Answer, now: Time) {
        if let Some(write) = StoredWrite::new(write, answer) {
            self.note(LineKind::Write, Content::Field("write", json(write)), now);
        }
    }

    /// The model starts afresh.
    pub fn switch_to(&mut self, scope: &Scope, now: Time) {
        self.recorded.clear();
        self.chosen = chosen_by(scope);
        self.time.get_or_insert(now);
        self.note(
            LineKind::Scope,
            Content::Field("scope", json(StoredScope::from(scope))),
            now,
        );
    }

    pub fn tick(&mut self, now: Time) {
        self.note(LineKind::Tick, Content::Nothing, now);
    }

    /// A file with nothing in it would only be in the way of the next try.
    pub fn finish(&mut self, now: Time) {
        if self.time.is_none() {
            std::fs::remove_file(&self.path).ok();
        }
        self.note(LineKind::End, Content::Nothing, now);
    }

    /// A correction of the clock never puts lines out of order.
    fn note(&mut self, kind: LineKind, content: Content, now: Time) {
        self.time = self.time.map(|last| last.max(now));
        self.add(kind, None, content);
        self.flush();
    }

    fn add(&mut self, kind: LineKind, resource: Option<Resource>, content: Content) {
        if let (Some(at), Ok(_)) = (self.time, &self.file) {
            self.batch.push(Line {
                at,
                kind,
                resource,
                content,
            });
        }
    }

    fn flush(&mut self) {
        let mut out = Vec::with_capacity(std::mem::take(&mut self.batch_size) / 2);
        for line in self.batch.drain(..) {
            line.write(&self.pruner, &mut out);
        }
        self.append(&out);
    }

    fn append(&mut self, lines: &[u8]) {
        let Ok(file) = &mut self.file else { return };
        self.size += lines.len() as u64;
        let written = if self.size > SIZE_LIMIT {
            Err(format!(
                "it has reached the limit of {} GiB",
                SIZE_LIMIT >> 30
            ))
        } else {
            file.write_all(lines).map_err(|error| error.to_string())
        };
        if let Err(why) = written {
            let path = self.path.display();
            self.file = Err(clean(&format!("the recording {path} has stopped: {why}")));
        }
    }
}

impl Line {
    fn write(self, pruner: &Pruner, out: &mut Vec<u8>) {
        let start = out.len();
        write!(out, r#"{{"at":"{}","type":"#, self.at.rfc3339_with_millis()).ok();
        serde_json::to_writer(&mut *out, &self.kind).ok();
        if let Some(resource) = self.resource {
            write!(out, r#","resource":"{}""#, resource_name(resource)).ok();
        }
        match (self.content, self.resource) {
            (Content::Nothing, _) => {}
            (Content::Field(key, json), _) => {
                write!(out, r#","{key}":"#).ok();
                out.extend(json);
            }
            (Content::Object(uid, Some(source)), Some(resource)) => {
                out.extend(br#","object":"#);
                if pruner.prune(resource, source, out).is_none() {
                    out.truncate(start);
                    let kind = match self.kind {
                        LineKind::Deleted => LineKind::Deleted,
                        _ => LineKind::Unreadable,
                    };
                    let content = Content::Object(uid, None);
                    return Self {
                        kind,
                        content,
                        ..self
                    }
                    .write(pruner, out);
                }
            }
            (Content::Object(uid, _), _) => {
                write!(
                    out,
                    r#","object":{{"metadata":{{"uid":"{}"}}}}"#,
                    uid.uuid()
                )
                .ok();
            }
        }
        out.extend(b"}\n");
    }
}

fn chosen_by(scope: &Scope) -> Option<Filter> {
    (!scope.targets.is_empty() || scope.selector.is_some()).then(Filter::default)
}

fn json(value: impl Serialize) -> Vec<u8> {
    serde_json::to_vec(&value).unwrap_or_default()
}
