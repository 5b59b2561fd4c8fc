//! The containers are ready, and something outside the pod has yet to agree.

use super::shared::cause_id::CauseId;
use super::shared::diagnosis::{Detail, Diagnosis};
use super::shared::evidence::Evidence;
use super::shared::rule::Rule;
use super::shared::situation::{Situation, Timeout};

pub const GATE_PENDING: Situation = Situation {
    cause: CauseId::ReadinessGate,
    timeout: Timeout::Start(300),
    waiting_for: Some("its readiness gate"),
    next_step: "Check the controller that sets this condition",
};

pub struct ReadinessGate;

impl Rule for ReadinessGate {
    fn in_status(&self, pod: &Evidence) -> Option<Diagnosis> {
        let ready = pod.held_by_gate()?;
        let containers_ready = pod
            .containers_ready
            .and_then(|containers| containers.changed);
        let diagnosis = Diagnosis::new(GATE_PENDING, ready.reason, ready.message);
        Some(
            diagnosis
                .with(Detail::names(&pod.unmet_readiness_gates))
                .since(containers_ready.or(ready.changed)),
        )
    }
}
