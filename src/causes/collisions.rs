//! Admission alters each new ReplicaSet's template, so that the controller never recognises its own
//! and makes one after another.

use super::shared::cause::Summary;
use super::shared::cause_id::CauseId;
use super::shared::context::RuleContext;
use super::shared::rule::{Rule, WorkloadFinding};
use super::shared::situation::{Situation, Timeout};

pub const COLLISIONS: Situation = Situation {
    cause: CauseId::Collisions,
    timeout: Timeout::Immediate,
    waiting_for: None,
    next_step: "Pause it, and exempt ReplicaSets from the mutating webhook or policy",
};

pub struct Collisions;

impl Rule for Collisions {
    fn in_workload<'a>(&self, context: &RuleContext<'a>) -> Option<WorkloadFinding<'a>> {
        let RuleContext {
            workload,
            rollout,
            store,
            ..
        } = *context;
        let count = workload.status.collisions;
        if count < 2 || workload.is_paused_by_anyone() || rollout.current().is_some() {
            return None;
        }
        // The count never falls, so it takes the ReplicaSets to show that it is climbing now.
        let written = workload.template_written.unwrap_or(workload.created);
        let made = || {
            store
                .existing_revisions_of(workload.uid)
                .filter(|revision| revision.created >= written)
        };
        if made().count() < 3 {
            return None;
        }
        let stored = &made().max_by_key(|revision| revision.number)?.template;
        let altered = workload.template.alteration_in(stored);
        Some(WorkloadFinding::new(
            COLLISIONS,
            Summary::Sentence(format!(
                "admission alters each new ReplicaSet, and {count} have collided: {altered}"
            )),
        ))
    }
}
