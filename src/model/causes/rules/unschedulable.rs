//! No node fits the pod. Whether that lasts depends on who is making room.

use crate::model::causes::{Diagnosis, Evidence, Finding, Inquiry, Rule, Situation};
use crate::model::kinds::{NormalReason, Resource};
use crate::model::store::Link;

/// From the cluster autoscaler, and from Karpenter.
const HELP_IS_COMING: &[&str] = &["TriggeredScaleUp", "Nominated"];
const NO_HELP: &[&str] = &["NotTriggerScaleUp"];

pub struct Unschedulable;

impl Rule for Unschedulable {
    fn event_reasons(&self) -> &'static [&'static str] {
        &["TriggeredScaleUp", "Nominated", "NotTriggerScaleUp"]
    }

    fn in_status(&self, pod: &Evidence) -> Option<Diagnosis> {
        let refusal = pod.not_scheduled();
        if refusal.reason != "Unschedulable" {
            return None;
        }
        let situation = if pod.is_nominated {
            Situation::Preempting
        } else {
            Situation::NoNodeFits
        };
        Some(Diagnosis::new(situation, refusal.reason, refusal.message).since(refusal.changed))
    }

    fn corroborate<'a>(
        &self,
        mut finding: Finding<'a>,
        inquiry: &Inquiry<'a>,
    ) -> Option<Finding<'a>> {
        if finding.situation == Situation::Preempting {
            return Some(finding);
        }
        let help = inquiry
            .reports(finding.pod.uid, HELP_IS_COMING)
            .map(|reports| reports.latest.last_seen);
        let refusal = inquiry
            .reports(finding.pod.uid, NO_HELP)
            .map(|reports| reports.latest.last_seen);
        let is_read = |reason: &NormalReason| {
            inquiry.store.link(Resource::NormalEvents(*reason)) == Some(&Link::Live)
        };
        finding.situation = if help.is_some() && help >= refusal {
            Situation::NodeComing
        } else if inquiry.has_pods_leaving() {
            Situation::RoomInTurnover
        } else if !NormalReason::ABOUT_NODES.iter().all(is_read) {
            Situation::NodeNewsUnread
        } else if refusal.is_some() {
            Situation::NoNodeComing
        } else {
            Situation::NoNodeFits
        };
        Some(finding)
    }
}
