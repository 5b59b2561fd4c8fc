//! How fast one revision's rollout has gone, since the pacer first saw it.

use crate::model::{Rollout, Time, Uid};

#[derive(Clone, Copy, Debug)]
pub struct ObservedPace {
    revision: Uid,
    first: Sighting,
    /// When the count last fell.
    latest: Sighting,
}

#[derive(Clone, Copy, Debug)]
struct Sighting {
    at: Time,
    old_pods: u32,
}

impl ObservedPace {
    pub fn updated(known: Option<Self>, rollout: &Rollout, now: Time) -> Option<Self> {
        let (current, old_pods) = (rollout.current()?, rollout.old_pods());
        let seen = Sighting { at: now, old_pods };
        // The controller's own first step takes no time, and so shows no pace.
        let goes_on = |known: &Self| {
            known.revision == current.uid
                && old_pods <= known.latest.old_pods
                && current.pods.ready > 0
        };
        Some(match known.filter(goes_on) {
            Some(known) if old_pods == known.latest.old_pods => known,
            Some(known) => Self {
                latest: seen,
                ..known
            },
            None => Self {
                revision: current.uid,
                first: seen,
                latest: seen,
            },
        })
    }

    /// It takes one step to have a pace.
    pub fn estimated_finish(self) -> Option<Time> {
        let Self { first, latest, .. } = self;
        let each = latest
            .at
            .since(first.at)
            .checked_div(first.old_pods - latest.old_pods)?;
        Some(latest.at + each.checked_mul(latest.old_pods + 1)?)
    }
}
