//! Which workload, and which of its pods, to look at first.

use std::cmp::Reverse;

use super::rollout::{Rollout, State};
use crate::causes::CauseId;
use crate::model::objects::pod::{Class, Pod};
use crate::model::objects::workload::Workload;
use crate::model::store::objects::Store;

/// The least sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    /// With the share of its pods that is not ready, in thousandths.
    Trouble(Reverse<u64>, State),
    Capped(State),
    Ordinary(State),
}

impl Rollout {
    pub fn urgency(&self, workload: &Workload) -> Urgency {
        // A Job serves nothing.
        let wanted = if workload.job().is_some() {
            0
        } else {
            workload.desired
        };
        let missing = u64::from(wanted.saturating_sub(self.pods.ready));
        let lost = (missing * 1_000).div_ceil(wanted.max(1).into());
        let is_down = wanted > 0 && self.pods.ready == 0;
        if self.state <= State::Degraded || is_down || self.pods.failing > 0 {
            Urgency::Trouble(Reverse(lost), self.state)
        } else if self.is_capped() {
            Urgency::Capped(self.state)
        } else {
            Urgency::Ordinary(self.state)
        }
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
            && let Some(pod) = store.pods_of(self).find(|pod| *name == *pod.name)
        {
            return Some(pod);
        }
        let unready = unsettled().filter(|pod| self.class_of(pod) <= Class::Starting);
        unready.min_by_key(|pod| (self.class_of(pod), &pod.name))
    }
}
