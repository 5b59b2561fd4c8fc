//! A terminating pod is still there after its deadline.

use std::borrow::Cow;
use std::time::Duration;

use crate::model::assess::clock::Clock;
use crate::model::assess::policy::Policy;
use crate::model::causes::diagnosis::Detail;
use crate::model::causes::rule::{Finding, Inquiry, Rule};
use crate::model::causes::situation::Situation;
use crate::model::objects::pod::{Class, Deletion, Pod};

pub struct Overdue;

impl Rule for Overdue {
    fn in_pod<'a>(&self, pod: &'a Pod, inquiry: &Inquiry<'a>) -> Option<Finding<'a>> {
        let deletion = pod.deletion.as_ref()?;
        if pod.class() != Class::Terminating || !deletion.is_overdue(inquiry.clock) {
            return None;
        }
        let detail = if deletion.finalizers.is_empty() {
            Detail::Unconfirmed((*pod.node).clone())
        } else {
            Detail::Finalizers(deletion.finalizers.clone())
        };
        let rollout = inquiry.rollout;
        Some(Finding {
            detail: Cow::Owned(detail),
            holds_up: rollout.policy == Policy::TerminationComplete && !rollout.available,
            ..Finding::new(pod, Situation::Overdue, deletion.deadline)
        })
    }
}

impl Deletion {
    /// Deadlines are whole seconds, and the kubelet needs a moment to report.
    pub(super) fn is_overdue(&self, clock: &Clock) -> bool {
        clock.is_past(self.deadline + Duration::from_secs(2))
    }
}
