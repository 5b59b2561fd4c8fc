//! A quota refused new pods, and has room again. Nothing tells the controller so, and its retries
//! have grown up to 1,000 s apart.

use super::shared::cause::Summary;
use super::shared::cause_id::CauseId;
use super::shared::context::RuleContext;
use super::shared::creation::{CreateFailure, FAILED_CREATE, Room};
use super::shared::remedy::{Remedy, Trouble};
use super::shared::rule::{Rule, WorkloadFinding};
use super::shared::situation::{Situation, Timeout};
use crate::model::Ability;

pub const BACKING_OFF: Situation = Situation {
    cause: CauseId::Backoff,
    timeout: Timeout::Seconds(30),
    waiting_for: Some("the controller to try again"),
    next_step: "Nudge the controller, or it can take minutes to try again",
};

pub struct Backoff;

impl Rule for Backoff {
    fn remedy(&self, _: &Trouble, context: &RuleContext) -> Option<Remedy> {
        context.if_able(Ability::Nudge, Remedy::Nudge)
    }

    fn event_reasons(&self) -> &'static [&'static str] {
        FAILED_CREATE
    }

    fn in_workload<'a>(&self, context: &RuleContext<'a>) -> Option<WorkloadFinding<'a>> {
        let Room::Free { since } = CreateFailure::find(context)?.room(context)? else {
            return None;
        };
        // A pod that turns ready wakes it.
        if context.rollout.current()?.pods.starting > 0 {
            return None;
        }
        let sentence = "the quota has room and the controller is backing off";
        Some(WorkloadFinding {
            since: Some(since),
            ..WorkloadFinding::new(BACKING_OFF, Summary::Sentence(sentence.into()))
        })
    }
}
