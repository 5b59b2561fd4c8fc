//! A gate keeps the pod from the scheduler.

use crate::model::causes::diagnosis::{Detail, Diagnosis};
use crate::model::causes::evidence::Evidence;
use crate::model::causes::rule::Rule;
use crate::model::causes::situation::Situation;

pub struct SchedulingGated;

impl Rule for SchedulingGated {
    fn in_status(&self, pod: &Evidence) -> Option<Diagnosis> {
        let refusal = pod.not_scheduled();
        if refusal.reason != "SchedulingGated" && pod.scheduling_gates.is_empty() {
            return None;
        }
        let gated = Diagnosis::new(
            Situation::SchedulingGated,
            "SchedulingGated",
            refusal.message,
        );
        Some(
            gated
                .with(Detail::names(&pod.scheduling_gates))
                .since(refusal.changed),
        )
    }
}
