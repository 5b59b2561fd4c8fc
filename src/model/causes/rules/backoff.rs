//! A quota refused new pods, and has room again. Nothing tells the controller so, and its retries
//! have grown up to 1,000 s apart.

use super::creation::{CreateFailure, FAILED_CREATE, Room};
use crate::model::causes::cause::Gist;
use crate::model::causes::remedy::{Remedy, Trouble};
use crate::model::causes::rule::{Inquiry, Rule, WorkloadFinding};
use crate::model::causes::situation::Situation;
use crate::model::kinds::spec::Ability;

pub struct Backoff;

impl Rule for Backoff {
    fn remedy(&self, _: &Trouble, inquiry: &Inquiry) -> Option<Remedy> {
        inquiry.if_able(Ability::Nudge, Remedy::Nudge)
    }

    fn event_reasons(&self) -> &'static [&'static str] {
        FAILED_CREATE
    }

    fn in_workload<'a>(&self, inquiry: &Inquiry<'a>) -> Option<WorkloadFinding<'a>> {
        let Room::Free { since } = CreateFailure::find(inquiry)?.room(inquiry)? else {
            return None;
        };
        // A pod that turns ready wakes it.
        if inquiry.rollout.current()?.pods.starting > 0 {
            return None;
        }
        Some(WorkloadFinding {
            since: Some(since),
            ..WorkloadFinding::new(Situation::BackingOff, Gist::Backoff)
        })
    }
}
