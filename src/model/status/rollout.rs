//! One workload's status: its revisions and their pods, its limits, its state and why.

use std::rc::Rc;
use std::time::Duration;

use super::pod_times::median;
use super::policy::Policy;
use super::revisions::RevisionSummary;
use super::services::{PortStatus, Services};
use crate::causes::{Cause, CauseId, Diagnosis};
use crate::model::objects::deletion::Disruption;
use crate::model::objects::pod::{Class, Counts, Pod};
use crate::model::objects::strategy::StrategyFields;
use crate::model::objects::time::Time;
use crate::model::objects::uid::Uid;
use crate::model::objects::workload::{ProgressReason, Workload};
use crate::model::store::Store;

/// Declared in the order in which they need attention.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Failed,
    Stalled,
    Degraded,
    Progressing,
    Draining,
    Pending,
    Paused,
    Complete,
}

impl State {
    /// For people. To an operator, "draining" is what a node does.
    pub fn word(self) -> &'static str {
        match self {
            Self::Draining => "finishing",
            state => state.name(),
        }
    }

    /// For the JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Stalled => "stalled",
            Self::Degraded => "degraded",
            Self::Progressing => "progressing",
            Self::Draining => "draining",
            Self::Pending => "pending",
            Self::Paused => "paused",
            Self::Complete => "complete",
        }
    }
}

/// Of a Deployment that a pacer has paused.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum PacerState {
    Pacing,
    LeftPaused,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Rollout {
    pub uid: Uid,
    pub state: State,
    pub pods: Counts,
    pub budget: u32,
    pub floor: u32,
    pub policy: Policy,
    pub pacer: Option<PacerState>,
    /// The longest grace period among the revisions that have pods, or will.
    pub grace: Duration,
    /// The current revision first, then the others that want or have pods, newest first.
    pub revisions: Vec<RevisionSummary>,
    pub services: Services,
    /// The terminating pods of the current revision that no rollout has asked to go.
    pub disrupted: Option<(u32, Disruption)>,
    /// What really blocks comes first.
    pub causes: Vec<Cause>,
    /// Every desired pod is of the current revision and available. Others may still be terminating.
    pub available: bool,
    /// The latest deadline among the terminating pods.
    pub last_due: Option<Time>,
    /// Since when the current revision has got no further, if it is stalled or failed.
    pub stalled_since: Option<Time>,
    /// When the latest rollout began at the earliest, unless that was the workload's creation.
    pub last_update: Option<Time>,
    /// Pods that count as failing because their timeout has run out. Sorted.
    pub timed_out_pods: Vec<Uid>,
    /// Of a pod that is worth a word, though no cause names it yet.
    pub starting: Option<Rc<Diagnosis>>,
    /// For the kinds that do not record it: the current revision has yet to be ready everywhere.
    pub(super) is_arriving: bool,
    /// After this, time alone may change the assessment.
    pub holds_until: Option<Time>,
}

impl Rollout {
    /// Whether a change of template is under way, as opposed to scaling or pods failing later.
    pub fn is_rolling(&self, workload: &Workload) -> bool {
        let declared = workload
            .status
            .progress
            .is_some_and(|progress| progress.reason != ProgressReason::Finished)
            || workload
                .ordinals()
                .is_some_and(|ordinals| ordinals.updating);
        !self.available
            && (declared
                || self.is_arriving
                || workload.job().is_some()
                || self.has_old_pods()
                || self.current().is_none())
    }

    /// The terminating pods that a rollout or a scale-down waits for.
    pub fn draining(&self) -> u32 {
        self.pods.terminating - self.disrupted.map_or(0, |(pods, _)| pods)
    }

    /// The cause, if a Service port has lost its endpoints or is about to.
    pub fn unserved(&self) -> Option<&Cause> {
        let first = self.causes.first();
        first.filter(|cause| cause.id == CauseId::Unserved && cause.holds_up())
    }

    pub fn is_left_paused(&self) -> bool {
        self.pacer == Some(PacerState::LeftPaused)
    }

    /// True when paused too, where the state says only that.
    pub fn has_failed(&self) -> bool {
        self.causes
            .iter()
            .any(|cause| matches!(cause.id, CauseId::Deadline | CauseId::Failed))
    }

    pub(super) fn is_short_of_pods(&self) -> bool {
        self.revisions
            .iter()
            .any(|revision| revision.pods.active() < revision.desired)
    }

    /// Those where other workloads' pods can change this assessment.
    pub(super) fn ports_that_need_others(&self) -> impl Iterator<Item = &PortStatus> {
        let is_settled = self.available && !self.has_old_pods();
        let ports = self.services.ports();
        ports.filter(move |status| status.own.serving == 0 || !is_settled)
    }

    pub(super) fn suspects_a_node(&self) -> bool {
        self.causes
            .iter()
            .any(|cause| !cause.suspect_nodes.is_empty())
    }

    pub fn has_old_pods(&self) -> bool {
        self.revisions.iter().any(|revision| {
            !revision.current && (revision.desired > 0 || revision.pods.active() > 0)
        })
    }

    pub fn class_of(&self, pod: &Pod) -> Class {
        match pod.class() {
            Class::Starting if self.timed_out_pods.binary_search(&pod.uid).is_ok() => {
                Class::Failing
            }
            class => class,
        }
    }

    pub fn current(&self) -> Option<&RevisionSummary> {
        self.revisions.first().filter(|revision| revision.current)
    }

    pub fn revision(&self, uid: Uid) -> Option<&RevisionSummary> {
        self.revisions.iter().find(|revision| revision.uid == uid)
    }

    /// By all its revisions together.
    pub fn wanted(&self) -> u32 {
        let each = self.revisions.iter().map(|revision| revision.desired);
        each.fold(0, u32::saturating_add)
    }

    /// Whether pods of an old revision are still to go. A partition keeps some for good.
    pub fn is_replacing(&self) -> bool {
        let mut old = self.revisions.iter().filter(|revision| !revision.current);
        old.any(|revision| revision.pods.terminating > 0)
            || (self.has_old_pods() && !self.available)
    }

    /// The budget bounds a rollout. A plain scale has none.
    pub fn budget_in_force(&self) -> Option<u32> {
        self.is_replacing().then_some(self.budget)
    }

    pub fn over_budget(&self) -> u32 {
        let budget = self.budget_in_force().unwrap_or(u32::MAX);
        self.pods.footprint().saturating_sub(budget)
    }

    /// When the controller will declare this rollout failed, unless it makes progress first.
    pub fn deadline(&self, workload: &Workload) -> Option<Time> {
        let progress = workload
            .status
            .progress
            .filter(|progress| progress.reason == ProgressReason::Underway)?;
        let seconds = workload.strategy_fields.progress_deadline_seconds;
        let running = matches!(self.state, State::Progressing | State::Stalled)
            && self.pacer.is_none()
            && seconds != StrategyFields::NO_DEADLINE;
        running.then(|| progress.updated + Duration::from_secs(seconds.into()))
    }

    /// The median time from creation to ready among a sample of its pods.
    pub fn typical_start(&self, store: &Store) -> Option<Duration> {
        median(self.start_times(store))
    }

    /// How long some of its ready pods took to turn ready.
    pub fn start_times(&self, store: &Store) -> Vec<Duration> {
        // A pod that turned ready much later than this had been ready before.
        const PLAUSIBLE: Duration = Duration::from_secs(20 * 60);
        let ready = self.all_pods(store).filter(|pod| pod.ready).take(101);
        let starts = ready.filter_map(|pod| Some(pod.ready_changed?.since(pod.created)));
        starts.filter(|start| *start < PLAUSIBLE).collect()
    }

    pub fn all_pods<'a>(&'a self, store: &'a Store) -> impl Iterator<Item = &'a Pod> {
        self.revisions
            .iter()
            .flat_map(|revision| store.pods.members(revision.uid))
    }

    /// The ready pods of the current revision.
    pub fn new_ready(&self) -> u32 {
        self.current().map_or(0, |current| current.pods.ready)
    }

    /// The active ones. None are old while the current revision is unknown.
    pub fn old_pods(&self) -> u32 {
        self.current()
            .map_or(0, |current| self.pods.active() - current.pods.active())
    }

    pub fn is_capped(&self) -> bool {
        self.causes
            .iter()
            .any(|cause| cause.id == CauseId::HpaCapped)
    }

    /// The first that a cause names, or else the worst of those that are not ready.
    pub fn pod_in_trouble<'a>(&'a self, store: &'a Store) -> Option<&'a Pod> {
        let unsettled = || {
            let revisions = self.revisions.iter();
            revisions.flat_map(|revision| store.pods.unsettled(revision.uid))
        };
        if let Some(name) = self.causes.iter().find_map(|cause| cause.pods.first())
            && let Some(pod) = self.all_pods(store).find(|pod| *name == *pod.name)
        {
            return Some(pod);
        }
        let unready = unsettled().filter(|pod| self.class_of(pod) <= Class::Starting);
        unready.min_by_key(|pod| (self.class_of(pod), &pod.name))
    }
}
