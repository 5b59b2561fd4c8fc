//! One workload's status: its revisions and their pods, its limits, its state and why.

use std::rc::Rc;
use std::time::Duration;

use super::pod_times::median;
use super::policy::Policy;
use super::revisions::{Presence, RevisionSummary};
use super::services::{PortStatus, Services};
use crate::causes::{Cause, CauseId, Diagnosis};
use crate::model::kinds::specifics::Specifics;
use crate::model::objects::deletion::Disruption;
use crate::model::objects::pod::{Class, Counts, Pod};
use crate::model::objects::strategy::StrategyFields;
use crate::model::objects::text::count_of;
use crate::model::objects::time::{Time, age};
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

    /// For people. The JSON keeps a pacer's pause in a field of its own.
    pub fn state_name(&self) -> &'static str {
        match (self.state, self.pacer) {
            (State::Progressing | State::Pending, Some(PacerState::Pacing)) => "pacing",
            (state, _) => state.word(),
        }
    }

    /// `stalled 3m`: how long it has made no progress.
    pub fn state_with_age(&self, now: Time) -> String {
        match self.stalled_since {
            Some(since) => format!("{} {}", self.state.word(), age(now.since(since))),
            None => self.state_name().into(),
        }
    }

    /// The one line that explains the state. It does not change as time passes.
    pub fn summary(&self, workload: &Workload) -> String {
        let desired = workload.desired;
        let new = self
            .current()
            .map(|current| current.pods)
            .unwrap_or_default();
        match (self.state, self.causes.first()) {
            _ if workload.deleting => "being deleted".into(),
            _ if let Some(cause) = self.unserved() => cause.sentence(),
            _ if self.is_left_paused() => "a pacer left it paused".into(),
            (State::Pending, Some(cause))
                if cause.id == CauseId::Waiting && cause.pods.is_empty() =>
            {
                cause.sentence()
            }
            (State::Pending, _) => "waiting for the controller to see the latest change".into(),
            (_, Some(cause))
                if cause.blocking && workload.is_ordered() && self.pods.active() > desired =>
            {
                format!("the scale-down to {desired} waits: {}", cause.sentence())
            }
            (_, Some(cause)) if cause.holds_up() || self.state != State::Progressing => {
                cause.sentence()
            }
            (State::Progressing, _) if let Some(diagnosis) = &self.starting => {
                match diagnosis.message.as_str() {
                    _ if diagnosis.situation().is_some() => format!(
                        "{} of {desired} pods ready, and container {} is still starting",
                        new.ready.min(desired),
                        diagnosis.container
                    ),
                    "" => diagnosis.headline(),
                    message => format!("{}: {message}", diagnosis.headline()),
                }
            }
            (State::Progressing, _) if self.pacer.is_some() && self.pods.terminating > 0 => {
                format!(
                    "{} of {desired} new pods ready, waiting for {} to stop",
                    new.ready.min(desired),
                    count_of(self.pods.terminating, "pod")
                )
            }
            (State::Draining, _) => {
                format!("{} still terminating", count_of(self.draining(), "pod"))
            }
            (State::Progressing | State::Complete, _)
                if let Some((pods, why)) = self.disrupted
                    && !self.is_replacing() =>
            {
                let (pods, ready) = (count_of(pods, "pod"), new.ready.min(desired));
                format!("{pods} {}, and {ready} of {desired} ready", why.words())
            }
            _ if let Some(summary) = self.summary_for_kind(workload) => summary,
            (State::Complete, _) => String::new(),
            (State::Paused, _) if self.available => String::new(),
            (_, _) if self.pods.active() == 0 && self.pods.terminating > 0 => {
                "waiting for the old pods to end".into()
            }
            (_, _) if self.has_old_pods() || self.current().is_none() => {
                let wanted = workload.to_update();
                format!("{} of {wanted} new pods ready", new.ready.min(wanted))
            }
            (_, _) if self.pods.active() > desired => format!("scaling down to {desired}"),
            (_, _) if new.ready >= desired && workload.own_min_ready_seconds() > 0 => {
                format!(
                    "ready, and held for minReadySeconds {}",
                    workload.own_min_ready_seconds()
                )
            }
            (_, _) if new.ready >= desired && self.pods.terminating > 0 => {
                format!(
                    "ready, with {} still terminating",
                    count_of(self.pods.terminating, "pod")
                )
            }
            (_, _) if new.ready >= desired && !workload.is_rolled_out() => {
                "ready, and its controller has yet to call it finished".into()
            }
            (_, _) => format!("{} of {desired} pods ready", new.ready.min(desired)),
        }
    }

    fn summary_for_kind(&self, workload: &Workload) -> Option<String> {
        let old = self.old_pods();
        match &workload.specifics {
            Specifics::Job(job) => {
                let of = job
                    .completions
                    .map(|completions| format!(" of {completions}"))
                    .unwrap_or_default();
                let idle = if job.parallelism == 0 && !job.finished {
                    "held at parallelism 0: "
                } else {
                    ""
                };
                Some(format!(
                    "{idle}{}{of} succeeded, {} failed, {} active",
                    job.succeeded,
                    job.failed,
                    self.pods.active()
                ))
            }
            Specifics::Argo(argo) if !self.available => {
                let pause = argo
                    .pause_reason
                    .as_deref()
                    .and_then(|reason| match reason {
                        "CanaryPauseStep" if argo.step.is_some() => None,
                        "BlueGreenPause" => Some("paused before its promotion".into()),
                        reason => Some(format!("paused ({reason})")),
                    });
                let mut parts: Vec<String> = argo
                    .step
                    .iter()
                    .map(ToString::to_string)
                    .chain(pause)
                    .collect();
                if parts.is_empty() && !argo.message.is_empty() {
                    parts.push(argo.message.to_string());
                } else if workload.is_rolled_out() && old > 0 {
                    parts = vec![format!(
                        "available, with {} kept for now",
                        count_of(old, "old pod")
                    )];
                }
                (!parts.is_empty()).then(|| parts.join(", "))
            }
            _ if old > 0 && workload.updates_on_delete() => Some(format!(
                "OnDelete: {} to delete by hand",
                count_of(old, "old pod")
            )),
            _ if self.available
                && let pods @ 1.. = workload.status.misscheduled =>
            {
                Some(format!(
                    "{} left where it would no longer be placed",
                    count_of(pods, "pod")
                ))
            }
            Specifics::StatefulSet(_) if old > 0 && self.available => {
                Some(format!("the partition keeps {}", count_of(old, "old pod")))
            }
            _ => None,
        }
    }

    /// Desired always comes from the workload. This says so when its revisions add up to something
    /// else.
    pub fn mismatch(&self, workload: &Workload) -> Option<String> {
        let (wanted, desired, kind) = (self.wanted(), workload.desired, workload.kind.name());
        if wanted == desired || workload.kind.owns_pods_of_revisions() {
            return None;
        }
        let surge = workload.strategy_fields.strategy.step(desired).surge;
        Some(match wanted.checked_sub(desired) {
            Some(extra) if self.has_old_pods() && extra <= surge => format!(
                "the rollout wants {} more than the {kind}'s {desired}, as maxSurge allows",
                count_of(extra, "pod")
            ),
            _ => format!("its revisions want {wanted} in all, and the {kind} wants {desired}"),
        })
    }

    /// `7 pods in all`, and during a rollout `12 pods in all, limit 10 !`.
    pub fn total(&self) -> String {
        let budget = self.budget_mark().map(|budget| format!(", limit {budget}"));
        format!(
            "{} in all{}",
            count_of(self.pods.footprint(), "pod"),
            budget.unwrap_or_default()
        )
    }

    /// With a `!` once it is passed.
    pub fn budget_mark(&self) -> Option<String> {
        let alarm = if self.over_budget() > 0 { " !" } else { "" };
        Some(format!("{}{alarm}", self.budget_in_force()?))
    }

    /// Why the footprint is above the budget, if it is.
    pub fn excess(&self) -> Option<String> {
        let (over, active, terminating) = (
            self.over_budget(),
            self.pods.active(),
            self.pods.terminating,
        );
        (over > 0 && active <= self.budget).then(|| {
            format!(
                "{over} over the limit of {}, as Kubernetes does not count {terminating} \
                 terminating pods",
                self.budget
            )
        })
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

    /// `new`, `stable`, `deleted` and the like, or nothing.
    pub fn remark_on(&self, revision: &RevisionSummary, workload: &Workload) -> &'static str {
        let argo = if let Specifics::Argo(argo) = &workload.specifics {
            Some(argo)
        } else {
            None
        };
        match revision.presence {
            Presence::Deleted => "deleted",
            Presence::Inferred => "gone, matched by name",
            Presence::Exists if argo.is_some_and(|argo| argo.stable == revision.name) => "stable",
            Presence::Exists
                if revision.current
                    && let Some(argo) = argo =>
            {
                if argo.blue_green {
                    "preview"
                } else {
                    "canary"
                }
            }
            Presence::Exists if revision.current && self.revisions.len() > 1 => "new",
            Presence::Exists => "",
        }
    }
}
