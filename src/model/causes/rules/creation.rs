//! What the rules about refused pods share.

use crate::model::causes::{Gist, Inquiry, Situation, WorkloadFinding};

pub const FAILED_CREATE: &[&str] = &["FailedCreate"];

/// Why the controller cannot create a pod, in the API server's words.
pub struct CreateFailure<'a>(&'a str);

impl<'a> CreateFailure<'a> {
    /// The ReplicaSets come first, since the Deployment's copy is not refreshed
    /// while it is paused.
    pub fn find(inquiry: &Inquiry<'a>) -> Option<Self> {
        let Inquiry {
            workload,
            rollout,
            store,
            ..
        } = *inquiry;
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
            _ => Self::in_events(inquiry),
        }
    }

    /// Kinds that make their own pods have no condition for it.
    fn in_events(inquiry: &Inquiry<'a>) -> Option<Self> {
        let Inquiry {
            workload,
            rollout,
            store,
            ..
        } = *inquiry;
        if rollout.pods.active() >= workload.desired {
            return None;
        }
        let latest = inquiry.reports(workload.uid, FAILED_CREATE)?.latest;
        let is_old_news = store
            .pods_of(rollout)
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
        let signs = ["exceeded quota", "failed quota"];
        signs.iter().any(|sign| self.reason().contains(sign))
    }

    pub fn finding(&self, situation: Situation) -> WorkloadFinding<'a> {
        let finding = WorkloadFinding::new(situation, Gist::Quoted(self.reason().into()));
        WorkloadFinding {
            evidence: Some(self.0.into()),
            ..finding
        }
    }
}
