//! How much a workload's users suffer, and so which workload to look at first.

use std::cmp::Reverse;

use super::rollout::{Rollout, State};
use crate::model::objects::backend::Served;
use crate::model::objects::workload::Workload;

/// The worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Harm {
    /// No pod is ready, or a Service port has lost its endpoints or is about to.
    Outage,
    /// It is in trouble, and has fewer ready pods than it wants.
    ShortOfPods,
    /// It is in trouble, and still has all its ready pods.
    StillServing,
    None,
}

impl Harm {
    pub fn of(rollout: &Rollout, workload: &Workload) -> Self {
        let (ready, wanted) = (rollout.pods.ready, pods_that_serve(workload));
        let is_in_trouble = rollout.state <= State::Degraded || rollout.pods.failing > 0;
        // Nobody relies on a workload that is starting for the first time.
        let has_had_users = rollout.last_update.is_some() || rollout.pods.terminating > 0;
        let is_down = wanted > 0 && ready == 0 && (is_in_trouble || has_had_users);
        let is_unserved =
            rollout.unserved().is_some() || rollout.services.for_users() != Served::Fully;
        if is_down || is_unserved {
            Self::Outage
        } else if !is_in_trouble {
            Self::None
        } else if ready < wanted {
            Self::ShortOfPods
        } else {
            Self::StillServing
        }
    }
}

/// The least sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    Unserved,
    /// With the share of its pods that is not ready, in thousandths.
    Trouble(Harm, Reverse<u64>, State),
    Capped(State),
    Ordinary(State),
}

impl Urgency {
    pub fn of(rollout: &Rollout, workload: &Workload) -> Urgency {
        let wanted = pods_that_serve(workload);
        let missing = u64::from(wanted.saturating_sub(rollout.pods.ready));
        let lost = (missing * 1_000).div_ceil(wanted.max(1).into());
        match Harm::of(rollout, workload) {
            _ if rollout.unserved().is_some() => Urgency::Unserved,
            Harm::None if rollout.is_capped() => Urgency::Capped(rollout.state),
            Harm::None => Urgency::Ordinary(rollout.state),
            harm => Urgency::Trouble(harm, Reverse(lost), rollout.state),
        }
    }
}

/// A Job serves nothing.
fn pods_that_serve(workload: &Workload) -> u32 {
    match workload.job() {
        Some(_) => 0,
        None => workload.desired,
    }
}
