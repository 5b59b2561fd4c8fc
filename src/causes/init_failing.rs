//! An init container fails.

use super::shared::cause_id::CauseId;
use super::shared::context::RuleContext;
use super::shared::crash::{Crash, unless_recovered};
use super::shared::diagnosis::Diagnosis;
use super::shared::evidence::{ContainerRole, Evidence};
use super::shared::remedy::{Remedy, Trouble};
use super::shared::rule::{Finding, Rule};
use super::shared::situation::{Situation, Timeout};

const NEXT_STEP: &str = "Fix the error in the init container's log";

pub const INIT_FAILED: Situation = Situation {
    cause: CauseId::InitFailing,
    timeout: Timeout::Seconds(60),
    waiting_for: Some("a restart"),
    next_step: NEXT_STEP,
};

pub const INIT_LOOP: Situation = Situation {
    cause: CauseId::InitFailing,
    timeout: Timeout::Immediate,
    waiting_for: None,
    next_step: NEXT_STEP,
};

pub struct InitFailing;

impl Rule for InitFailing {
    fn remedy(&self, trouble: &Trouble, context: &RuleContext) -> Option<Remedy> {
        context.replace_or_undo(trouble)
    }

    fn in_status(&self, pod: &Evidence) -> Option<Diagnosis> {
        let crash = Crash::find(pod)?;
        if crash.container.role != ContainerRole::Init || crash.ran_out_of_memory() {
            return None;
        }
        Some(crash.diagnosis(INIT_FAILED, INIT_LOOP, "Init:Error"))
    }

    fn corroborate<'a>(
        &self,
        finding: Finding<'a>,
        context: &RuleContext<'a>,
    ) -> Option<Finding<'a>> {
        unless_recovered(finding, context)
    }
}
