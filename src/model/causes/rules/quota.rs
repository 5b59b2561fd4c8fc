//! A ResourceQuota refuses new pods.

use super::creation::{CreateFailure, FAILED_CREATE, Room};
use crate::model::assess::policy::Policy;
use crate::model::causes::cause::Gist;
use crate::model::causes::remedy::{Remedy, Trouble};
use crate::model::causes::rule::{Inquiry, Rule, WorkloadFinding};
use crate::model::causes::situation::Situation;

pub struct Quota;

impl Rule for Quota {
    fn remedy(&self, trouble: &Trouble, inquiry: &Inquiry) -> Option<Remedy> {
        let Inquiry {
            workload, rollout, ..
        } = *inquiry;
        let overlaps = trouble.situation == Situation::QuotaInTurnover
            && workload.kind.is_deployment()
            && rollout.policy == Policy::TerminationStarted
            && rollout.has_old_pods();
        overlaps.then_some(Remedy::AwaitTermination)
    }

    fn event_reasons(&self) -> &'static [&'static str] {
        FAILED_CREATE
    }

    fn in_workload<'a>(&self, inquiry: &Inquiry<'a>) -> Option<WorkloadFinding<'a>> {
        let failure = CreateFailure::find(inquiry).filter(CreateFailure::is_quota)?;
        let rollout = inquiry.rollout;
        let headroom = match failure.room(inquiry) {
            Some(Room::Free { .. }) => return None,
            Some(Room::Full(headroom)) => Some(headroom),
            None => None,
        };
        // Each new pod that turns ready lets an old one go.
        let is_stepping = rollout.has_old_pods()
            && rollout
                .current()
                .is_some_and(|current| current.pods.starting > 0);
        let terminating = rollout.pods.terminating;
        let will_free_it = inquiry.has_pods_leaving()
            && headroom
                .as_ref()
                .is_none_or(|headroom| headroom.capacity(terminating) > 0);
        let mut finding = failure.finding(if is_stepping || will_free_it {
            Situation::QuotaInTurnover
        } else {
            Situation::QuotaFull
        });
        // The refusal's own figures are as old as the last attempt.
        if let Some(headroom) = headroom {
            let held = rollout.last_due.map(|due| (terminating, due));
            finding.gist = Gist::Quota {
                headroom: Box::new(headroom),
                held: if will_free_it { held } else { None },
            };
        }
        Some(finding)
    }
}
