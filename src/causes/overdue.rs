//! A terminating pod is still there after its deadline.

use std::borrow::Cow;
use std::time::Duration;

use super::shared::cause_id::CauseId;
use super::shared::context::RuleContext;
use super::shared::diagnosis::Detail;
use super::shared::rule::{Finding, Rule};
use super::shared::situation::{Situation, Timeout};
use crate::model::{Class, Clock, Deletion, Pod, Policy};

pub const OVERDUE: Situation = Situation {
    cause: CauseId::Overdue,
    timeout: Timeout::Seconds(60),
    waiting_for: Some("a pod to end"),
    next_step: "Check the finalizer's controller, or the node's kubelet",
};

pub struct Overdue;

impl Rule for Overdue {
    fn in_pod<'a>(&self, pod: &'a Pod, context: &RuleContext<'a>) -> Option<Finding<'a>> {
        let deletion = pod.deletion.as_ref()?;
        if pod.class() != Class::Terminating || !is_overdue(deletion, context.clock) {
            return None;
        }
        let detail = if deletion.finalizers.is_empty() {
            Detail::Unconfirmed((*pod.node).clone())
        } else {
            Detail::Finalizers(deletion.finalizers.clone())
        };
        let rollout = context.rollout;
        Some(Finding {
            detail: Cow::Owned(detail),
            holds_up: rollout.policy == Policy::TerminationComplete && !rollout.available,
            ..Finding::new(pod, OVERDUE, deletion.deadline)
        })
    }
}

/// Deadlines are whole seconds, and the kubelet needs a moment to report.
pub fn is_overdue(deletion: &Deletion, clock: &Clock) -> bool {
    clock.is_past(deletion.deadline + Duration::from_secs(2))
}
