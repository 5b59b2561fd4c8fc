//! Which workload, and which of its pods, to look at first.

use std::cmp::Reverse;

use super::rollout::{Rollout, State};
use crate::model::objects::backend::Served;
use crate::model::objects::workload::Workload;

/// The least sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    Unserved,
    /// With the share of its pods that is not ready, in thousandths.
    Trouble(Reverse<u64>, State),
    Capped(State),
    Ordinary(State),
}

impl Urgency {
    pub fn of(rollout: &Rollout, workload: &Workload) -> Urgency {
        // A Job serves nothing.
        let wanted = if workload.job().is_some() {
            0
        } else {
            workload.desired
        };
        let missing = u64::from(wanted.saturating_sub(rollout.pods.ready));
        let lost = (missing * 1_000).div_ceil(wanted.max(1).into());
        let is_down = wanted > 0 && rollout.pods.ready == 0;
        if rollout.unserved().is_some() {
            Urgency::Unserved
        } else if rollout.services.for_users() != Served::Fully {
            Urgency::Trouble(Reverse(1_000), rollout.state)
        } else if rollout.state <= State::Degraded || is_down || rollout.pods.failing > 0 {
            Urgency::Trouble(Reverse(lost), rollout.state)
        } else if rollout.is_capped() {
            Urgency::Capped(rollout.state)
        } else {
            Urgency::Ordinary(rollout.state)
        }
    }
}
