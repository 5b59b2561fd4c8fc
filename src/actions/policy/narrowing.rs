//! The narrow step that stands in for the native policy: see docs/replacement-policy.md.

use crate::model::{Amount, Strategy};
use crate::plan::subject::Subject;

/// A step with `2s + u ≤ S`, or a step of one where none fits.
///
/// Each value keeps its unit and never grows, and a surge stays above 0, since the controller
/// makes a pod unavailable where both come to 0. So its floor is safe at every replica count.
pub fn narrowed(original: Strategy, replicas: u32) -> Strategy {
    // With no replicas every percentage is 0 pods.
    let replicas = replicas.max(1);
    let (max_surge, max_unavailable) = original.limits();
    let allowed = original.step(replicas);
    if allowed.surge == 0 {
        return Strategy::RollingUpdate {
            max_surge,
            max_unavailable: lowered(max_unavailable, 1, 1, replicas),
        };
    }
    // A scale in mid-rollout resizes the ReplicaSets in proportion. If the surge shrinks with it,
    // or the floor rounds the other way, that takes a serving pod. So percentages get less.
    let least_surge = match max_surge {
        Amount::Pods(_) => 1,
        Amount::Percent(_) => Amount::Percent(1).rounded_up(replicas),
    };
    let most_unavailable = match max_unavailable {
        Amount::Pods(_) => allowed.unavailable,
        Amount::Percent(_) => allowed.unavailable.saturating_sub(1),
    };
    let fitting = most_unavailable.min(allowed.surge.saturating_sub(2 * least_surge));
    let max_unavailable = lowered(max_unavailable, 0, fitting, replicas);
    let spare = allowed.surge - max_unavailable.rounded_down(replicas);
    Strategy::RollingUpdate {
        max_surge: match max_surge {
            Amount::Pods(_) => Amount::Pods((spare / 2).max(1)),
            Amount::Percent(_) => Amount::Percent(1),
        },
        max_unavailable,
    }
}

/// The lowest `maxUnavailable`, from `least` up, that comes nearest to so many pods and not above.
fn lowered(amount: Amount, least: u32, pods: u32, replicas: u32) -> Amount {
    let Amount::Percent(original) = amount else {
        return Amount::Pods(pods);
    };
    let candidates = (least..=original.min(100)).map(Amount::Percent);
    let fitting = candidates.take_while(|it| it.rounded_down(replicas) <= pods);
    let nearest = fitting.min_by_key(|it| pods - it.rounded_down(replicas));
    nearest.unwrap_or(Amount::Percent(least))
}

/// A pause or a scale makes the controller cut every ReplicaSet in proportion, ready pods and all,
/// down to replicas + maxSurge. So a wider step that is under way needs that many pods to spare.
pub fn is_safe_to_narrow(subject: Subject, to: Strategy) -> bool {
    let Subject {
        workload, rollout, ..
    } = subject;
    let replicas = workload.desired;
    let (live, surge) = (
        workload.strategy_fields.strategy.step(replicas),
        to.step(replicas).surge,
    );
    if surge >= live.surge {
        return true;
    }
    // The controller may be about to fill the live surge, or to retire what the live floor spares.
    let old = rollout.wanted() - rollout.current().map_or(0, |new| new.desired);
    let most = rollout
        .wanted()
        .max(replicas.saturating_add(old.min(live.surge)));
    let revisions = rollout.revisions.iter();
    let mut staying: u32 = revisions.map(|it| it.pods.ready.min(it.desired)).sum();
    if !workload.is_paused_by_anyone() || !workload.is_observed() {
        staying = staying.min(replicas - live.unavailable);
    }
    let at_risk = most.saturating_sub(replicas.saturating_add(surge));
    at_risk <= staying.saturating_sub(rollout.floor)
}
