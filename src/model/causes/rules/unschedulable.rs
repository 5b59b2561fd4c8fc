//! No node fits the pod. Whether that lasts depends on who is making room.

use compact_str::format_compact;
use std::borrow::Cow;
use std::time::Duration;

use crate::model::causes::diagnosis::{Detail, Diagnosis};
use crate::model::causes::evidence::Evidence;
use crate::model::causes::remedy::{Remedy, Trouble};
use crate::model::causes::rule::{Finding, Inquiry, Rule};
use crate::model::causes::situation::Situation;
use crate::model::kinds::kind::Kind;
use crate::model::kinds::resource::{NormalReason, Resource};
use crate::model::objects::pod::Pod;
use crate::model::objects::template::{DEFAULT_SCHEDULER, Placement};
use crate::model::objects::text::Text;
use crate::model::store::link::Link;

/// From the cluster autoscaler, and from Karpenter.
const HELP_IS_COMING: &[&str] = &["TriggeredScaleUp", "Nominated"];
const NO_HELP: &[&str] = &["NotTriggerScaleUp"];
/// A busy scheduler may take so long to look at a pod.
const ORDINARY_QUEUE: Duration = Duration::from_secs(15);

pub struct Unschedulable;

impl Rule for Unschedulable {
    fn remedy(&self, trouble: &Trouble, inquiry: &Inquiry) -> Option<Remedy> {
        match (trouble.situation, inquiry.workload.kind) {
            (Situation::OldPodsInTheWay, Kind::Deployment) | (Situation::OldPodOnTheNode, _) => {
                Some(Remedy::StopOneFirst)
            }
            (Situation::NoScheduler, _) => {
                let (now, before) = (&inquiry.workload.template, inquiry.template_before()?);
                let is_new = now.placement.scheduler != before.placement.scheduler;
                inquiry.undo().filter(|_| is_new)
            }
            _ => None,
        }
    }

    fn event_reasons(&self) -> &'static [&'static str] {
        &["TriggeredScaleUp", "Nominated", "NotTriggerScaleUp"]
    }

    fn in_status(&self, pod: &Evidence) -> Option<Diagnosis> {
        let refusal = pod.not_scheduled();
        let situation = match refusal.reason {
            "" => return None,
            "Unschedulable" if pod.is_nominated => Situation::Preempting,
            "Unschedulable" => of_a_claim(refusal.message).unwrap_or(Situation::NoNodeFits),
            _ => of_a_claim(refusal.message).unwrap_or(Situation::NoScheduler),
        };
        Some(Diagnosis::new(situation, refusal.reason, refusal.message).since(refusal.changed))
    }

    fn corroborate<'a>(
        &self,
        mut finding: Finding<'a>,
        inquiry: &Inquiry<'a>,
    ) -> Option<Finding<'a>> {
        if finding.situation != Situation::NoNodeFits {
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
        } else if are_old_pods_in_the_way(&finding, inquiry) {
            match inquiry.workload.kind {
                Kind::DaemonSet => Situation::OldPodOnTheNode,
                _ => Situation::OldPodsInTheWay,
            }
        } else if !NormalReason::ABOUT_NODES.iter().all(is_read) {
            Situation::NodeNewsUnread
        } else if refusal.is_some() {
            Situation::NoNodeComing
        } else {
            Situation::NoNodeFits
        };
        Some(finding)
    }

    /// No scheduler has said anything about it.
    fn in_pod<'a>(&self, pod: &'a Pod, inquiry: &Inquiry<'a>) -> Option<Finding<'a>> {
        let is_unseen = pod.is_active() && pod.node.is_empty() && pod.diagnosis.is_none();
        if !is_unseen || pod.ready || !inquiry.clock.is_past(pod.created + ORDINARY_QUEUE) {
            return None;
        }
        let scheduler = &placement_of(pod, inquiry).scheduler;
        let claims = claims_of(pod, inquiry);
        // The default scheduler is silent too while a volume is made for the node that it chose.
        let (situation, detail) = if scheduler == DEFAULT_SCHEDULER && !claims.is_empty() {
            (Situation::ClaimUnbound, Detail::Claims(claims))
        } else {
            (Situation::NoScheduler, Detail::Scheduler(scheduler.clone()))
        };
        Some(Finding {
            reason: "Pending",
            detail: Cow::Owned(detail),
            ..Finding::new(pod, situation, pod.created)
        })
    }
}

fn of_a_claim(refusal: &str) -> Option<Situation> {
    let says = |signs: &[&str]| signs.iter().any(|sign| refusal.contains(sign));
    if says(&[
        "persistentvolumeclaim \"",
        "create the persistentvolumeclaim",
    ]) {
        Some(Situation::ClaimMissing)
    } else if says(&["unbound immediate", "VolumeBinding"]) {
        Some(Situation::ClaimUnbound)
    } else {
        None
    }
}

fn placement_of<'a>(pod: &Pod, inquiry: &Inquiry<'a>) -> &'a Placement {
    let revision = inquiry.store.revision(pod.owner);
    let template = revision.map_or(&inquiry.workload.template, |it| &it.template);
    &template.placement
}

pub fn claims_of(pod: &Pod, inquiry: &Inquiry) -> Vec<Text> {
    let placement = placement_of(pod, inquiry);
    let ordinals = inquiry.workload.ordinals().into_iter();
    let templates = ordinals.flat_map(|ordinals| &ordinals.claim_templates);
    let of_the_ordinal = templates.map(|name| format_compact!("{name}-{}", pod.name));
    let volumes = placement.ephemeral_volumes.iter();
    let ephemeral = volumes.map(|name| format_compact!("{}-{name}", pod.name));
    let shared = placement.claims.iter().cloned();
    shared.chain(of_the_ordinal).chain(ephemeral).collect()
}

/// The controller lets no old pod go before a new one is ready, and the new one cannot stand
/// beside them.
fn are_old_pods_in_the_way(finding: &Finding, inquiry: &Inquiry) -> bool {
    let Inquiry {
        workload,
        rollout,
        store,
        ..
    } = *inquiry;
    let new = placement_of(finding.pod, inquiry);
    let says = |sign| finding.evidence.contains(sign);
    let clashes = |old: &Placement| {
        (says("anti-affinity") && (new.repels_its_own || old.repels_its_own))
            || (says("free ports") && new.host_ports.iter().any(|it| old.host_ports.contains(it)))
            || (says("ReadWriteOncePod") && new.claims.iter().any(|it| old.claims.contains(it)))
    };
    let others = rollout.revisions.iter();
    let serving = others.filter(|it| it.uid != finding.pod.owner && it.pods.ready > 0);
    let mut old = serving.filter_map(|it| store.revision(it.uid));
    let none_may_go = match workload.kind {
        Kind::DaemonSet => rollout.budget > workload.desired,
        _ => rollout.floor >= workload.desired,
    };
    none_may_go && old.any(|revision| clashes(&revision.template.placement))
}
