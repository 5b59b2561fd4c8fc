//! A gate keeps the pod from the scheduler.

use super::shared::cause_id::CauseId;
use super::shared::diagnosis::{Detail, Diagnosis};
use super::shared::evidence::Evidence;
use super::shared::rule::Rule;
use super::shared::situation::{Situation, Timeout};

pub const SCHEDULING_GATED: Situation = Situation {
    cause: CauseId::SchedulingGated,
    timeout: Timeout::Seconds(300),
    waiting_for: Some("its scheduling gate"),
    next_step: "Check the controller that is meant to remove the gate",
};

pub struct SchedulingGated;

impl Rule for SchedulingGated {
    fn in_status(&self, pod: &Evidence) -> Option<Diagnosis> {
        let refusal = pod.not_scheduled();
        if refusal.reason != "SchedulingGated" && pod.scheduling_gates.is_empty() {
            return None;
        }
        let gated = Diagnosis::new(SCHEDULING_GATED, "SchedulingGated", refusal.message);
        Some(
            gated
                .with(Detail::names(&pod.scheduling_gates))
                .since(refusal.changed),
        )
    }
}
