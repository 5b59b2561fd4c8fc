//! A container runs and is not ready. Probes fail during any healthy start, so it takes more than
//! a failure: too long a wait, or a relapse.

use std::time::Duration;

use super::shared::cause_id::CauseId;
use super::shared::context::RuleContext;
use super::shared::diagnosis::Diagnosis;
use super::shared::evidence::{ContainerRole, Evidence};
use super::shared::remedy::{Remedy, Trouble};
use super::shared::rule::{Finding, Rule};
use super::shared::situation::{Situation, Timeout};
use crate::model::{ClusterEvent, Pod};

/// A start that has taken less is not worth a word.
pub const ORDINARY_START: Duration = Duration::from_secs(30);
const NEXT_STEP: &str = "Check the log, and the probe's path, port and timing";

pub const SLOW_START: Situation = Situation {
    cause: CauseId::ProbeFailing,
    timeout: Timeout::Start(90),
    waiting_for: Some("its probe to pass"),
    next_step: NEXT_STEP,
};

pub const SLOW_FIRST_START: Situation = Situation {
    cause: CauseId::ProbeFailing,
    timeout: Timeout::Start(180),
    waiting_for: Some("its probe to pass"),
    next_step: NEXT_STEP,
};

pub const LOST_READINESS: Situation = Situation {
    cause: CauseId::ProbeFailing,
    timeout: Timeout::Seconds(30),
    waiting_for: Some("its probe to pass"),
    next_step: NEXT_STEP,
};

pub struct ProbeFailing;

impl Rule for ProbeFailing {
    fn remedy(&self, trouble: &Trouble, context: &RuleContext) -> Option<Remedy> {
        context.replace_or_undo(trouble)
    }

    fn event_reasons(&self) -> &'static [&'static str] {
        &["Unhealthy"]
    }

    fn in_status(&self, pod: &Evidence) -> Option<Diagnosis> {
        let (container, started) = pod.first_unready()?;
        if container.role == ContainerRole::Init || pod.held_by_gate().is_some() {
            return None;
        }
        let diagnosis =
            |situation| Diagnosis::new(situation, "NotReady", "").in_container(container);
        Some(if pod.lost_readiness(container) {
            diagnosis(LOST_READINESS).since(pod.ready?.changed)
        } else {
            Diagnosis {
                allowance: container.probe_allowance,
                ..diagnosis(SLOW_START).since(started)
            }
        })
    }

    fn corroborate<'a>(
        &self,
        finding: Finding<'a>,
        context: &RuleContext<'a>,
    ) -> Option<Finding<'a>> {
        if finding.situation == SLOW_START {
            return slow_start(finding, context);
        }
        let evidence = latest_failure(finding.pod, context).map_or("", |event| &event.message);
        Some(Finding {
            reason: "",
            evidence,
            ..finding
        })
    }
}

pub fn slow_start<'a>(finding: Finding<'a>, context: &RuleContext<'a>) -> Option<Finding<'a>> {
    // Those of an earlier run of the container are history.
    let failure =
        latest_failure(finding.pod, context).filter(|event| event.last_seen >= finding.since);
    let has_a_probe = failure.is_some() || !finding.allowance.is_zero();
    let is_unusual = has_a_probe
        && context
            .clock
            .is_past(finding.since + finding.allowance.max(ORDINARY_START));
    let situation = if context.typical_start.is_some() {
        SLOW_START
    } else {
        SLOW_FIRST_START
    };
    let evidence = failure.map_or("", |event| &event.message);
    is_unusual.then_some(Finding {
        situation,
        reason: "",
        evidence,
        ..finding
    })
}

fn latest_failure<'a>(pod: &Pod, context: &RuleContext<'a>) -> Option<&'a ClusterEvent> {
    Some(
        context
            .reports(pod.uid, ProbeFailing.event_reasons())?
            .latest,
    )
}
