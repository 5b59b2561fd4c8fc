//! No node fits the pod. Whether that lasts depends on who is making room.

use std::borrow::Cow;
use std::time::Duration;

use super::shared::cause_id::CauseId;
use super::shared::context::{RuleContext, placement_of};
use super::shared::diagnosis::{Detail, Diagnosis};
use super::shared::evidence::Evidence;
use super::shared::remedy::{Remedy, Trouble};
use super::shared::rule::{Finding, Rule};
use super::shared::situation::{Situation, Timeout};
use super::volume::{self, claims_of, of_a_claim};
use crate::model::{DEFAULT_SCHEDULER, Kind, Link, NormalReason, Pod, Resource, Template};

/// From the cluster autoscaler, and from Karpenter.
const HELP_IS_COMING: &[&str] = &["TriggeredScaleUp", "Nominated"];
const NO_HELP: &[&str] = &["NotTriggerScaleUp"];
/// A busy scheduler may take so long to look at a pod.
const ORDINARY_QUEUE: Duration = Duration::from_secs(15);
const NEXT_STEP: &str = "Add capacity, or relax the requests, affinity or tolerations";

pub const NO_NODE_FITS: Situation = Situation {
    cause: CauseId::Unschedulable,
    timeout: Timeout::Seconds(90),
    waiting_for: Some("a node with room"),
    next_step: NEXT_STEP,
};

pub const NO_NODE_COMING: Situation = Situation {
    cause: CauseId::Unschedulable,
    timeout: Timeout::Seconds(30),
    waiting_for: Some("a node with room"),
    next_step: NEXT_STEP,
};

pub const NODE_COMING: Situation = Situation {
    cause: CauseId::Unschedulable,
    timeout: Timeout::Seconds(600),
    waiting_for: Some("a new node"),
    next_step: NEXT_STEP,
};

pub const NODE_NEWS_UNREAD: Situation = Situation {
    cause: CauseId::Unschedulable,
    timeout: Timeout::Seconds(600),
    waiting_for: Some("a node with room"),
    next_step: NEXT_STEP,
};

pub const PREEMPTING: Situation = Situation {
    cause: CauseId::Unschedulable,
    timeout: Timeout::Seconds(600),
    waiting_for: Some("preempted pods to leave"),
    next_step: NEXT_STEP,
};

pub const ROOM_IN_TURNOVER: Situation = Situation {
    cause: CauseId::Unschedulable,
    timeout: Timeout::WhileItLasts,
    waiting_for: Some("its own pods to make room"),
    next_step: NEXT_STEP,
};

pub const OLD_PODS_IN_THE_WAY: Situation = Situation {
    cause: CauseId::Unschedulable,
    timeout: Timeout::Seconds(30),
    waiting_for: Some("a node without one of its own old pods"),
    next_step: "The old pods leave no node for a new one. Let one old pod stop first",
};

pub const OLD_POD_ON_THE_NODE: Situation = Situation {
    cause: CauseId::Unschedulable,
    timeout: Timeout::Immediate,
    waiting_for: None,
    next_step: NEXT_STEP,
};

pub const NO_SCHEDULER: Situation = Situation {
    cause: CauseId::Unschedulable,
    timeout: Timeout::Seconds(120),
    waiting_for: Some("its scheduler"),
    next_step: "Check the schedulerName, and that the scheduler runs",
};

pub struct Unschedulable;

impl Rule for Unschedulable {
    fn remedy(&self, trouble: &Trouble, context: &RuleContext) -> Option<Remedy> {
        match (trouble.situation, context.workload.kind) {
            (OLD_PODS_IN_THE_WAY, Kind::Deployment) | (OLD_POD_ON_THE_NODE, _) => {
                Some(Remedy::StopOneFirst)
            }
            (NO_SCHEDULER, _) => {
                let (now, before) = (&context.workload.template, context.template_before()?);
                let is_new = now.placement.scheduler != before.placement.scheduler;
                context.undo().filter(|_| is_new)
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
            "Unschedulable" if pod.is_nominated => PREEMPTING,
            "Unschedulable" => of_a_claim(refusal.message).unwrap_or(NO_NODE_FITS),
            _ => of_a_claim(refusal.message).unwrap_or(NO_SCHEDULER),
        };
        Some(Diagnosis::new(situation, refusal.reason, refusal.message).since(refusal.changed))
    }

    fn corroborate<'a>(
        &self,
        mut finding: Finding<'a>,
        context: &RuleContext<'a>,
    ) -> Option<Finding<'a>> {
        if finding.situation != NO_NODE_FITS {
            return Some(finding);
        }
        let help = context
            .reports(finding.pod.uid, HELP_IS_COMING)
            .map(|reports| reports.latest.last_seen);
        let refusal = context
            .reports(finding.pod.uid, NO_HELP)
            .map(|reports| reports.latest.last_seen);
        let is_read = |reason: &NormalReason| {
            context.store.link(Resource::NormalEvents(*reason)) == Some(&Link::Live)
        };
        finding.situation = if help.is_some() && help >= refusal {
            NODE_COMING
        } else if context.has_pods_leaving() {
            ROOM_IN_TURNOVER
        } else if are_old_pods_in_the_way(&finding, context) {
            match context.workload.kind {
                Kind::DaemonSet => OLD_POD_ON_THE_NODE,
                _ => OLD_PODS_IN_THE_WAY,
            }
        } else if !NormalReason::ABOUT_NODES.iter().all(is_read) {
            NODE_NEWS_UNREAD
        } else if refusal.is_some() {
            NO_NODE_COMING
        } else {
            NO_NODE_FITS
        };
        Some(finding)
    }

    /// No scheduler has said anything about it.
    fn in_pod<'a>(&self, pod: &'a Pod, context: &RuleContext<'a>) -> Option<Finding<'a>> {
        let is_unseen = pod.is_active() && pod.node.is_empty() && pod.diagnosis.is_none();
        if !is_unseen || pod.ready || !context.clock.is_past(pod.created + ORDINARY_QUEUE) {
            return None;
        }
        let scheduler = &placement_of(pod, context).scheduler;
        let claims = claims_of(pod, context);
        // The default scheduler is silent too while a volume is made for the node that it chose.
        let (situation, detail) = if scheduler == DEFAULT_SCHEDULER && !claims.is_empty() {
            (volume::CLAIM_UNBOUND, Detail::Claims(claims))
        } else {
            (NO_SCHEDULER, Detail::Scheduler(scheduler.clone()))
        };
        Some(Finding {
            reason: "Pending",
            detail: Cow::Owned(detail),
            ..Finding::new(pod, situation, pod.created)
        })
    }
}

/// The controller lets no old pod go before a new one is ready, and the new one cannot stand
/// beside them.
fn are_old_pods_in_the_way(finding: &Finding, context: &RuleContext) -> bool {
    let RuleContext {
        workload,
        rollout,
        store,
        ..
    } = *context;
    let own = store.revision(finding.pod.owner);
    let new = own.map_or(&workload.template, |revision| &revision.template);
    let says = |sign| finding.evidence.contains(sign);
    let clashes = |old: &Template| {
        let mut claims = new.placement.claims.iter();
        (says("anti-affinity") && new.repels(old).chain(old.repels(new)).next().is_some())
            || (says("free ports") && new.shared_host_port(old).is_some())
            || (says("ReadWriteOncePod") && claims.any(|it| old.placement.claims.contains(it)))
    };
    let others = rollout.revisions.iter();
    let serving = others.filter(|it| it.uid != finding.pod.owner && it.pods.ready > 0);
    let mut old = serving.filter_map(|it| store.revision(it.uid));
    let none_may_go = match workload.kind {
        Kind::DaemonSet => rollout.budget > workload.desired,
        _ => rollout.floor >= workload.desired,
    };
    none_may_go && old.any(|revision| clashes(&revision.template))
}
