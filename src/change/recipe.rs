//! The pacing that stands in for the native policy: see docs/replacement-policy.md.

use super::fact::{Refusal, refuse};
use crate::model::{Amount, Pacing, StepSize, Strategy};

#[derive(Debug)]
pub struct HoldTooLong;

/// The widest step with `u ≤ U` and `2s + u ≤ S`, or a step of one where none fits, and a hold
/// between steps.
pub fn recipe(base: Pacing, replicas: u32, hold_seconds: u32) -> Result<Pacing, Refusal> {
    // With no replicas every percentage is 0 pods, and the switch must still make sense after a
    // scale-up.
    let replicas = replicas.max(1);
    let allowed = base.strategy.step(replicas);
    let unavailable = allowed.unavailable.min(allowed.surge);
    let step = match (StepSize {
        surge: (allowed.surge - unavailable) / 2,
        unavailable,
    }) {
        step if step.width() > 0 => step,
        _ if allowed.surge == 0 => StepSize {
            surge: 0,
            unavailable: 1,
        },
        _ => StepSize {
            surge: 1,
            unavailable: 0,
        },
    };
    let in_pods = Strategy::RollingUpdate {
        max_surge: Amount::Pods(step.surge),
        max_unavailable: Amount::Pods(step.unavailable),
    };
    let in_percent = in_percent(base.strategy).filter(|strategy| strategy.step(replicas) == step);
    let min_ready_seconds = base.min_ready_seconds.max(hold_seconds);
    if min_ready_seconds >= Pacing::NO_DEADLINE {
        return refuse(HoldTooLong);
    }
    // A pod keeps as long to start as it had before.
    let deadline = base
        .progress_deadline_seconds
        .saturating_add(min_ready_seconds - base.min_ready_seconds);
    Ok(Pacing {
        strategy: in_percent.unwrap_or(in_pods),
        min_ready_seconds,
        progress_deadline_seconds: deadline.min(Pacing::NO_DEADLINE),
    })
}

/// The same narrowing in percentages, which follow the replica count.
fn in_percent(strategy: Strategy) -> Option<Strategy> {
    let (surge, unavailable) = match strategy.limits() {
        (Amount::Percent(surge), Amount::Percent(unavailable)) => (surge, unavailable.min(surge)),
        (Amount::Percent(surge), Amount::Pods(0)) => (surge, 0),
        _ => return None,
    };
    let amount = |percent| {
        if percent == 0 {
            Amount::Pods(0)
        } else {
            Amount::Percent(percent)
        }
    };
    let narrowed = (surge - unavailable) / 2;
    (narrowed + unavailable > 0).then(|| Strategy::RollingUpdate {
        max_surge: amount(narrowed),
        max_unavailable: amount(unavailable),
    })
}
