//! Writes a recording. Nothing that goes wrong here stops the run that it records.

use std::fs::File;
use std::io::{ErrorKind, Write as _};
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use serde::Serialize;

use super::format::{
    Header, LineKind, SIZE_LIMIT, StoredLink, StoredScope, StoredWrite, resource_name,
};
use crate::change::{Answer, Write};
use crate::model::{Event, Resource, Scope, Text, Time, Uid, clean};
use crate::session::Setting;
use crate::wire::Pruner;

pub struct Recorder {
    path: PathBuf,
    /// The error is why it has stopped.
    file: Result<File, Text>,
    pruner: Pruner,
    lines: Vec<u8>,
    size: u64,
    /// Of the last line.
    time: Option<Time>,
    stamp: String,
    /// An object that was never in scope leaves no trace.
    recorded: HashSet<Uid>,
    /// Link changes from before the cluster's clock was known.
    early: Vec<Event>,
}

impl Recorder {
    pub fn create(path: &Path, setting: &Setting, scope: &Scope) -> Result<Self, Text> {
        let name = path.display();
        let file = File::create_new(path).map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => clean(&format!(
                "{name} exists, and a recording overwrites nothing"
            )),
            _ => clean(&format!("cannot create the recording {name}: {error}")),
        })?;
        // A limit on file sizes would otherwise end the process.
        #[cfg(unix)]
        signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Default::default()).ok();
        let mut lines = serde_json::to_vec(&Header::new(setting, scope)).unwrap_or_default();
        lines.push(b'\n');
        let mut recorder = Self {
            path: path.into(),
            file: Ok(file),
            pruner: Pruner::default(),
            lines,
            size: 0,
            time: None,
            stamp: String::new(),
            recorded: HashSet::default(),
            early: Vec::new(),
        };
        recorder.flush();
        Ok(recorder)
    }

    pub fn pruner(&self) -> Pruner {
        self.pruner.clone()
    }

    pub fn why_stopped(&self) -> Option<&Text> {
        self.file.as_ref().err()
    }

    /// `now` is `None` until the cluster has answered.
    pub fn events(&mut self, events: &[Event], now: Option<Time>) {
        let Some(now) = now else {
            return self.early.extend_from_slice(events);
        };
        let early = std::mem::take(&mut self.early);
        self.set_time(now);
        let mut pruned = None;
        for event in early.iter().chain(events) {
            match event {
                Event::Pruned(object) => pruned = Some(&**object),
                _ => self.event(event, pruned.take()),
            }
        }
        self.flush();
    }

    fn event(&mut self, event: &Event, pruned: Option<&[u8]>) {
        match (event, pruned) {
            (Event::Applied(resource, object), Some(pruned)) => {
                let is_new = self.recorded.insert(object.uid());
                let kind = if is_new {
                    LineKind::Added
                } else {
                    LineKind::Modified
                };
                self.line(kind, Some(*resource), Some(("object", pruned)));
            }
            (Event::Deleted(resource, uid), _) if self.recorded.remove(uid) => {
                let stub = || identity(*uid);
                let object = pruned.map_or_else(stub, <[u8]>::to_vec);
                self.line(
                    LineKind::Deleted,
                    Some(*resource),
                    Some(("object", &object)),
                );
            }
            (Event::Applied(resource, object), None) => self.unreadable(*resource, object.uid()),
            (Event::Unreadable(resource, uid), _) => self.unreadable(*resource, *uid),
            (Event::ListStarted(resource), _) => {
                self.line(LineKind::Listing, Some(*resource), None)
            }
            (Event::ListFinished(resource), _) => {
                self.line(LineKind::Listed, Some(*resource), None)
            }
            (Event::Link(resource, link), _) => {
                let link = json(StoredLink::from(link.clone()));
                self.line(LineKind::Link, Some(*resource), Some(("link", &link)));
            }
            (Event::Deleted(..) | Event::Pruned(_), _) => {}
        }
    }

    fn unreadable(&mut self, resource: Resource, uid: Uid) {
        self.recorded.insert(uid);
        self.line(
            LineKind::Unreadable,
            Some(resource),
            Some(("object", &identity(uid))),
        );
    }

    pub fn write(&mut self, write: &Write, answer: &Answer, now: Time) {
        if let Some(write) = StoredWrite::new(write, answer) {
            self.note(LineKind::Write, Some(("write", &json(write))), now);
        }
    }

    /// The model starts afresh.
    pub fn switch_to(&mut self, scope: &Scope, now: Time) {
        self.recorded.clear();
        self.set_time(now);
        self.note(
            LineKind::Scope,
            Some(("scope", &json(StoredScope::from(scope)))),
            now,
        );
    }

    pub fn tick(&mut self, now: Time) {
        self.note(LineKind::Tick, None, now);
    }

    /// A file with nothing in it would only be in the way of the next try.
    pub fn finish(&mut self, now: Time) {
        if self.time.is_none() {
            std::fs::remove_file(&self.path).ok();
        }
        self.note(LineKind::End, None, now);
    }

    fn note(&mut self, kind: LineKind, content: Option<(&str, &[u8])>, now: Time) {
        if self.time.is_some() {
            self.set_time(now);
            self.line(kind, None, content);
            self.flush();
        }
    }

    /// A correction of the clock never puts lines out of order.
    fn set_time(&mut self, now: Time) {
        if self.time < Some(now) {
            self.time = Some(now);
            self.stamp = now.rfc3339_with_millis();
        }
    }

    fn line(&mut self, kind: LineKind, resource: Option<Resource>, content: Option<(&str, &[u8])>) {
        let out = &mut self.lines;
        write!(out, r#"{{"at":"{}","type":"#, self.stamp).ok();
        serde_json::to_writer(&mut *out, &kind).ok();
        if let Some(resource) = resource {
            write!(out, r#","resource":"{}""#, resource_name(resource)).ok();
        }
        if let Some((key, json)) = content {
            write!(out, r#","{key}":"#).ok();
            out.extend_from_slice(json);
        }
        out.extend_from_slice(b"}\n");
    }

    /// At once, so that a kill loses nothing.
    fn flush(&mut self) {
        if let (Ok(file), false) = (&mut self.file, self.lines.is_empty()) {
            self.size += self.lines.len() as u64;
            let written = if self.size > SIZE_LIMIT {
                Err(format!(
                    "it has reached the limit of {} GiB",
                    SIZE_LIMIT >> 30
                ))
            } else {
                file.write_all(&self.lines)
                    .map_err(|error| error.to_string())
            };
            if let Err(why) = written {
                let path = self.path.display();
                self.file = Err(clean(&format!("the recording {path} has stopped: {why}")));
            }
        }
        self.lines.clear();
    }
}

fn json(value: impl Serialize) -> Vec<u8> {
    serde_json::to_vec(&value).unwrap_or_default()
}

fn identity(uid: Uid) -> Vec<u8> {
    json(serde_json::json!({"metadata": {"uid": uid.uuid()}}))
}
