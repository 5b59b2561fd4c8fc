//! A container is killed for its use of memory.

use super::shared::cause_id::CauseId;
use super::shared::context::RuleContext;
use super::shared::crash::{Crash, unless_recovered};
use super::shared::diagnosis::{Detail, Diagnosis};
use super::shared::evidence::Evidence;
use super::shared::remedy::{Remedy, Trouble};
use super::shared::rule::{Finding, Rule};
use super::shared::situation::{Situation, Timeout};
use crate::model::{Ability, clean};

const NEXT_STEP: &str = "Raise the memory limit";

pub const OOM_KILLED_ONCE: Situation = Situation {
    cause: CauseId::OomKilled,
    timeout: Timeout::Seconds(60),
    waiting_for: Some("a restart"),
    next_step: NEXT_STEP,
};

pub const OOM_LOOP: Situation = Situation {
    cause: CauseId::OomKilled,
    timeout: Timeout::Immediate,
    waiting_for: None,
    next_step: NEXT_STEP,
};

pub struct OomKilled;

impl Rule for OomKilled {
    fn remedy(&self, trouble: &Trouble, context: &RuleContext) -> Option<Remedy> {
        let (now, before) = context.now_and_before(trouble.container)?;
        let Some(present) = &now.memory_limit else {
            return context.undo();
        };
        let limit = match before.and_then(|before| before.memory_limit.as_ref()) {
            Some(earlier) if earlier.millis > present.millis => earlier.clone(),
            _ => present.doubled(),
        };
        let container = now.name.clone();
        context.if_able(Ability::History, Remedy::SetMemory { container, limit })
    }

    fn in_status(&self, pod: &Evidence) -> Option<Diagnosis> {
        let crash = Crash::find(pod).filter(Crash::ran_out_of_memory)?;
        let limit = Detail::MemoryLimit(crash.container.memory_limit.map(clean));
        Some(
            crash
                .diagnosis(OOM_KILLED_ONCE, OOM_LOOP, "OOMKilled")
                .with(limit),
        )
    }

    fn corroborate<'a>(
        &self,
        finding: Finding<'a>,
        context: &RuleContext<'a>,
    ) -> Option<Finding<'a>> {
        unless_recovered(finding, context)
    }
}
