//! Everything that a change may look at.

use std::collections::HashMap;
use std::rc::Rc;

use super::kubectl::{Kubectl, ShellCommand};
use super::refusal::{ChangedMeanwhile, Found, Refusal, refuse};
use super::write::{FieldChange, merge_patch};
use crate::model::{
    Configuration, Health, Model, Ownership, Pod, Prediction, RevisionHistory, Rollout,
    RolloutStarts, Scope, Text, Time, Uid, Workload,
};

/// Who makes the changes of this run.
#[derive(Clone, Debug, Default)]
pub struct Author {
    pub field_manager: Text,
    /// As the API server knows them, if it has said.
    pub user: Option<Text>,
    pub leaves_notes: bool,
}

/// What a change is planned in.
#[derive(Clone, Copy)]
pub struct World<'a> {
    pub model: &'a Model,
    pub kubectl: &'a Kubectl,
    pub author: &'a Author,
    pub server_version: Option<&'a str>,
    pub now: Time,
}

#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub workload: &'a Workload,
    pub rollout: &'a Rollout,
    pub model: &'a Model,
    pub kubectl: &'a Kubectl,
    pub author: &'a Author,
    pub server_version: Option<&'a str>,
    pub now: Time,
}

impl<'a> World<'a> {
    pub fn subject(self, workload: Uid) -> Result<Subject<'a>, Refusal> {
        match self.model.rollout(workload) {
            Some((workload, rollout)) => Ok(self.about(workload, rollout)),
            None => refuse("the workload no longer exists"),
        }
    }

    pub fn about(self, workload: &'a Workload, rollout: &'a Rollout) -> Subject<'a> {
        let Self {
            model,
            kubectl,
            author,
            server_version,
            now,
        } = self;
        Subject {
            workload,
            rollout,
            model,
            kubectl,
            author,
            server_version,
            now,
        }
    }

    /// The workloads that the scope does not fold away.
    pub fn shown(self, scope: &'a Scope) -> impl Iterator<Item = Subject<'a>> {
        let shown = self.model.shown(scope);
        shown.map(move |(workload, rollout)| self.about(workload, rollout))
    }

    pub fn expect_live(self) -> Result<(), Refusal> {
        if self.is_live() {
            Ok(())
        } else {
            refuse("the view is not live, so nothing is written until it is")
        }
    }

    pub fn is_live(self) -> bool {
        self.model.health() == Health::Live
    }
}

impl<'a> Subject<'a> {
    pub fn world(self) -> World<'a> {
        let Self {
            model,
            kubectl,
            author,
            server_version,
            now,
            ..
        } = self;
        World {
            model,
            kubectl,
            author,
            server_version,
            now,
        }
    }

    pub fn rollout_starts(self) -> RolloutStarts<'a> {
        RolloutStarts::of(self.workload, self.model, self.now)
    }

    pub fn ownership(self) -> Option<Ownership<'a>> {
        Ownership::of(self.workload, self.model)
    }

    pub fn configuration(self) -> Configuration<'a> {
        Configuration {
            workload: self.workload,
            rollout: self.rollout,
            store: self.model,
            now: self.now,
        }
    }

    pub fn names(self, pods: &[Uid]) -> Vec<String> {
        let pods = pods.iter().filter_map(|uid| self.model.pod(*uid));
        pods.map(|pod| pod.name.to_string()).collect()
    }

    pub fn active_pod(self, uid: Uid) -> Option<&'a Pod> {
        self.model.pod(uid).filter(|pod| pod.is_active())
    }

    pub fn active_pods(self) -> impl Iterator<Item = &'a Pod> {
        self.rollout
            .all_pods(self.model)
            .filter(|pod| pod.is_active())
    }

    /// The pods that an ordered StatefulSet can be held up by. No other
    /// workload has any.
    pub fn broken_ordered_pods(self) -> Vec<Uid> {
        if !self.workload.is_ordered() {
            return Vec::new();
        }
        let broken = self.active_pods().filter(|pod| !pod.ready);
        broken.map(|pod| pod.uid).collect()
    }

    /// Whether it still has the hold or the step that an earlier release wrote.
    pub fn has_an_old_switch(self) -> bool {
        let is_in_force = self.rollout.policy.is_emulated() || self.workload.has_a_hold();
        self.workload.saved_strategy.is_format_1() && is_in_force
    }

    pub fn predict(self, replicas: u32) -> Prediction {
        Prediction::of(self.workload, self.rollout, self.model, replicas, self.now)
    }

    /// Against a change of replicas from `seen` to `wanted`.
    pub fn replicas_moved(self, seen: u32, wanted: u32) -> Option<ChangedMeanwhile> {
        let now = self.workload.desired;
        (now != seen).then(|| ChangedMeanwhile {
            found: Found::Replicas { seen, now },
            has_arrived: now == wanted,
            by: self.workload.replicas_manager.clone(),
        })
    }

    pub fn expect_replicas(self, seen: u32) -> Result<(), Refusal> {
        self.replicas_moved(seen, seen).map_or(Ok(()), refuse)
    }

    /// For any other field of its spec.
    pub fn spec_moved(self, found: Found, has_arrived: bool) -> ChangedMeanwhile {
        ChangedMeanwhile {
            found,
            has_arrived,
            by: self.workload.spec_manager.clone(),
        }
    }

    pub fn command(self, arguments: &[&str]) -> ShellCommand {
        self.kubectl.command(&self.workload.namespace, arguments)
    }

    pub fn own_command(self, arguments: &[&str]) -> ShellCommand {
        self.kubectl
            .own_command(Some(&self.workload.namespace), arguments)
    }

    pub fn patch_command(self, reference: &str, fields: &[FieldChange]) -> ShellCommand {
        let patch = merge_patch(fields);
        self.command(&["patch", reference, "--type=merge", "-p", &patch.to_string()])
    }
}

/// Of several workloads, each with the reason if it could not be read.
#[derive(Debug, Default)]
pub struct Histories(pub HashMap<Uid, Result<Rc<RevisionHistory>, Text>>);

impl Histories {
    pub fn of(&self, workload: Uid) -> Result<Rc<RevisionHistory>, Refusal> {
        let read = self.0.get(&workload).cloned().unwrap_or(Ok(Rc::default()));
        read.or_else(|why| refuse(format!("cannot read the history: {why}")))
    }
}
