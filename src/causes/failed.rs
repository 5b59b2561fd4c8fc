//! The controller has given up.

use super::shared::cause::Summary;
use super::shared::cause_id::CauseId;
use super::shared::context::RuleContext;
use super::shared::rule::{Rule, WorkloadFinding};
use super::shared::situation::{Situation, Timeout};

pub const CONTROLLER_GAVE_UP: Situation = Situation {
    cause: CauseId::Failed,
    timeout: Timeout::Immediate,
    waiting_for: None,
    next_step: "Its controller has given up. Read its events and its pods' logs",
};

pub struct Failed;

impl Rule for Failed {
    fn in_workload<'a>(&self, context: &RuleContext<'a>) -> Option<WorkloadFinding<'a>> {
        let workload = context.workload;
        let failure = workload.status.failure.as_ref()?;
        workload
            .is_observed()
            .then(|| WorkloadFinding::new(CONTROLLER_GAVE_UP, Summary::Quoted(failure.clone())))
    }
}
