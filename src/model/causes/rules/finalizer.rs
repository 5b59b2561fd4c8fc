//! A deleted pod has ended, and a finalizer keeps it and its name.

use std::borrow::Cow;

use crate::model::causes::diagnosis::Detail;
use crate::model::causes::rule::{Finding, Inquiry, Rule};
use crate::model::causes::situation::Situation;
use crate::model::objects::pod::{Class, Pod};

pub struct Finalizer;

impl Rule for Finalizer {
    fn in_pod<'a>(&self, pod: &'a Pod, inquiry: &Inquiry<'a>) -> Option<Finding<'a>> {
        let deletion = pod
            .deletion
            .as_ref()
            .filter(|deletion| !deletion.finalizers.is_empty())?;
        if pod.class() != Class::Finished || !deletion.is_overdue(inquiry.clock) {
            return None;
        }
        Some(Finding {
            detail: Cow::Owned(Detail::Finalizers(deletion.finalizers.clone())),
            // Other kinds give the next pod another name.
            holds_up: inquiry.workload.ordinals().is_some() && !inquiry.rollout.available,
            ..Finding::new(pod, Situation::HeldByFinalizer, deletion.deadline)
        })
    }
}
