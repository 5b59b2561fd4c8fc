//! The node controller has overruled the kubelet's last report.

use crate::model::causes::{Diagnosis, Evidence, Remedy, Rule, Situation};

pub struct NodeNotReady;

impl Rule for NodeNotReady {
    fn remedy(&self) -> Remedy {
        Remedy::Elsewhere
    }

    fn in_status(&self, pod: &Evidence) -> Option<Diagnosis> {
        let (ready, containers) = (pod.ready?, pod.containers_ready?);
        let is_overruled = !ready.holds && containers.holds && ready.changed > containers.changed;
        if !is_overruled || pod.held_by_gate().is_some() {
            return None;
        }
        Some(
            Diagnosis::new(Situation::NodeSilent, "NodeNotReady", ready.message)
                .since(ready.changed),
        )
    }
}
