//! The controller says that the progress deadline has passed.

use std::time::Duration;

use super::shared::cause::Summary;
use super::shared::cause_id::CauseId;
use super::shared::context::RuleContext;
use super::shared::remedy::{Remedy, Trouble};
use super::shared::rule::{Rule, WorkloadFinding};
use super::shared::situation::{Situation, Timeout};
use crate::model::{Policy, ProgressReason};

pub const DEADLINE_EXCEEDED: Situation = Situation {
    cause: CauseId::Deadline,
    timeout: Timeout::Immediate,
    waiting_for: None,
    next_step: "Kubernetes does not roll back by itself. Fix the cause",
};

pub struct Deadline;

impl Rule for Deadline {
    fn remedy(&self, _: &Trouble, context: &RuleContext) -> Option<Remedy> {
        context.undo()
    }

    fn in_workload<'a>(&self, context: &RuleContext<'a>) -> Option<WorkloadFinding<'a>> {
        let RuleContext {
            workload,
            rollout,
            clock,
            ..
        } = *context;
        let progress = workload.status.progress?;
        if progress.reason != ProgressReason::DeadlineExceeded || !workload.is_observed() {
            return None;
        }
        // The condition outlives its rollout until a newer one first makes
        // progress. That one gets its full time.
        let seconds = workload.strategy_fields.progress_deadline_seconds;
        if let Some(written) = workload.template_written
            && progress.updated <= written
            && !clock.is_past(written + Duration::from_secs(seconds.into()))
        {
            return None;
        }
        // Lifting a hold shortens the deadline a moment before the held pods count as progress.
        if rollout.policy.is_emulated()
            && let Some(written) = workload.spec_manager.as_ref().and_then(|it| it.at)
            && progress.updated >= written
            && !clock.is_past(written + Duration::from_secs(3))
        {
            return None;
        }
        // The native policy keeps the deadline running until the last pod has gone.
        let counts_draining =
            workload.native_policy.is_some() && rollout.policy == Policy::TerminationComplete;
        let is_unfinished = !rollout.available || (counts_draining && rollout.pods.terminating > 0);
        let sentence = format!("no progress within the deadline of {seconds}s");
        is_unfinished.then(|| WorkloadFinding::new(DEADLINE_EXCEEDED, Summary::Sentence(sentence)))
    }
}
