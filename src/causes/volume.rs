//! A volume cannot be attached or mounted.

use compact_str::format_compact;
use std::borrow::Cow;

use super::shared::cause_id::CauseId;
use super::shared::context::{Reports, RuleContext, placement_of};
use super::shared::diagnosis::Detail;
use super::shared::remedy::{Remedy, Trouble};
use super::shared::rule::{Finding, Rule};
use super::shared::setup::{FAILED_MOUNT, lacks_an_object, setting_up_since, still_failing};
use super::shared::situation::{Situation, Timeout};
use crate::model::{Class, Pod, Text};

const ATTACHED: &[&str] = &["SuccessfulAttachVolume"];

/// The wording has changed between releases.
const IN_USE: &[&str] = &[
    "Multi-Attach",
    "for detach",
    "already used",
    "already exclusively attached",
];

const NEXT_STEP: &str = "Check the claim, who else has its volume, and the storage driver";

pub const VOLUME_DEADLOCK: Situation = Situation {
    cause: CauseId::Volume,
    timeout: Timeout::Immediate,
    waiting_for: None,
    next_step: "An old pod holds the volume until a new one is ready. Switch the strategy to \
         Recreate",
};

pub const VOLUME_ELSEWHERE: Situation = Situation {
    cause: CauseId::Volume,
    timeout: Timeout::Seconds(420),
    waiting_for: Some("a volume to be released"),
    next_step: NEXT_STEP,
};

pub const VOLUME_FAILING: Situation = Situation {
    cause: CauseId::Volume,
    timeout: Timeout::Seconds(180),
    waiting_for: Some("a volume"),
    next_step: NEXT_STEP,
};

pub const CLAIM_MISSING: Situation = Situation {
    cause: CauseId::Volume,
    timeout: Timeout::Seconds(30),
    waiting_for: Some("its volume claim"),
    next_step: "Create the claim, or fix the template",
};

pub const CLAIM_UNBOUND: Situation = Situation {
    cause: CauseId::Volume,
    timeout: Timeout::Seconds(180),
    waiting_for: Some("its volume claim to be bound"),
    next_step: "Check the claim's events and its storage class",
};

pub struct Volume;

impl Rule for Volume {
    fn remedy(&self, trouble: &Trouble, context: &RuleContext) -> Option<Remedy> {
        match trouble.situation {
            VOLUME_DEADLOCK if context.workload.kind.is_deployment() => Some(Remedy::Recreate),
            CLAIM_MISSING | CLAIM_UNBOUND => {
                let (now, before) = (&context.workload.template, context.template_before()?);
                let is_new = now.placement.claims != before.placement.claims;
                context.undo().filter(|_| is_new)
            }
            _ => None,
        }
    }

    fn event_reasons(&self) -> &'static [&'static str] {
        &[
            "FailedAttachVolume",
            "SuccessfulAttachVolume",
            "FailedMount",
            "FailedMapVolume",
        ]
    }

    /// The scheduler names a claim that is missing, and not one that is unbound.
    fn corroborate<'a>(
        &self,
        mut finding: Finding<'a>,
        context: &RuleContext<'a>,
    ) -> Option<Finding<'a>> {
        let claims = claims_of(finding.pod, context);
        if finding.situation == CLAIM_UNBOUND && !claims.is_empty() {
            finding.detail = Cow::Owned(Detail::Claims(claims));
        }
        Some(finding)
    }

    fn in_pod<'a>(&self, pod: &'a Pod, context: &RuleContext<'a>) -> Option<Finding<'a>> {
        setting_up_since(pod)?;
        // The attach controller reports a volume in use only once.
        let attached = context
            .reports(pod.uid, ATTACHED)
            .map(|reports| reports.latest.last_seen);
        let failures = context
            .events(pod.uid, &["FailedAttachVolume"])
            .filter(|event| Some(event.last_seen) > attached);
        if let Some(reports) = Reports::sum(failures) {
            return Some(Finding::reported(
                pod,
                of_attaching(pod, reports, context),
                reports,
            ));
        }
        let reports = still_failing(pod, FAILED_MOUNT, context)
            .filter(|reports| !lacks_an_object(*reports))?;
        Some(Finding::reported(pod, VOLUME_FAILING, reports))
    }
}

fn of_attaching(pod: &Pod, reports: Reports, context: &RuleContext) -> Situation {
    let message = &reports.latest.message;
    let RuleContext { rollout, store, .. } = *context;
    let is_named = |pod: &&Pod| message.split([' ', ',']).any(|word| word == &*pod.name);
    let is_kept = |pod: &Pod| pod.class() == Class::Ready;
    let mut others = rollout.all_pods(store).filter(|other| other.uid != pod.uid);
    let holder = others.find(is_named);
    if holder.is_none() && !IN_USE.iter().any(|sign| message.contains(sign)) {
        return VOLUME_FAILING;
    }
    let is_held_by_its_own = match holder {
        Some(holder) => is_kept(holder),
        // Without a name, it is an old pod's if one stays and none is leaving.
        None => {
            !message.contains("pod(s)")
                && rollout.pods.terminating == 0
                && rollout.has_old_pods()
                && rollout.all_pods(store).any(is_kept)
        }
    };
    // The holder goes only once more pods are ready than the floor.
    if is_held_by_its_own && rollout.pods.ready <= rollout.floor {
        VOLUME_DEADLOCK
    } else {
        VOLUME_ELSEWHERE
    }
}

pub fn of_a_claim(refusal: &str) -> Option<Situation> {
    let says = |signs: &[&str]| signs.iter().any(|sign| refusal.contains(sign));
    if says(&[
        "persistentvolumeclaim \"",
        "create the persistentvolumeclaim",
    ]) {
        Some(CLAIM_MISSING)
    } else if says(&["unbound immediate", "VolumeBinding"]) {
        Some(CLAIM_UNBOUND)
    } else {
        None
    }
}

pub fn claims_of(pod: &Pod, context: &RuleContext) -> Vec<Text> {
    let placement = placement_of(pod, context);
    let ordinals = context.workload.ordinals().into_iter();
    let templates = ordinals.flat_map(|ordinals| &ordinals.claim_templates);
    let of_the_ordinal = templates.map(|name| format_compact!("{name}-{}", pod.name));
    let volumes = placement.ephemeral_volumes.iter();
    let ephemeral = volumes.map(|name| format_compact!("{}-{name}", pod.name));
    let shared = placement.claims.iter().cloned();
    shared.chain(of_the_ordinal).chain(ephemeral).collect()
}
