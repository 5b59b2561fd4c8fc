//! The containers are ready, and something outside the pod has yet to agree.

use crate::model::causes::diagnosis::{Detail, Diagnosis};
use crate::model::causes::evidence::Evidence;
use crate::model::causes::rule::Rule;
use crate::model::causes::situation::Situation;

pub struct ReadinessGate;

impl Rule for ReadinessGate {
    fn in_status(&self, pod: &Evidence) -> Option<Diagnosis> {
        let ready = pod.held_by_gate()?;
        let containers_ready = pod
            .containers_ready
            .and_then(|containers| containers.changed);
        let diagnosis = Diagnosis::new(Situation::GatePending, ready.reason, ready.message);
        Some(
            diagnosis
                .with(Detail::names(&pod.unmet_readiness_gates))
                .since(containers_ready.or(ready.changed)),
        )
    }
}
