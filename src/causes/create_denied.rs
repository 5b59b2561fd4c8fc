//! Admission refuses new pods.

use super::shared::cause_id::CauseId;
use super::shared::context::RuleContext;
use super::shared::creation::{CreateFailure, FAILED_CREATE};
use super::shared::remedy::{Remedy, Trouble};
use super::shared::rule::{Rule, WorkloadFinding};
use super::shared::situation::{Situation, Timeout};

pub const CREATION_DENIED: Situation = Situation {
    cause: CauseId::CreateDenied,
    timeout: Timeout::Immediate,
    waiting_for: None,
    next_step: "Fix what admission refused in the template",
};

pub struct CreateDenied;

impl Rule for CreateDenied {
    fn remedy(&self, _: &Trouble, context: &RuleContext) -> Option<Remedy> {
        context.undo()
    }

    fn event_reasons(&self) -> &'static [&'static str] {
        FAILED_CREATE
    }

    fn in_workload<'a>(&self, context: &RuleContext<'a>) -> Option<WorkloadFinding<'a>> {
        let failure = CreateFailure::find(context)?;
        (!failure.is_quota()).then(|| failure.finding(CREATION_DENIED))
    }
}
