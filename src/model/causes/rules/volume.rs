//! A volume cannot be attached or mounted.

use std::borrow::Cow;

use super::setup::{FAILED_MOUNT, lacks_an_object, setting_up_since, still_failing};
use super::unschedulable::claims_of;
use crate::model::causes::diagnosis::Detail;
use crate::model::causes::remedy::{Remedy, Trouble};
use crate::model::causes::rule::{Finding, Inquiry, Reports, Rule};
use crate::model::causes::situation::Situation;
use crate::model::objects::pod::{Class, Pod};

const ATTACHED: &[&str] = &["SuccessfulAttachVolume"];

/// The wording has changed between releases.
const IN_USE: &[&str] = &[
    "Multi-Attach",
    "for detach",
    "already used",
    "already exclusively attached",
];

pub struct Volume;

impl Rule for Volume {
    fn remedy(&self, trouble: &Trouble, inquiry: &Inquiry) -> Option<Remedy> {
        match trouble.situation {
            Situation::VolumeDeadlock if inquiry.workload.kind.is_deployment() => {
                Some(Remedy::Recreate)
            }
            Situation::ClaimMissing | Situation::ClaimUnbound => {
                let (now, before) = (&inquiry.workload.template, inquiry.template_before()?);
                let is_new = now.placement.claims != before.placement.claims;
                inquiry.undo().filter(|_| is_new)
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
        inquiry: &Inquiry<'a>,
    ) -> Option<Finding<'a>> {
        let claims = claims_of(finding.pod, inquiry);
        if finding.situation == Situation::ClaimUnbound && !claims.is_empty() {
            finding.detail = Cow::Owned(Detail::Claims(claims));
        }
        Some(finding)
    }

    fn in_pod<'a>(&self, pod: &'a Pod, inquiry: &Inquiry<'a>) -> Option<Finding<'a>> {
        setting_up_since(pod)?;
        // The attach controller reports a volume in use only once.
        let attached = inquiry
            .reports(pod.uid, ATTACHED)
            .map(|reports| reports.latest.last_seen);
        let failures = inquiry
            .events(pod.uid, &["FailedAttachVolume"])
            .filter(|event| Some(event.last_seen) > attached);
        if let Some(reports) = Reports::sum(failures) {
            return Some(Finding::reported(
                pod,
                of_attaching(pod, reports, inquiry),
                reports,
            ));
        }
        let reports = still_failing(pod, FAILED_MOUNT, inquiry)
            .filter(|reports| !lacks_an_object(*reports))?;
        Some(Finding::reported(pod, Situation::VolumeFailing, reports))
    }
}

fn of_attaching(pod: &Pod, reports: Reports, inquiry: &Inquiry) -> Situation {
    let message = &reports.latest.message;
    let Inquiry { rollout, store, .. } = *inquiry;
    let is_named = |pod: &&Pod| message.split([' ', ',']).any(|word| word == &*pod.name);
    let is_kept = |pod: &Pod| pod.class() == Class::Ready;
    let mut others = store.pods_of(rollout).filter(|other| other.uid != pod.uid);
    let holder = others.find(is_named);
    if holder.is_none() && !IN_USE.iter().any(|sign| message.contains(sign)) {
        return Situation::VolumeFailing;
    }
    let is_held_by_its_own = match holder {
        Some(holder) => is_kept(holder),
        // Without a name, it is an old pod's if one stays and none is leaving.
        None => {
            !message.contains("pod(s)")
                && rollout.pods.terminating == 0
                && rollout.has_old_pods()
                && store.pods_of(rollout).any(is_kept)
        }
    };
    // The holder goes only once more pods are ready than the floor.
    if is_held_by_its_own && rollout.pods.ready <= rollout.floor {
        Situation::VolumeDeadlock
    } else {
        Situation::VolumeElsewhere
    }
}
