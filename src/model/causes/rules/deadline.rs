//! The controller says that the progress deadline has passed.

use std::time::Duration;

use crate::model::assess::policy::Policy;
use crate::model::causes::cause::Gist;
use crate::model::causes::remedy::{Remedy, Trouble};
use crate::model::causes::rule::{Inquiry, Rule, WorkloadFinding};
use crate::model::causes::situation::Situation;
use crate::model::objects::workload::ProgressReason;

pub struct Deadline;

impl Rule for Deadline {
    fn remedy(&self, _: &Trouble, inquiry: &Inquiry) -> Option<Remedy> {
        inquiry.undo()
    }

    fn in_workload<'a>(&self, inquiry: &Inquiry<'a>) -> Option<WorkloadFinding<'a>> {
        let Inquiry {
            workload,
            rollout,
            clock,
            ..
        } = *inquiry;
        let progress = workload.status.progress?;
        if progress.reason != ProgressReason::DeadlineExceeded || !workload.is_observed() {
            return None;
        }
        // The condition outlives its rollout until a newer one first makes
        // progress. That one gets its full time.
        let seconds = workload.pacing.progress_deadline_seconds;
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
        is_unfinished
            .then(|| WorkloadFinding::new(Situation::DeadlineExceeded, Gist::Deadline { seconds }))
    }
}
