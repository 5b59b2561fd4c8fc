//! From a workload and its pods to its status.

use std::time::Duration;

use super::find_ports::find_ports;
use super::policy::Policy;
use super::revisions::{RevisionSummary, summarize};
use super::rollout::{PacerState, Rollout, State};
use super::rollout_starts::RolloutStarts;
use super::services::Services;
use crate::causes::{Cause, CauseId, Findings, find_causes};
use crate::model::objects::deletion::Disruption;
use crate::model::objects::pod::{Counts, Pod};
use crate::model::objects::time::{Clock, Time};
use crate::model::objects::workload::Workload;
use crate::model::store::Store;

/// `before` is what the last assessment found of its Services, which no object remembers.
pub fn assess(workload: &Workload, before: &Services, store: &Store, now: Time) -> Rollout {
    let revisions = summarize(workload, store);
    let mut pods = Counts::default();
    revisions.iter().for_each(|revision| pods += revision.pods);
    let graces = revisions
        .iter()
        .filter_map(|revision| Some(store.revision(revision.uid)?.template.grace));
    let grace = graces.fold(workload.template.grace, Duration::max);
    let policy = Policy::of(workload);
    let step = policy
        .limits(workload.strategy_fields.strategy)
        .step(workload.desired);
    let current = revisions.iter().find(|revision| revision.current);
    // The status and the pods come by different watches, so both must say so.
    let updated = match current {
        Some(current) => current.pods.ready >= workload.to_update(),
        None => workload.kind.knows_current_only_by_revisions() || workload.desired == 0,
    };
    let (status, desired) = (&workload.status, workload.desired);
    let has_all_and_no_more =
        pods.ready >= desired && pods.active() <= desired.saturating_add(status.misscheduled);
    let clock = Clock::at(now);
    let is_past_all_but_the_hold = || {
        let new = current
            .into_iter()
            .flat_map(|current| store.pods_of_revision(current.uid));
        policy.is_emulated() && has_only_new_pods(workload) && are_available(new, workload, &clock)
    };
    let is_between_crashes = || {
        let new = current.into_iter();
        let new = new.flat_map(|current| store.pods.unsettled(current.uid));
        let last = new.filter_map(Pod::proven_at).max();
        last.is_some_and(|at| !clock.is_past(at))
    };
    let available = !status.is_settling
        && updated
        && has_all_and_no_more
        && (workload.is_rolled_out() || is_past_all_but_the_hold())
        && !is_between_crashes();
    let surge = step.surge.saturating_add(status.misscheduled);
    let (budget, floor) = match workload.job() {
        Some(job) => (job.parallelism, 0),
        None => (
            workload.desired.saturating_add(surge),
            workload.desired - step.unavailable,
        ),
    };
    let draining = revisions
        .iter()
        .filter(|revision| revision.pods.terminating > 0);
    let unsettled = draining.flat_map(|revision| store.pods.unsettled(revision.uid));
    let mut rollout = Rollout {
        uid: workload.uid,
        state: State::Pending,
        pods,
        budget,
        floor,
        policy,
        pacer: workload.pacer_pause.map(|pause| {
            if clock.is_past(pause.counts_as_left_at()) {
                PacerState::LeftPaused
            } else {
                PacerState::Pacing
            }
        }),
        grace,
        last_due: unsettled.filter_map(Pod::due).max(),
        disrupted: current.and_then(|current| disrupted(current, store)),
        revisions,
        services: Services::default(),
        causes: Vec::new(),
        available,
        stalled_since: None,
        last_update: RolloutStarts::of(workload, store, now).last_update(),
        timed_out_pods: Vec::new(),
        starting: None,
        is_arriving: false,
        holds_until: None,
    };
    rollout.is_arriving = !available
        && workload.kind.owns_pods_of_revisions()
        && is_first_arrival(&rollout, workload, store);
    rollout.services = find_ports(workload, &rollout, before, store, &clock);
    let findings = find_causes(workload, &rollout, store, &clock);
    take_findings(&mut rollout, findings);
    rollout.holds_until = clock.holds_until();
    rollout.state = state_of(&rollout, workload);
    if rollout.state <= State::Stalled && workload.job().is_none() {
        rollout.stalled_since = last_progress(&rollout, workload, store);
    }
    rollout
}

fn disrupted(revision: &RevisionSummary, store: &Store) -> Option<(u32, Disruption)> {
    if revision.pods.terminating == 0 {
        return None;
    }
    let terminating = store
        .pods
        .unsettled(revision.uid)
        .filter(|pod| pod.due().is_some());
    let each = terminating.filter_map(|pod| Some((1, pod.disruption?)));
    each.reduce(|(pods, first), (_, next)| {
        (
            pods + 1,
            if first == next {
                first
            } else {
                Disruption::Other
            },
        )
    })
}

fn take_findings(rollout: &mut Rollout, findings: Findings) {
    for (pod, owner) in findings.timed_out_pods {
        let revision = rollout
            .revisions
            .iter_mut()
            .find(|revision| revision.uid == owner);
        for counts in revision
            .map(|revision| &mut revision.pods)
            .into_iter()
            .chain([&mut rollout.pods])
        {
            counts.starting -= 1;
            counts.failing += 1;
        }
        rollout.timed_out_pods.push(pod);
    }
    rollout.timed_out_pods.sort_unstable();
    (rollout.causes, rollout.starting) = (findings.causes, findings.starting);
}

/// Whether a pod that has never been ready came with the current revision, as opposed to with a
/// node or an eviction long after.
fn is_first_arrival(rollout: &Rollout, workload: &Workload, store: &Store) -> bool {
    const BETWEEN_STEPS: Duration = Duration::from_secs(600);
    let Some(current) = rollout.current() else {
        return false;
    };
    let pods = || {
        store
            .pods_of_revision(current.uid)
            .filter(|pod| pod.is_active())
    };
    let began = store
        .revision(current.uid)
        .map(|revision| revision.created)
        .max(workload.template_written);
    let last_step = pods()
        .filter(|pod| pod.ready)
        .filter_map(|pod| pod.ready_changed)
        .max();
    let until = began.max(last_step).unwrap_or(workload.created) + BETWEEN_STEPS;
    pods().any(|pod| !pod.has_been_ready && pod.created <= until)
}

/// By its own pods, since a scale makes the controller's condition start afresh.
fn last_progress(rollout: &Rollout, workload: &Workload, store: &Store) -> Option<Time> {
    let pods = || {
        rollout
            .current()
            .into_iter()
            .flat_map(|current| store.pods_of_revision(current.uid))
    };
    let last_ready = pods()
        .filter(|pod| pod.ready)
        .filter_map(|pod| pod.ready_changed)
        .max();
    let declared = workload.status.progress.map(|progress| progress.updated);
    let signs_of_its_start = [
        workload.template_written,
        declared,
        pods().map(|pod| pod.created).min(),
    ];
    last_ready.max(signs_of_its_start.into_iter().flatten().min())
}

fn state_of(rollout: &Rollout, workload: &Workload) -> State {
    let blocked = rollout.causes.iter().any(|cause| cause.blocking);
    // A controller that fails, as in making its ReplicaSet, never gets as far as saying what
    // it has seen.
    let lacks_a_revision = |cause: &Cause| match cause.id {
        CauseId::Quota | CauseId::CreateDenied => {
            rollout.current().is_none() && workload.status.create_failure.is_some()
        }
        CauseId::Waiting => cause.blocking && cause.pods.is_empty(),
        id => id == CauseId::Collisions,
    };
    if !workload.is_observed() && !rollout.causes.iter().any(lacks_a_revision) {
        State::Pending
    } else if workload.paused || rollout.is_left_paused() {
        State::Paused
    } else if rollout.has_failed() {
        State::Failed
    } else if rollout.available && rollout.unserved().is_none() {
        if rollout.draining() > 0 {
            State::Draining
        } else {
            State::Complete
        }
    } else if !blocked {
        State::Progressing
    } else if rollout.is_rolling(workload) {
        State::Stalled
    } else {
        State::Degraded
    }
}

/// By its controller's counts.
fn has_only_new_pods(workload: &Workload) -> bool {
    let status = &workload.status;
    workload.is_observed() && [status.replicas, status.updated] == [workload.desired; 2]
}

fn are_available<'a>(
    pods: impl Iterator<Item = &'a Pod>,
    workload: &Workload,
    clock: &Clock,
) -> bool {
    let min_ready = workload.own_min_ready_seconds();
    let last = pods.filter_map(|pod| pod.available_from(min_ready)).max();
    last.is_none_or(|from| clock.is_past(from))
}
