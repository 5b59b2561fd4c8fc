//! An image cannot be pulled. The registry's answer tells whether another try can help.

use super::shared::cause_id::CauseId;
use super::shared::context::{Reports, RuleContext};
use super::shared::diagnosis::{Detail, Diagnosis};
use super::shared::evidence::{Evidence, Waiting};
use super::shared::remedy::{Remedy, Trouble};
use super::shared::rule::{Finding, Rule};
use super::shared::situation::{Situation, Timeout};
use crate::model::Ability;

const FINAL_REASONS: &[&str] = &[
    "InvalidImageName",
    "ErrImageNeverPull",
    "SignatureValidationFailed",
];

const REASONS: &[&str] = &[
    "ErrImagePull",
    "ImagePullBackOff",
    "ImageInspectError",
    "RegistryUnavailable",
];

const FINAL_ANSWERS: &[&str] = &[
    "not-found",
    "notfound",
    "manifest-unknown",
    "name-unknown",
    "does-not-exist",
    "no-match-for-platform",
    "no-matching-manifest",
    "signaturevalidationfailed",
    "signature-validation-failed",
    "denied",
    "unauthorized",
    "403-forbidden",
];

const PASSING_ANSWERS: &[&str] = &[
    "too-many-requests",
    "toomanyrequests",
    "qps-exceeded",
    "i/o-timeout",
    "dial-tcp",
];

const NEXT_STEP: &str = "Check the image name and the pull secret";

pub const IMAGE_UNOBTAINABLE: Situation = Situation {
    cause: CauseId::ImagePull,
    timeout: Timeout::Immediate,
    waiting_for: None,
    next_step: NEXT_STEP,
};

pub const PULL_FAILING: Situation = Situation {
    cause: CauseId::ImagePull,
    timeout: Timeout::Seconds(180),
    waiting_for: Some("the registry"),
    next_step: NEXT_STEP,
};

pub struct ImagePull;

impl Rule for ImagePull {
    fn remedy(&self, trouble: &Trouble, context: &RuleContext) -> Option<Remedy> {
        let (now, before) = context.now_and_before(trouble.container)?;
        let other = before.filter(|before| before.image != now.image);
        let remedy = Remedy::SetImage {
            container: now.name.clone(),
            image: other.map(|before| before.image.clone()),
        };
        context.if_able(Ability::History, remedy)
    }

    fn event_reasons(&self) -> &'static [&'static str] {
        &["Failed"]
    }

    fn in_status(&self, pod: &Evidence) -> Option<Diagnosis> {
        let final_wait = pod.waiting_for(FINAL_REASONS);
        let is_hopeless = final_wait.is_some();
        let Waiting {
            container,
            reason,
            message,
        } = final_wait.or_else(|| pod.waiting_for(REASONS))?;
        let situation = if is_hopeless || is_final(message) {
            IMAGE_UNOBTAINABLE
        } else {
            PULL_FAILING
        };
        let diagnosis = Diagnosis::new(situation, reason, message).in_container(container);
        Some(
            diagnosis
                .with(Detail::names(&[container.image]))
                .since(pod.last_step()),
        )
    }

    /// Before 1.32, ImagePullBackOff leaves the registry's answer to the Events.
    fn corroborate<'a>(
        &self,
        mut finding: Finding<'a>,
        context: &RuleContext<'a>,
    ) -> Option<Finding<'a>> {
        if finding.situation == IMAGE_UNOBTAINABLE {
            return Some(finding);
        }
        let failures = context.events(finding.pod.uid, self.event_reasons());
        // Those from before the pod's last step were another container's.
        let failures = failures.filter(|event| {
            event.message.starts_with("Failed to pull") && event.last_seen >= finding.since
        });
        if let Some(reports) = Reports::sum(failures) {
            (finding.evidence, finding.since) = (&reports.latest.message, reports.first_seen);
            if is_final(finding.evidence) {
                finding.situation = IMAGE_UNOBTAINABLE;
            }
        }
        Some(finding)
    }
}

/// The image's own name is in quotes, and may hold any of these words.
fn is_final(message: &str) -> bool {
    let unquoted = message
        .split('"')
        .step_by(2)
        .collect::<String>()
        .to_lowercase()
        .replace([' ', '_'], "-");
    let says = |signs: &[&str]| signs.iter().any(|sign| unquoted.contains(sign));
    says(FINAL_ANSWERS) && !says(PASSING_ANSWERS)
}
