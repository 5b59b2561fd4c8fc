//! The node controller has overruled the kubelet's last report.

use super::shared::cause_id::CauseId;
use super::shared::context::RuleContext;
use super::shared::diagnosis::Diagnosis;
use super::shared::evidence::Evidence;
use super::shared::remedy::{Remedy, Trouble};
use super::shared::rule::Rule;
use super::shared::situation::{Situation, Timeout};
use crate::model::Ability;

pub const NODE_SILENT: Situation = Situation {
    cause: CauseId::NodeNotReady,
    timeout: Timeout::Seconds(120),
    waiting_for: Some("its node to answer"),
    next_step: "Check the node. Kubernetes replaces these pods once it gives the node up",
};

pub struct NodeNotReady;

impl Rule for NodeNotReady {
    fn remedy(&self, _: &Trouble, context: &RuleContext) -> Option<Remedy> {
        context.if_able(Ability::Replace, Remedy::ReplacePods)
    }

    fn in_status(&self, pod: &Evidence) -> Option<Diagnosis> {
        let (ready, containers) = (pod.ready?, pod.containers_ready?);
        let is_overruled = !ready.holds && containers.holds && ready.changed > containers.changed;
        if !is_overruled || pod.held_by_gate().is_some() {
            return None;
        }
        Some(Diagnosis::new(NODE_SILENT, "NodeNotReady", ready.message).since(ready.changed))
    }
}
