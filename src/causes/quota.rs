//! A ResourceQuota refuses new pods.

use super::shared::cause::Summary;
use super::shared::cause_id::CauseId;
use super::shared::context::RuleContext;
use super::shared::creation::{CreateFailure, FAILED_CREATE, Room};
use super::shared::remedy::{Remedy, Trouble};
use super::shared::rule::{Rule, WorkloadFinding};
use super::shared::situation::{Situation, Timeout};
use crate::model::Policy;

const NEXT_STEP: &str =
    "Raise the ResourceQuota or free some of it. Terminating pods count against it";

pub const QUOTA_FULL: Situation = Situation {
    cause: CauseId::Quota,
    timeout: Timeout::Immediate,
    waiting_for: None,
    next_step: NEXT_STEP,
};

pub const QUOTA_IN_TURNOVER: Situation = Situation {
    cause: CauseId::Quota,
    timeout: Timeout::WhileItLasts,
    waiting_for: Some("its own pods to free the quota"),
    next_step: NEXT_STEP,
};

pub struct Quota;

impl Rule for Quota {
    fn remedy(&self, trouble: &Trouble, context: &RuleContext) -> Option<Remedy> {
        let RuleContext {
            workload, rollout, ..
        } = *context;
        let overlaps = trouble.situation == QUOTA_IN_TURNOVER
            && workload.kind.is_deployment()
            && rollout.policy == Policy::TerminationStarted
            && rollout.has_old_pods();
        overlaps.then_some(Remedy::AwaitTermination)
    }

    fn event_reasons(&self) -> &'static [&'static str] {
        FAILED_CREATE
    }

    fn in_workload<'a>(&self, context: &RuleContext<'a>) -> Option<WorkloadFinding<'a>> {
        let failure = CreateFailure::find(context).filter(CreateFailure::is_quota)?;
        let rollout = context.rollout;
        let headroom = match failure.room(context) {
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
        let will_free_it = context.has_pods_leaving()
            && headroom
                .as_ref()
                .is_none_or(|headroom| headroom.capacity(terminating) > 0);
        let mut finding = failure.finding(if is_stepping || will_free_it {
            QUOTA_IN_TURNOVER
        } else {
            QUOTA_FULL
        });
        // The refusal's own figures are as old as the last attempt.
        if let Some(headroom) = headroom {
            let held_until = rollout.last_due.filter(|_| will_free_it);
            let mut sentence = format!("exceeded quota: {headroom}");
            if held_until.is_some() {
                let hold = if terminating == 1 { "holds" } else { "hold" };
                sentence += &format!("; {terminating} of your terminating pods {hold} it");
            }
            finding.summary = Summary::Quota {
                sentence,
                held_until,
            };
        }
        Some(finding)
    }
}
