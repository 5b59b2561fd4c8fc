//! A terminating pod is still there after its deadline.

use crate::model::assess::Policy;
use crate::model::causes::{Detail, Finding, Inquiry, Onset, Patience, Remedy, Rule};
use crate::model::objects::Pod;
use std::borrow::Cow;
use std::time::Duration;

/// Deadlines are whole seconds, and the kubelet needs a moment to report.
const MARGIN: Duration = Duration::from_secs(2);

pub struct Overdue;

impl Rule for Overdue {
    fn patience(&self) -> Patience {
        Patience::HiddenFor(MARGIN)
    }

    fn remedy(&self) -> Remedy {
        Remedy::Elsewhere
    }

    fn in_pod<'a>(&self, pod: &'a Pod, inquiry: &Inquiry<'a>) -> Option<Finding<'a>> {
        let deletion = pod.deletion.as_ref()?;
        let detail = if deletion.finalizers.is_empty() {
            Detail::Unconfirmed(pod.node.clone())
        } else {
            Detail::Finalizers(deletion.finalizers.clone())
        };
        let rollout = inquiry.rollout;
        Some(Finding {
            detail: Cow::Owned(detail),
            onset: Some(Onset {
                since: deletion.deadline,
                allowance: Duration::ZERO,
            }),
            blocking: rollout.policy == Policy::TerminationComplete && !rollout.available,
            ..Finding::about(pod)
        })
    }
}
