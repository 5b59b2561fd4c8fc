//! A volume cannot be attached or mounted.

use super::setup::{FAILED_MOUNT, lacks_an_object, setting_up_since, still_failing};
use crate::model::causes::{Finding, Inquiry, Remedy, Reports, Rule, Situation, Trouble};
use crate::model::objects::{Class, Pod};

const ATTACHED: &[&str] = &["SuccessfulAttachVolume"];

pub struct Volume;

impl Rule for Volume {
    fn remedy(&self, trouble: &Trouble, inquiry: &Inquiry) -> Option<Remedy> {
        let is_deadlock = trouble.situation == Situation::VolumeDeadlock;
        (is_deadlock && inquiry.workload.kind.is_deployment()).then_some(Remedy::Recreate)
    }

    fn event_reasons(&self) -> &'static [&'static str] {
        &[
            "FailedAttachVolume",
            "SuccessfulAttachVolume",
            "FailedMount",
            "FailedMapVolume",
        ]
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
                of_attaching(reports, inquiry),
                reports,
            ));
        }
        let reports = still_failing(pod, FAILED_MOUNT, inquiry)
            .filter(|reports| !lacks_an_object(*reports))?;
        Some(Finding::reported(pod, Situation::VolumeFailing, reports))
    }
}

fn of_attaching(reports: Reports, inquiry: &Inquiry) -> Situation {
    let message = &reports.latest.message;
    if !message.contains("Multi-Attach") {
        return Situation::VolumeFailing;
    }
    let Inquiry { rollout, store, .. } = *inquiry;
    let is_named = |pod: &&Pod| message.split([' ', ',']).any(|word| word == &*pod.name);
    let is_kept = |pod: &Pod| pod.class() == Class::Ready;
    let is_held_by_its_own = match store.pods_of(rollout).find(is_named) {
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
