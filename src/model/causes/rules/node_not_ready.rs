//! The node controller has overruled the kubelet's last report.

use crate::model::causes::diagnosis::Diagnosis;
use crate::model::causes::evidence::Evidence;
use crate::model::causes::remedy::{Remedy, Trouble};
use crate::model::causes::rule::{Inquiry, Rule};
use crate::model::causes::situation::Situation;
use crate::model::kinds::spec::Ability;

pub struct NodeNotReady;

impl Rule for NodeNotReady {
    fn remedy(&self, _: &Trouble, inquiry: &Inquiry) -> Option<Remedy> {
        inquiry.if_able(Ability::Replace, Remedy::ReplacePods)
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
