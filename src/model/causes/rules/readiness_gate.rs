//! The containers are ready, and something outside the pod has yet to agree.

use crate::model::causes::{Detail, Diagnosis, Evidence, Rule, Situation};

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
