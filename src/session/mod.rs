//! All that belongs to one cluster, apart from what belongs to a screen. It is
//! fed updates and the time, so anything that can supply those can be a source.

pub mod config_history;
pub mod failure_details;
pub mod reader;

use crate::actions::shared::args::Chosen;
use crate::model::{Event, Model, ObjectName, Reading, Scope, Text, Time};
use crate::plan::kubectl::Kubectl;
use crate::plan::subject::{Author, Subject, World};
use crate::runner::{Answer, OperationId, Runner, WriteRequest};
use reader::Reader;

/// Whom we are talking to, and what this run may do there.
#[derive(Clone, Debug, Default)]
pub struct SessionInfo {
    pub context: Text,
    pub server_version: Option<Text>,
    pub kubectl: Kubectl,
    pub author: Author,
    /// Why nothing may be written, if that is so.
    pub read_only: Option<Text>,
    pub color: Option<ContextColor>,
    /// Whether there is a credential plugin to log in with.
    pub can_log_in: bool,
    /// Under `--record`. The error is why it has stopped.
    pub recording: Option<Result<(), Text>>,
}

/// What marks a context, by the configuration file.
#[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ContextColor {
    Red,
    #[serde(alias = "orange")]
    Yellow,
    Green,
    Cyan,
    Blue,
    #[serde(alias = "purple")]
    Magenta,
}

#[derive(Debug)]
pub enum Update {
    Events(Vec<Event>),
    Answer(OperationId, Answer),
    Read(ObjectName, Reading),
}

pub struct Session {
    pub info: SessionInfo,
    pub scope: Scope,
    pub model: Model,
    pub runner: Runner,
    pub reader: Reader,
    /// By the cluster's clock.
    pub now: Time,
}

impl Session {
    pub fn new(info: SessionInfo, scope: Scope, now: Time) -> Self {
        Self {
            info,
            scope,
            model: Model::default(),
            runner: Runner::default(),
            reader: Reader::default(),
            now,
        }
    }

    /// Call [`Self::settle`] after a run of updates, before reading.
    pub fn update(&mut self, update: Update, now: Time) {
        self.now = now;
        match update {
            Update::Events(events) => events
                .into_iter()
                .for_each(|event| self.model.apply(event, now)),
            Update::Answer(operation, answer) => self.runner.answer(operation, answer, now),
            Update::Read(name, reading) => self.reader.receive(name, reading, &mut self.model, now),
        }
    }

    pub fn is_reading(&self) -> bool {
        self.reader.is_loading(&self.model)
    }

    /// Hands over the objects that are to be read now.
    pub fn reads_due(&mut self) -> Vec<ObjectName> {
        let busy = Vec::from_iter(
            self.runner
                .running()
                .flat_map(|it| &it.plan.watched)
                .copied(),
        );
        self.reader.due(&mut self.model, &busy, self.now)
    }

    /// Brings the assessments up to date, and hands over the requests now due.
    pub fn settle(&mut self, now: Time) -> Vec<(OperationId, WriteRequest)> {
        self.now = now;
        self.model.settle(now);
        self.runner.advance(World {
            model: &self.model,
            kubectl: &self.info.kubectl,
            author: &self.info.author,
            server_version: self.info.server_version.as_deref(),
            now,
        })
    }

    pub fn world(&self) -> World<'_> {
        World {
            model: &self.model,
            kubectl: &self.info.kubectl,
            author: &self.info.author,
            server_version: self.info.server_version.as_deref(),
            now: self.now,
        }
    }

    /// The workloads that the scope does not fold away.
    pub fn shown(&self) -> impl Iterator<Item = Subject<'_>> {
        self.world().shown(&self.scope)
    }

    pub fn chosen(&self) -> Chosen<'_> {
        Chosen {
            world: self.world(),
            scope: &self.scope,
        }
    }

    /// Starts afresh on other workloads. The record of our changes stays.
    pub fn switch_to(&mut self, scope: Scope) {
        (self.scope, self.model) = (scope, Model::default());
        self.reader = Reader::default();
    }
}
