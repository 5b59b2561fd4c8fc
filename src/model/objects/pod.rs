//! The slim pod record, and the five classes.

use serde::Serialize;
use std::ops::{AddAssign, Index, IndexMut};
use std::rc::Rc;
use std::time::Duration;

use super::backend::{Backend, Endpoints};
use super::deletion::{Deletion, Disruption};
use super::eviction_notes::{EvictionNotes, EvictionNotice, Protection};
use super::input::parse_cost;
use super::manager::FieldManager;
use super::text::Text;
use super::time::{Time, age, countdown};
use super::uid::Uid;
use crate::causes::{Detail, Diagnosis, Symptom};

#[derive(Clone, Debug, PartialEq)]
pub struct Pod {
    pub uid: Uid,
    pub version: u64,
    pub name: Box<str>,
    /// The controller's UID, whether or not we have seen that object.
    pub owner: Uid,
    /// Empty until scheduled. The store shares one among all the pods on a node.
    pub node: Rc<Text>,
    pub created: Time,
    pub phase: Phase,
    pub ready: bool,
    /// When the Ready condition last changed.
    pub ready_changed: Option<Time>,
    /// Whether that was later than its start, so that it has been ready.
    pub has_been_ready: bool,
    pub containers_ready: u16,
    pub containers: u16,
    /// The highest restart count among regular containers, as the scale-down order reads it.
    pub restarts: u32,
    pub sidecar_restarts: u32,
    pub cost: Option<Box<Cost>>,
    pub deletion: Option<Box<Deletion>>,
    pub disruption: Option<Disruption>,
    pub eviction_notes: Option<Box<EvictionNotes>>,
    pub backend: Rc<Backend>,
    /// Why the pod is not ready or has restarted, where its status says.
    pub diagnosis: Option<Rc<Diagnosis>>,
}

/// What a pod's controller reference says. Kept once for all the pods that share it.
#[derive(Clone, Debug, PartialEq)]
pub struct Owner {
    pub namespace: Text,
    pub name: Text,
    /// The Deployment that the ReplicaSet's name points to, for when the ReplicaSet itself is gone.
    pub named_after: Option<Text>,
    /// The workload, where it is the pods' controller itself and the revision only a label on them.
    pub workload: Option<Uid>,
}

/// Declared in the order in which the ReplicaSet controller deletes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Pending,
    Unknown,
    Running,
    Succeeded,
    Failed,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cost {
    /// The annotation as stored, since `-08` and `-8` differ in a precondition.
    pub text: Text,
    pub manager: Option<FieldManager>,
}

pub const COST_ANNOTATION: &str = "controller.kubernetes.io/pod-deletion-cost";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Failing,
    Starting,
    Terminating,
    Ready,
    Finished,
}

impl Class {
    pub fn name(self) -> &'static str {
        match self {
            Self::Failing => "failing",
            Self::Starting => "starting",
            Self::Terminating => "terminating",
            Self::Ready => "ready",
            Self::Finished => "finished",
        }
    }
}

impl Pod {
    /// By its own status. `causes/` can find later that a starting pod has run out of time.
    pub fn class(&self) -> Class {
        if matches!(self.phase, Phase::Succeeded | Phase::Failed) {
            Class::Finished
        } else if self.deletion.is_some() {
            Class::Terminating
        } else if self.ready {
            Class::Ready
        } else if self
            .diagnosis
            .as_ref()
            .is_some_and(|diagnosis| diagnosis.is_failure())
        {
            Class::Failing
        } else {
            Class::Starting
        }
    }

    /// If it is ready between crashes: when it will have left them behind.
    pub fn proven_at(&self) -> Option<Time> {
        let diagnosis = self.diagnosis.as_ref()?;
        diagnosis
            .recovers_at
            .filter(|_| self.class() == Class::Ready)
    }

    /// Whether the ReplicaSet controller counts this pod.
    pub fn is_active(&self) -> bool {
        !matches!(self.class(), Class::Finished | Class::Terminating)
    }

    /// What it adds to each port that sends to it.
    pub fn endpoints(&self) -> Endpoints {
        match self.class() {
            Class::Finished => Endpoints::default(),
            _ => Endpoints::of_pod(self.ready, self.deletion.is_some()),
        }
    }

    /// Whether its node refused or evicted it, as opposed to a container failing.
    pub fn is_rejected(&self) -> bool {
        let is_the_nodes_word = |diagnosis: &Diagnosis| {
            diagnosis.symptom == Symptom::Unfamiliar && diagnosis.container.is_empty()
        };
        self.phase == Phase::Failed && self.diagnosis.as_deref().is_some_and(is_the_nodes_word)
    }

    /// When it counts as available, if it is ready.
    pub fn available_from(&self, min_ready_seconds: u32) -> Option<Time> {
        match min_ready_seconds {
            _ if self.class() != Class::Ready => None,
            0 => Some(Time::default()),
            seconds => Some(self.ready_changed? + Duration::from_secs(seconds.into())),
        }
    }

    /// The deadline of a terminating pod.
    pub fn due(&self) -> Option<Time> {
        let deletion = self.deletion.as_ref()?;
        (self.class() == Class::Terminating).then_some(deletion.deadline)
    }

    pub fn eviction_notice(&self) -> Option<EvictionNotice> {
        self.eviction_notes.as_ref()?.notice
    }

    pub fn protection(&self) -> Option<Protection> {
        self.eviction_notes.as_ref()?.protection
    }

    /// Of a StatefulSet's pod.
    pub fn ordinal(&self) -> Option<u32> {
        self.name.rsplit_once('-')?.1.parse().ok()
    }

    pub fn cost_text(&self) -> Option<&Text> {
        self.cost.as_ref().map(|cost| &cost.text)
    }

    /// The controller reads a missing or invalid cost as 0.
    pub fn effective_cost(&self) -> i32 {
        self.cost_text()
            .and_then(|text| parse_cost(text).ok())
            .unwrap_or(0)
    }

    /// Why it is in its class: a reason, or a countdown.
    pub fn reason(&self, now: Time) -> String {
        match self.disruption {
            Some(disruption) if self.class() == Class::Terminating => {
                format!("{}, {}", disruption.words(), self.status_reason(now))
            }
            Some(Disruption::NodeShutdown) => Disruption::NodeShutdown.words().into(),
            _ => self.status_reason(now),
        }
    }

    fn status_reason(&self, now: Time) -> String {
        match (self.due(), &self.diagnosis) {
            (Some(due), _) if due > now => format!("due in {}", countdown(due.since(now))),
            (Some(due), _) => format!("overdue {}", age(now.since(due))),
            (None, _)
                if let Some(deletion) = &self.deletion
                    && !deletion.finalizers.is_empty() =>
            {
                Detail::Finalizers(deletion.finalizers.clone()).to_string()
            }
            (None, _) if self.proven_at().is_some_and(|at| at < now) => String::new(),
            (None, Some(diagnosis)) if diagnosis.recovers_at.is_some_and(|at| at < now) => {
                format!("NotReady in container {}", diagnosis.container)
            }
            (None, Some(diagnosis))
                if self.class() != Class::Finished || diagnosis.container.is_empty() =>
            {
                diagnosis.headline()
            }
            (None, _) if self.class() == Class::Finished => format!("{:?}", self.phase),
            (None, _) if self.node.is_empty() => "not scheduled yet".into(),
            (None, _) => String::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    pub ready: u32,
    pub starting: u32,
    pub failing: u32,
    pub terminating: u32,
    pub finished: u32,
}

impl Counts {
    pub fn active(self) -> u32 {
        self.ready + self.starting + self.failing
    }

    pub fn footprint(self) -> u32 {
        self.active() + self.terminating
    }
}

impl Index<Class> for Counts {
    type Output = u32;
    fn index(&self, class: Class) -> &u32 {
        match class {
            Class::Ready => &self.ready,
            Class::Starting => &self.starting,
            Class::Failing => &self.failing,
            Class::Terminating => &self.terminating,
            Class::Finished => &self.finished,
        }
    }
}

impl IndexMut<Class> for Counts {
    fn index_mut(&mut self, class: Class) -> &mut u32 {
        match class {
            Class::Ready => &mut self.ready,
            Class::Starting => &mut self.starting,
            Class::Failing => &mut self.failing,
            Class::Terminating => &mut self.terminating,
            Class::Finished => &mut self.finished,
        }
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        for class in [
            Class::Ready,
            Class::Starting,
            Class::Failing,
            Class::Terminating,
            Class::Finished,
        ] {
            self[class] += other[class];
        }
    }
}
