//! The pod refers to something that is missing, or its container cannot be made. An operator
//! that creates Secrets can be a few seconds behind.

use super::shared::cause_id::CauseId;
use super::shared::context::{Reports, RuleContext};
use super::shared::diagnosis::Diagnosis;
use super::shared::evidence::{Evidence, Waiting};
use super::shared::remedy::{Remedy, Trouble};
use super::shared::rule::{Finding, Rule};
use super::shared::setup::{FAILED_MOUNT, lacks_an_object, still_failing};
use super::shared::situation::{Situation, Timeout};
use crate::model::Pod;

const REASONS: &[&str] = &[
    "CreateContainerConfigError",
    "CreateContainerError",
    "RunContainerError",
    "PostStartHookError",
];

pub const MISCONFIGURED: Situation = Situation {
    cause: CauseId::ConfigError,
    timeout: Timeout::Seconds(30),
    waiting_for: Some("its configuration"),
    next_step: "Create what the pod refers to, or fix the template",
};

pub struct ConfigError;

impl Rule for ConfigError {
    fn remedy(&self, _: &Trouble, context: &RuleContext) -> Option<Remedy> {
        context.undo()
    }

    fn event_reasons(&self) -> &'static [&'static str] {
        &["Failed", "FailedMount"]
    }

    fn in_status(&self, pod: &Evidence) -> Option<Diagnosis> {
        let Waiting {
            container,
            reason,
            message,
        } = pod.waiting_for(REASONS)?;
        Some(
            Diagnosis::new(MISCONFIGURED, reason, message)
                .in_container(container)
                .since(pod.last_step()),
        )
    }

    /// A pull may have taken most of the time since the pod's last step.
    fn corroborate<'a>(
        &self,
        mut finding: Finding<'a>,
        context: &RuleContext<'a>,
    ) -> Option<Finding<'a>> {
        let failures = context
            .events(finding.pod.uid, &["Failed"])
            .filter(|event| event.message.ends_with(finding.evidence));
        if let Some(reports) = Reports::sum(failures) {
            finding.since = reports.first_seen;
        }
        Some(finding)
    }

    /// One that is mounted leaves the pod in ContainerCreating.
    fn in_pod<'a>(&self, pod: &'a Pod, context: &RuleContext<'a>) -> Option<Finding<'a>> {
        let reports = still_failing(pod, FAILED_MOUNT, context)
            .filter(|reports| lacks_an_object(*reports))?;
        Some(Finding::reported(pod, MISCONFIGURED, reports))
    }
}
