//! A deleted pod has ended, and a finalizer keeps it and its name.

use std::borrow::Cow;

use super::overdue;
use super::shared::cause_id::CauseId;
use super::shared::context::RuleContext;
use super::shared::diagnosis::Detail;
use super::shared::rule::{Finding, Rule};
use super::shared::situation::{Situation, Timeout};
use crate::model::{Class, Pod};

pub const HELD_BY_FINALIZER: Situation = Situation {
    cause: CauseId::Finalizer,
    timeout: Timeout::Seconds(30),
    waiting_for: Some("a finalizer"),
    next_step: "Check the finalizer's controller, or remove the finalizer from the pod",
};

pub struct Finalizer;

impl Rule for Finalizer {
    fn in_pod<'a>(&self, pod: &'a Pod, context: &RuleContext<'a>) -> Option<Finding<'a>> {
        let deletion = pod
            .deletion
            .as_ref()
            .filter(|deletion| !deletion.finalizers.is_empty())?;
        if pod.class() != Class::Finished || !overdue::is_overdue(deletion, context.clock) {
            return None;
        }
        Some(Finding {
            detail: Cow::Owned(Detail::Finalizers(deletion.finalizers.clone())),
            // Other kinds give the next pod another name.
            holds_up: context.workload.ordinals().is_some() && !context.rollout.available,
            ..Finding::new(pod, HELD_BY_FINALIZER, deletion.deadline)
        })
    }
}
