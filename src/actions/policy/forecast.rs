//! Works out the forecast for a policy and its strategy fields.

use super::fields::PolicyFields;
use crate::causes::{Cause, CauseId};
use crate::model::{
    Counts, Headroom, NativePolicy, Policy, Simulation, Strategy, TimeLeft, Workload,
};
use crate::plan::forecast::{Excess, Forecast, LONGEST_BACKOFF, Uncovered};
use crate::plan::subject::Subject;

pub fn forecast_for(fields: &PolicyFields, subject: Subject) -> Forecast {
    let Subject { rollout, model, .. } = subject;
    let workload = &fields.applied_to(subject.workload);
    let (replicas, strategy) = (workload.desired, workload.strategy_fields.strategy);
    let policy = Policy::of(workload);
    let budget = replicas.saturating_add(policy.limits(strategy).step(replicas).surge);
    let (floor, fewest_ready) = if strategy == Strategy::Recreate {
        (0, new_pods(subject).ready)
    } else {
        let floor = replicas - strategy.step(replicas).unavailable;
        (floor, floor.min(rollout.pods.ready))
    };
    let (worst_footprint, excess) = worst_footprint(fields, subject, policy, budget);
    let headroom = Headroom::as_last_refused(workload, model);
    let mut forecast = Forecast {
        worst_footprint,
        budget,
        fewest_ready,
        duration: duration(workload, subject),
        shortest: None,
        not_covered: not_covered(policy, fields.native).into(),
        capped_by: None,
        excess,
        blocked_by: blocker(subject, headroom.is_some()),
    };
    if let Some(headroom) = headroom {
        keep_within(&mut forecast, headroom, floor, workload, subject);
    }
    forecast
}

/// Under a quota, each wave of new pods waits for the last one's old pods to end.
fn keep_within(
    forecast: &mut Forecast,
    headroom: Headroom,
    floor: u32,
    to: &Workload,
    subject: Subject,
) {
    let footprint = subject.rollout.pods.footprint();
    let capacity = headroom.capacity(footprint);
    if capacity >= forecast.worst_footprint {
        return;
    }
    forecast.worst_footprint = capacity.max(footprint);
    forecast.capped_by = Some(headroom.quota);
    forecast
        .not_covered
        .retain(|it| *it != Uncovered::TerminatingPods);
    let is_nudged = Policy::of(to).is_emulated();
    forecast
        .not_covered
        .extend((!is_nudged).then_some(Uncovered::Backoff));
    let room = capacity.saturating_sub(floor);
    if capacity < to.desired || room == 0 {
        forecast.blocked_by = Some(CauseId::Quota);
    } else if let Some((left, pods)) = forecast.duration.as_mut().zip(simulation(to, subject)) {
        // Its retries double, so the one that finds room comes half a wait late on average.
        let backoff = (pods.stop / 2).min(LONGEST_BACKOFF) * u32::from(!is_nudged);
        let unready = to.desired.saturating_sub(new_pods(subject).ready);
        let waves = (pods.start + pods.stop + backoff).saturating_mul(unready.div_ceil(room));
        let first_wait = pods.stop * u32::from(capacity <= footprint);
        left.duration = left.duration.max(waves.saturating_add(first_wait));
    }
}

/// Those of the rollout under way.
pub fn new_pods(subject: Subject) -> Counts {
    match subject.rollout.current() {
        Some(current) if subject.rollout.has_old_pods() => current.pods,
        _ => Counts::default(),
    }
}

pub fn worst_footprint(
    fields: &PolicyFields,
    subject: Subject,
    policy: Policy,
    budget: u32,
) -> (u32, Option<Excess>) {
    let (replicas, rollout) = (subject.workload.desired, subject.rollout);
    let (rolling, terminating) = (rollout.has_old_pods(), rollout.pods.terminating);
    let remaining = replicas.saturating_sub(new_pods(subject).active());
    let present = rollout
        .pods
        .active()
        .max(replicas)
        .saturating_add(terminating);
    let unchecked = present.saturating_add(remaining);
    let inherited = Some(if rolling {
        Excess::StepUnderWay
    } else {
        Excess::PodsLeaving
    });
    match policy {
        Policy::TerminationStarted => (unchecked, None),
        Policy::TerminationComplete if fields.native == Some(NativePolicy::TerminationComplete) => {
            (present.max(budget), inherited)
        }
        Policy::TerminationComplete => (present, inherited),
        Policy::Emulated { .. } => {
            let step = fields.strategy_fields.strategy.step(replicas);
            let ceiling = replicas.saturating_add(step.surge);
            let one_step = ceiling.saturating_add(step.width().min(remaining));
            // The controller can take its next step before a pacer has paused it.
            let active = ceiling.max(rollout.wanted()).max(rollout.pods.active());
            let next_step = active
                .saturating_add(terminating)
                .saturating_add(step.width().min(remaining));
            let is_narrow = fields.step_to_reach(replicas).is_none();
            let worst = next_step.max(budget).min(unchecked);
            if is_narrow && worst <= one_step {
                (worst, Some(Excess::NoRoom))
            } else {
                (worst, inherited)
            }
        }
    }
}

pub fn not_covered(policy: Policy, native: Option<NativePolicy>) -> &'static [Uncovered] {
    use Uncovered::{Evictions, NoPacer, OthersScaleUps, OverduePods, TerminatingPods};
    match policy {
        Policy::TerminationStarted => &[TerminatingPods],
        Policy::TerminationComplete if native == Some(NativePolicy::TerminationComplete) => {
            &[Evictions]
        }
        Policy::TerminationComplete => &[Evictions, OthersScaleUps],
        Policy::Emulated { .. } => &[NoPacer, OverduePods, Evictions, OthersScaleUps],
    }
}

/// With the step that a pacer will have narrowed it to.
pub fn simulation(workload: &Workload, subject: Subject) -> Option<Simulation> {
    let fields = PolicyFields::of(workload);
    let fields = fields.narrowed_further(workload.desired).unwrap_or(fields);
    let workload = fields.applied_to(workload);
    Simulation::new(&workload, subject.rollout, subject.model, true, subject.now)
}

pub fn duration(workload: &Workload, subject: Subject) -> Option<TimeLeft> {
    let simulation = simulation(workload, subject)?;
    if workload.strategy_fields.strategy == Strategy::Recreate {
        Some(simulation.stop_all_then_start())
    } else {
        simulation.run()
    }
}

/// A quota whose figures are known stands in the way only of a strategy that has no room in it.
pub fn blocker(subject: Subject, knows_the_quota: bool) -> Option<CauseId> {
    let causes = &subject.rollout.causes;
    let is_of_the_quota = |cause: &Cause| matches!(cause.id, CauseId::Quota | CauseId::Backoff);
    let is_counted_in = knows_the_quota && causes.iter().any(is_of_the_quota);
    let blocks = |cause: &&Cause| match cause.id {
        CauseId::Quota | CauseId::Deadline if is_counted_in => false,
        _ => cause.blocking,
    };
    let is_rolling = subject.rollout.is_rolling(subject.workload);
    let blocker = causes.iter().filter(|_| is_rolling).find(blocks);
    blocker.map(|cause| cause.id)
}
