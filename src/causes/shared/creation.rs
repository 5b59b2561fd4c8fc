//! What the rules about refused pods share.

use super::cause::Summary;
use super::context::RuleContext;
use super::rule::WorkloadFinding;
use super::situation::Situation;
use crate::model::{Headroom, Link, Overrun, Resource, Time};

pub const FAILED_CREATE: &[&str] = &["FailedCreate"];

/// Why the controller cannot create a pod, in the API server's words.
pub struct CreateFailure<'a>(&'a str);

/// How the quotas stand now, which can be long after the refusal.
pub enum Room {
    Full(Headroom),
    Free { since: Time },
}

pub fn is_a_quotas_refusal(reason: &str) -> bool {
    reason.contains("exceeded quota") || reason.contains("failed quota")
}

impl<'a> CreateFailure<'a> {
    /// The ReplicaSets come first, since the Deployment's copy is not refreshed
    /// while it is paused.
    pub fn find(context: &RuleContext<'a>) -> Option<Self> {
        let RuleContext {
            workload,
            rollout,
            store,
            ..
        } = *context;
        for summary in &rollout.revisions {
            if summary.pods.active() < summary.desired
                && let Some(revision) = store.revision(summary.uid)
                && let Some(failure) = &revision.create_failure
            {
                return Some(Self(failure));
            }
        }
        match &workload.status.create_failure {
            Some(failure) if rollout.current().is_none() => Some(Self(failure)),
            _ => Self::in_events(context),
        }
    }

    /// Kinds that make their own pods have no condition for it.
    fn in_events(context: &RuleContext<'a>) -> Option<Self> {
        let RuleContext {
            workload,
            rollout,
            store,
            ..
        } = *context;
        if rollout.pods.active() >= workload.desired {
            return None;
        }
        let latest = context.reports(workload.uid, FAILED_CREATE)?.latest;
        let is_old_news = rollout
            .all_pods(store)
            .any(|pod| pod.created > latest.last_seen);
        (!is_old_news).then_some(Self(&latest.message))
    }

    /// The rest names a pod that never existed, and changes on every attempt.
    fn reason(&self) -> &str {
        self.0
            .split_once("is forbidden: ")
            .map_or(self.0, |(_, reason)| reason)
    }

    pub fn is_quota(&self) -> bool {
        is_a_quotas_refusal(self.reason())
    }

    /// `None` if no quota was exceeded, or quotas cannot be read.
    pub fn room(&self, context: &RuleContext) -> Option<Room> {
        let RuleContext {
            workload, store, ..
        } = *context;
        let overrun = Overrun::in_message(self.0)?;
        if store.link(Resource::Quotas) != Some(&Link::Live) {
            return None;
        }
        let deleted = store.quotas.last_deletion;
        Some(match Headroom::of(workload, Some(&overrun), store) {
            Some(headroom) if headroom.pods < 1 => Room::Full(headroom),
            Some(headroom) => Room::Free {
                since: headroom.updated.max(deleted),
            },
            None => Room::Free { since: deleted },
        })
    }

    pub fn finding(&self, situation: Situation) -> WorkloadFinding<'a> {
        let finding = WorkloadFinding::new(situation, Summary::Quoted(self.reason().into()));
        WorkloadFinding {
            evidence: Some(self.0.into()),
            ..finding
        }
    }
}
