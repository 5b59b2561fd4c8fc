//! A ResourceQuota refuses new pods.

use super::creation::{CreateFailure, FAILED_CREATE};
use crate::model::causes::{Inquiry, Remedy, Rule, Situation, WorkloadFinding};

pub struct Quota;

impl Rule for Quota {
    fn remedy(&self) -> Remedy {
        Remedy::Elsewhere
    }

    fn event_reasons(&self) -> &'static [&'static str] {
        FAILED_CREATE
    }

    fn in_workload<'a>(&self, inquiry: &Inquiry<'a>) -> Option<WorkloadFinding<'a>> {
        let failure = CreateFailure::find(inquiry).filter(CreateFailure::is_quota)?;
        let rollout = inquiry.rollout;
        // Each new pod that turns ready lets an old one go.
        let is_stepping = rollout.has_old_pods()
            && rollout
                .current()
                .is_some_and(|current| current.pods.starting > 0);
        let is_turning_over = is_stepping || inquiry.has_pods_leaving();
        Some(failure.finding(if is_turning_over {
            Situation::QuotaInTurnover
        } else {
            Situation::QuotaFull
        }))
    }
}
