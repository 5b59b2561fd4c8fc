//! The pod refers to something that is missing, or cannot be set up.

use crate::model::causes::{
    Course, Diagnosis, Evidence, Finding, Inquiry, Patience, Remedy, Rule, Waiting,
};
use crate::model::objects::Pod;

const REASONS: &[&str] = &[
    "CreateContainerConfigError",
    "CreateContainerError",
    "RunContainerError",
    "PostStartHookError",
];
const SETUP_FAILURES: &[&str] = &[
    "FailedMount",
    "FailedAttachVolume",
    "FailedCreatePodSandBox",
];

pub struct ConfigError;

impl Rule for ConfigError {
    fn patience(&self) -> Patience {
        Patience::None
    }

    fn remedy(&self) -> Remedy {
        Remedy::Undo
    }

    fn event_reasons(&self) -> &'static [&'static str] {
        SETUP_FAILURES
    }

    fn in_status(&self, pod: &Evidence) -> Option<Diagnosis> {
        let Waiting {
            container,
            reason,
            message,
        } = pod.waiting_for(REASONS)?;
        Some(Diagnosis::new(Course::Failing, reason, message).in_container(container))
    }

    /// A missing Secret or volume leaves the pod in ContainerCreating, and shows
    /// only in the Events.
    fn in_pod<'a>(&self, pod: &'a Pod, inquiry: &Inquiry<'a>) -> Option<Finding<'a>> {
        let is_being_created = pod.is_active() && pod.diagnosis.as_ref()?.container.is_empty();
        if !is_being_created {
            return None;
        }
        let warning = inquiry.latest_warning(pod.uid, SETUP_FAILURES)?;
        // One such failure is common in a healthy start.
        (warning.count > 2).then(|| Finding {
            reason: &warning.reason,
            evidence: &warning.message,
            ..Finding::about(pod)
        })
    }
}
