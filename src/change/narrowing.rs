//! The narrow step that stands in for the native policy: see docs/replacement-policy.md.

use crate::model::{Amount, Rollout, Strategy};

/// The widest step with `2s + u ≤ S`, or a step of one where none fits.
///
/// Each value keeps its unit and never grows, and a surge stays above 0, since the controller
/// makes a pod unavailable where both come to 0. So the floor holds at every replica count.
pub fn narrowed(original: Strategy, replicas: u32) -> Strategy {
    // With no replicas every percentage is 0 pods.
    let replicas = replicas.max(1);
    let (max_surge, max_unavailable) = original.limits();
    let allowed = original.step(replicas);
    let (max_surge, max_unavailable) = if allowed.surge == 0 {
        let one = lowered(max_unavailable, 1, 1, |it| it.rounded_down(replicas));
        (max_surge, one)
    } else {
        let most = allowed.unavailable.min(allowed.surge.saturating_sub(2));
        let unavailable = lowered(max_unavailable, 0, most, |it| it.rounded_down(replicas));
        let most = (allowed.surge - unavailable.rounded_down(replicas)) / 2;
        let surge = lowered(max_surge, 1, most, |it| it.rounded_up(replicas));
        (surge, unavailable)
    };
    Strategy::RollingUpdate {
        max_surge,
        max_unavailable,
    }
}

/// The lowest value, from `least` up, that comes as near to so many pods as it can without passing them.
fn lowered(amount: Amount, least: u32, pods: u32, resolve: impl Fn(Amount) -> u32) -> Amount {
    let Amount::Percent(original) = amount else {
        return Amount::Pods(pods.max(least).min(resolve(amount)));
    };
    // A surge of more than 1000% gains nothing.
    let candidates = (least..=original.min(1_000)).map(Amount::Percent);
    let fitting = candidates.take_while(|candidate| resolve(*candidate) <= pods);
    let nearest = fitting.min_by_key(|candidate| pods - resolve(*candidate));
    nearest.unwrap_or(Amount::Percent(least))
}

/// A pause or a scale makes the controller cut every ReplicaSet in proportion, ready pods and all,
/// down to replicas + maxSurge. So a wider step that is under way needs that many pods to spare.
pub fn is_safe_to_narrow(rollout: &Rollout, replicas: u32, to: Strategy) -> bool {
    let ceiling = replicas.saturating_add(to.step(replicas).surge);
    let at_risk = rollout.wanted().saturating_sub(ceiling);
    let revisions = rollout.revisions.iter();
    let staying = revisions.map(|revision| revision.pods.ready.min(revision.desired));
    at_risk <= staying.sum::<u32>().saturating_sub(rollout.floor)
}
