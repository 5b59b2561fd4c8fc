//! When the pacer pauses a Deployment and when it resumes it: see docs/replacement-policy.md.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use super::fields::PolicyFields;
use super::hold::held_old_replica_sets;
use super::narrowing::is_safe_to_narrow;
use super::pacer_step::PacerStep;
use crate::causes::{Cause, CauseId};
use crate::model::{self, Class, Headroom, PacerPause, Pod, RevisionSummary, Time, count_of};
use crate::plan::subject::Subject;

/// A pod that is overdue by so much may never go. The rollout does not wait for it.
const OVERDUE_LIMIT: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WaitReason {
    NotLive,
    NoPolicy,
    PausedByAPerson,
    /// Its `--wait` takes a paused Deployment for ready.
    Helm3,
    /// Replacing broken pods comes before the budget.
    UnderTheFloor,
    NoRollout,
    NewPods,
    /// The next step does not fit beside so many terminating pods.
    Room(u32),
    /// The surge can be narrowed only once more of its pods are ready.
    WideStep,
    Controller,
}

impl WaitReason {
    /// As opposed to the waits of any paced rollout.
    pub fn leaves_it_unpaced(self) -> bool {
        matches!(
            self,
            Self::NotLive
                | Self::NoPolicy
                | Self::PausedByAPerson
                | Self::Helm3
                | Self::UnderTheFloor
        )
    }
}

impl Display for WaitReason {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::NotLive => write!(out, "not paced while the view is stale"),
            Self::NoPolicy => write!(
                out,
                "not paced: it does not have the emulated TerminationComplete"
            ),
            Self::PausedByAPerson => write!(out, "not paced while someone else has it paused"),
            Self::Helm3 => write!(
                out,
                "not paced: Helm 3 may be waiting, and would take a pause for success"
            ),
            Self::UnderTheFloor => {
                write!(out, "not paced while broken pods keep it under its floor")
            }
            Self::NoRollout => write!(out, "no old pod is left to replace"),
            Self::NewPods => write!(out, "waiting for new pods to be ready"),
            Self::Room(pods) => write!(out, "waiting for {} to stop", count_of(*pods, "pod")),
            Self::WideStep => write!(out, "waiting for new pods, to narrow the surge"),
            Self::Controller => write!(out, "waiting for the controller"),
        }
    }
}

pub struct PacerChoice {
    /// The most pressing first.
    pub steps: Vec<PacerStep>,
    pub waits_for: WaitReason,
}

/// `helm_finished` is the time of Helm 3's last write, if the user has said that Helm has ended
/// since.
pub fn choose(subject: Subject, helm_finished: Option<Time>) -> PacerChoice {
    let workload = subject.workload;
    let only = |step: Option<PacerStep>, waits_for| PacerChoice {
        steps: Vec::from_iter(step),
        waits_for,
    };
    if !subject.world().is_live() {
        return only(None, WaitReason::NotLive);
    } else if !subject.rollout.policy.is_emulated() || workload.deleting {
        let resume = workload.pacer_pause.map(|_| PacerStep::Resume);
        return only(resume, WaitReason::NoPolicy);
    } else if workload.paused {
        return only(None, WaitReason::PausedByAPerson);
    }
    let mut choice = match workload.helm_3_wrote {
        Some(written) if Some(written) != helm_finished => {
            // A pacer that knows more than we do may have paused it since that write.
            let must_end = |pause: &PacerPause| {
                let may_be_ours = pause.since == written && helm_finished.is_some();
                pause.since < written || may_be_ours || subject.rollout.is_left_paused()
            };
            let resume = workload.pacer_pause.filter(must_end);
            only(resume.map(|_| PacerStep::Resume), WaitReason::Helm3)
        }
        _ => {
            let (step, waits_for) = pause_or_resume(subject);
            only(step, waits_for)
        }
    };
    choice.steps.splice(..0, repairs(subject));
    let mut causes = subject.rollout.causes.iter();
    if causes.any(|cause| cause.id == CauseId::Backoff) {
        choice.steps.push(PacerStep::Nudge);
    }
    choice
}

fn pause_or_resume(subject: Subject) -> (Option<PacerStep>, WaitReason) {
    let Subject {
        workload, rollout, ..
    } = subject;
    let (reason, otherwise) = if !rollout.has_old_pods() && rollout.current().is_some() {
        (None, WaitReason::NoRollout)
    } else if ceiling(subject).saturating_sub(broken(subject)) < rollout.floor {
        (None, WaitReason::UnderTheFloor)
    } else {
        (reason_to_pause(subject), WaitReason::NewPods)
    };
    let Some(pause) = workload.pacer_pause else {
        // Until the controller has counted a step's pods out, an undo or a scale costs serving
        // pods.
        let is_miscounted = rollout.is_replacing() && counts_too_many(subject);
        return match reason.or(is_miscounted.then_some(WaitReason::Controller)) {
            Some(reason) if a_pause_moves_no_pod(subject) => (Some(PacerStep::Pause), reason),
            Some(_) => (None, WaitReason::Controller),
            None => (None, otherwise),
        };
    };
    let is_behind = || controller_is_behind(subject).then_some(WaitReason::Controller);
    let Some(reason) = reason.or_else(is_behind) else {
        return (Some(PacerStep::Resume), otherwise);
    };
    let is_due = subject.now >= pause.seen + PacerPause::RENEW_EVERY
        || pause.seen_generation < workload.generation;
    (is_due.then_some(PacerStep::Renew), reason)
}

/// What the controller keeps its ReplicaSets at during a rollout.
fn ceiling(subject: Subject) -> u32 {
    let replicas = subject.workload.desired;
    replicas.saturating_add(
        subject
            .workload
            .strategy_fields
            .strategy
            .step(replicas)
            .surge,
    )
}

/// At any other size, a paused controller adds old pods or removes ready ones.
fn a_pause_moves_no_pod(subject: Subject) -> bool {
    let revisions = subject.rollout.revisions.iter();
    let size = match revisions.filter(|set| set.desired > 0).count() {
        1 => subject.workload.desired,
        _ => ceiling(subject),
    };
    subject.rollout.wanted() == size
}

fn reason_to_pause(subject: Subject) -> Option<WaitReason> {
    let Subject {
        workload, rollout, ..
    } = subject;
    let replicas = workload.desired;
    let to_create = replicas.saturating_sub(rollout.current().map_or(0, |new| new.desired));
    let width = workload.strategy_fields.strategy.step(replicas).width();
    // The pods of a step turn ready a moment apart. The rest of a step that has just begun needs
    // room only for itself, or each step would take two waits.
    let rest = width.saturating_sub(model::just_created(rollout, subject.model, subject.now));
    let next = to_create.min(if rest > 0 { rest } else { width });
    let leaving = leaving(subject);
    if next == 0 {
        None
    } else if leaving > 0 && next > room(subject, leaving) {
        Some(WaitReason::Room(leaving))
    } else {
        awaits_a_wide_step(subject).then_some(WaitReason::WideStep)
    }
}

/// Pods that are failing, or have lost their readiness.
fn broken(subject: Subject) -> u32 {
    let is_broken = |pod: &&Pod| {
        subject.rollout.class_of(pod) == Class::Failing || (pod.has_been_ready && !pod.ready)
    };
    subject.active_pods().filter(is_broken).count() as u32
}

/// Terminating pods, and those that their ReplicaSets are about to delete.
fn leaving(subject: Subject) -> u32 {
    let Subject {
        rollout,
        model,
        now,
        ..
    } = subject;
    let deadlines = rollout.all_pods(model).filter_map(Pod::due);
    let terminating = deadlines.filter(|due| now < *due + OVERDUE_LIMIT).count() as u32;
    let surplus = |set: &RevisionSummary| set.pods.active().saturating_sub(set.desired);
    terminating + rollout.revisions.iter().map(surplus).sum::<u32>()
}

/// Under the budget, and in what a quota has left.
fn room(subject: Subject, leaving: u32) -> u32 {
    let rollout = subject.rollout;
    let footprint = rollout.wanted().saturating_add(leaving);
    let headroom = Headroom::as_last_refused(subject.workload, subject.model);
    let capacity = headroom.map_or(u32::MAX, |it| it.capacity(rollout.pods.footprint()));
    rollout.budget.min(capacity).saturating_sub(footprint)
}

/// Only while its pods can be expected to turn ready.
fn awaits_a_wide_step(subject: Subject) -> bool {
    let Subject {
        workload,
        rollout,
        now,
        ..
    } = subject;
    let step_to_reach = PolicyFields::of(workload).step_to_reach(workload.desired);
    let deadline = Duration::from_secs(workload.strategy_fields.progress_deadline_seconds.into());
    let is_late = |pod: &Pod| !pod.ready && now > pod.created + deadline;
    // The pacer nudges a controller that backs off. A missed deadline stays on record until a step.
    let is_in_the_way =
        |cause: &Cause| cause.blocking && !matches!(cause.id, CauseId::Backoff | CauseId::Deadline);
    step_to_reach.is_some_and(|narrow| !is_safe_to_narrow(subject, narrow))
        && rollout
            .current()
            .is_some_and(|new| new.pods.ready < new.desired)
        && rollout.has_old_pods()
        && rollout.pods.failing == 0
        && !rollout.causes.iter().any(is_in_the_way)
        && !subject.active_pods().any(is_late)
}

fn controller_is_behind(subject: Subject) -> bool {
    !subject.workload.is_observed()
        || subject.rollout.wanted() > ceiling(subject)
        || counts_too_many(subject)
}

/// Whether a ReplicaSet's status still counts pods that are going.
fn counts_too_many(subject: Subject) -> bool {
    subject.rollout.revisions.iter().any(|summary| {
        let set = subject.model.revision(summary.uid);
        let available = set.map_or(0, |set| set.available);
        available > summary.desired
            || (summary.pods.terminating > 0 && available > summary.pods.ready)
    })
}

/// Of a hold on old ReplicaSets, an earlier release's switch, and a surge that was left wide.
fn repairs(subject: Subject) -> Vec<PacerStep> {
    let held = held_old_replica_sets(subject).map(|set| PacerStep::LiftHold(set.uid));
    let mut steps = Vec::from_iter(held);
    let (fields, replicas) = (PolicyFields::of(subject.workload), subject.workload.desired);
    let is_safe = |narrow| is_safe_to_narrow(subject, narrow);
    let can_narrow = fields.step_to_reach(replicas).is_some_and(is_safe);
    if (fields.saved.is_format_1() || can_narrow) && fields.edited_since().is_none() {
        steps.push(PacerStep::Mend);
    }
    steps
}

/// For when the pacer stops mid-rollout.
pub fn without_the_pacer(subject: Subject) -> Option<String> {
    (subject.rollout.policy.is_emulated() && subject.rollout.has_old_pods()).then(|| {
        format!(
            "The rollout of {} goes on without pacing, and can go over its pod limit.",
            subject.workload.reference()
        )
    })
}
