//! What a cause's rule says: its evidence, its patience and its remedy.

use super::cause::{Gist, Remedy};
use super::diagnosis::{Course, Detail, Diagnosis};
use super::evidence::Evidence;
use crate::model::assess::{Clock, Rollout};
use crate::model::objects::{ClusterEvent, Pod, Text, Time, Uid, Workload};
use crate::model::store::Store;
use std::borrow::Cow;
use std::time::Duration;

/// A rule reads its evidence in whichever of these places it shows.
pub trait Rule {
    fn patience(&self) -> Patience;

    /// It is offered only where it can be had.
    fn remedy(&self) -> Remedy;

    /// The Warning Events that it reads. No others are kept.
    fn event_reasons(&self) -> &'static [&'static str] {
        &[]
    }

    /// In a pod's own status.
    fn in_status(&self, _pod: &Evidence) -> Option<Diagnosis> {
        None
    }

    /// Adds to what [`Self::in_status`] found, or dismisses it.
    fn corroborate<'a>(&self, finding: Finding<'a>, _inquiry: &Inquiry<'a>) -> Option<Finding<'a>> {
        Some(finding)
    }

    /// About a pod that is terminating, or whose status names no cause.
    fn in_pod<'a>(&self, _pod: &'a Pod, _inquiry: &Inquiry<'a>) -> Option<Finding<'a>> {
        None
    }

    /// In the workload or its revisions: the gist, and the words behind it.
    fn in_workload(&self, _inquiry: &Inquiry) -> Option<(Gist, Option<Text>)> {
        None
    }
}

/// How long a finding with an onset gets before it blocks. A start is as long
/// as the workload's own pods suggest, or as its probes allow.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Patience {
    None,
    ShownDuringAStart,
    HiddenDuringAStart,
    HiddenFor(Duration),
}

/// What is wrong with one pod.
pub struct Finding<'a> {
    pub pod: &'a Pod,
    pub reason: &'a str,
    pub container: &'a str,
    pub detail: Cow<'a, Detail>,
    pub evidence: &'a str,
    pub onset: Option<Onset>,
    pub blocking: bool,
}

#[derive(Clone, Copy)]
pub struct Onset {
    pub since: Time,
    pub allowance: Duration,
}

impl<'a> Finding<'a> {
    pub fn about(pod: &'a Pod) -> Self {
        Self {
            pod,
            reason: "",
            container: "",
            detail: Cow::Owned(Detail::None),
            evidence: "",
            onset: None,
            blocking: true,
        }
    }

    pub fn diagnosed(pod: &'a Pod, diagnosis: &'a Diagnosis) -> Self {
        let onset = match diagnosis.course {
            Course::Failing | Course::Held => None,
            Course::Starting { since, allowance } => Some(Onset {
                since: since.unwrap_or(pod.created),
                allowance,
            }),
        };
        Self {
            pod,
            reason: &diagnosis.reason,
            container: &diagnosis.container,
            detail: Cow::Borrowed(&diagnosis.detail),
            evidence: &diagnosis.message,
            onset,
            blocking: true,
        }
    }
}

/// Everything that a rule may look at.
pub struct Inquiry<'a> {
    pub workload: &'a Workload,
    pub rollout: &'a Rollout,
    pub store: &'a Store,
    pub clock: &'a Clock,
}

impl<'a> Inquiry<'a> {
    pub fn latest_warning(&self, about: Uid, reasons: &[&str]) -> Option<&'a ClusterEvent> {
        let warnings = self.store.warnings_about(about);
        let warnings = warnings.filter(|warning| reasons.contains(&warning.reason.as_str()));
        warnings.max_by_key(|warning| warning.last_seen)
    }
}
