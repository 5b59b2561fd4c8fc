//! No node fits the pod.

use crate::model::causes::{Course, Diagnosis, Evidence, Patience, Remedy, Rule};

pub struct Unschedulable;

impl Rule for Unschedulable {
    fn patience(&self) -> Patience {
        Patience::None
    }

    fn remedy(&self) -> Remedy {
        Remedy::Elsewhere
    }

    fn in_status(&self, pod: &Evidence) -> Option<Diagnosis> {
        let refusal = pod.not_scheduled();
        if refusal.reason != "Unschedulable" {
            return None;
        }
        Some(Diagnosis::new(
            Course::Failing,
            refusal.reason,
            refusal.message,
        ))
    }
}
