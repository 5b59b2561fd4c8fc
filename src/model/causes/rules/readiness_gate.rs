//! The containers are ready, and something outside the pod has yet to agree.

use crate::model::causes::{Course, Detail, Diagnosis, Evidence, Patience, Remedy, Rule};
use std::time::Duration;

pub struct ReadinessGate;

impl Rule for ReadinessGate {
    fn patience(&self) -> Patience {
        Patience::ShownDuringAStart
    }

    fn remedy(&self) -> Remedy {
        Remedy::Elsewhere
    }

    fn in_status(&self, pod: &Evidence) -> Option<Diagnosis> {
        let ready = pod.held_by_gate()?;
        let containers_ready = pod
            .containers_ready
            .and_then(|containers| containers.changed);
        let course = Course::Starting {
            since: containers_ready.or(ready.changed),
            allowance: Duration::ZERO,
        };
        let gates = Detail::names(&pod.unmet_readiness_gates);
        Some(Diagnosis::new(course, ready.reason, ready.message).with(gates))
    }
}
