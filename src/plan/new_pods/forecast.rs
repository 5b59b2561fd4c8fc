//! How many pods a rollout takes, and how long it lasts.

use std::time::Duration;

use super::pods::NewPods;
use crate::model::{Kind, PodTimes, Policy, Simulation, Strategy, Template, TimeLeft};
use crate::plan::forecast::{Forecast, LONGEST_BACKOFF, TimeBasis, Uncovered};
use crate::plan::quota_fit::QuotaFit;

/// The cluster's times are in whole seconds.
const ROUNDING: Duration = Duration::from_secs(1);
/// For the controllers and the scheduler to answer a pod's change.
const REACTION: Duration = Duration::from_millis(500);

pub fn forecast(new: NewPods, fewest_ready: u32, quota: Option<&QuotaFit>) -> Forecast {
    let (after, pods) = (new.after, new.subject.rollout.pods);
    let limits = Policy::of(after).limits(after.strategy_fields.strategy);
    let budget = after
        .desired
        .saturating_add(limits.step(after.desired).surge);
    let basis = time_basis(new);
    let slowest = basis.map(|it| it.slowest_new().with_reaction(REACTION));
    let longest = slowest.and_then(|times| duration(new, times));
    let shortest = basis.and_then(|it| duration(new, it.quickest_new()));
    let mut forecast = Forecast {
        worst_footprint: most_pods(new, budget),
        budget,
        fewest_ready,
        duration: longest.map(|duration| TimeLeft {
            duration,
            is_at_most: true,
        }),
        shortest: shortest.zip(basis),
        blocked_by: None,
        not_covered: vec![Uncovered::Evictions, Uncovered::OthersScaleUps],
        capped_by: None,
        excess: None,
    };
    if let Some(QuotaFit::InTurn { headroom } | QuotaFit::Later { headroom, .. }) = quota {
        let capacity = headroom.capacity(pods.footprint()).max(pods.footprint());
        if headroom.limit.resource.ends_with("pods") && capacity < forecast.worst_footprint {
            forecast.worst_footprint = capacity;
            forecast.capped_by = Some(headroom.quota.clone());
        }
        if let (Some(longest), Some(PodTimes { start, stop })) = (&mut forecast.duration, slowest) {
            // Each refusal doubles the controller's wait, and a dozen can come within a second.
            let wave = start + stop + LONGEST_BACKOFF;
            longest.duration = longest.duration.max(wave.saturating_mul(new.to_create()));
        }
    }
    forecast
}

/// With terminating pods, and with no pacer.
fn most_pods(new: NewPods, budget: u32) -> u32 {
    let (after, pods) = (new.after, new.subject.rollout.pods);
    let present = pods.active().max(after.desired);
    let with_terminating = present.saturating_add(pods.terminating);
    match Policy::of(after) {
        _ if !new.replaces_old_pods() => with_terminating,
        Policy::TerminationComplete if after.strategy_fields.strategy == Strategy::Recreate => {
            with_terminating
        }
        Policy::TerminationComplete => with_terminating.max(budget),
        Policy::TerminationStarted | Policy::Emulated { .. } => {
            // A scale in mid-rollout fills the surge with pods of every revision.
            let is_spread =
                after.desired != new.subject.workload.desired && new.subject.rollout.has_old_pods();
            let old = if is_spread {
                present.max(budget)
            } else {
                present
            };
            old.saturating_add(pods.terminating)
                .saturating_add(new.to_create())
        }
    }
}

/// `None` if pods are to start, and no ready pod shows how long that takes.
fn time_basis(new: NewPods) -> Option<TimeBasis> {
    let subject = new.subject;
    let starts = subject.rollout.start_times(subject.model);
    if starts.is_empty() && new.to_create() > 0 {
        return None;
    }
    let quickest = starts.iter().min().copied().unwrap_or_default();
    let slowest = starts.iter().max().copied().unwrap_or_default();
    let delay_of = |template: &Template| {
        let delays = template.containers.iter().map(|it| it.probe_delay);
        i64::from(delays.max().unwrap_or(0))
    };
    Some(TimeBasis {
        probe_change: delay_of(&new.after.template) - delay_of(&subject.workload.template),
        quickest: PodTimes {
            start: quickest.saturating_sub(ROUNDING),
            stop: Duration::ZERO,
        },
        slowest: PodTimes {
            start: slowest + ROUNDING,
            stop: subject.rollout.grace,
        },
    })
}

fn duration(new: NewPods, times: PodTimes) -> Option<Duration> {
    let (after, pods) = (new.after, new.subject.rollout.pods);
    let min_ready = Duration::from_secs(after.strategy_fields.min_ready_seconds.into());
    let (start, stop) = (times.start + min_ready, times.stop);
    let (strategy, active) = (after.strategy_fields.strategy, pods.active());
    let one_by_one = |pods: u32| {
        if after.is_ordered() {
            pods
        } else {
            pods.min(1)
        }
    };
    let scaling = start.saturating_mul(one_by_one(after.desired.saturating_sub(active)))
        + stop.saturating_mul(one_by_one(active.saturating_sub(after.desired)));
    let step = strategy.step(after.desired);
    match strategy {
        _ if !new.replaces_old_pods() => Some(scaling),
        Strategy::Recreate => Some(stop + start),
        // Each new pod waits for its own old one.
        _ if after.kind != Kind::Deployment && step.surge == 0 => {
            let replaced = new.old_pods().min(after.to_update());
            let waves = replaced.div_ceil(step.unavailable.max(1));
            Some(scaling + (stop + start).saturating_mul(waves))
        }
        _ => {
            let kept = new.kept.map_or(0, |kept| kept.pods.active());
            let old = active.max(after.desired) - kept;
            let simulation = Simulation::of_next(after, old, kept, PodTimes { start, stop });
            Some(simulation.run()?.duration)
        }
    }
}
