//! What a cause's rule says: its evidence, the situation that sets its timeout, and its remedy.

use std::borrow::Cow;
use std::time::Duration;

use super::cause::Summary;
use super::context::{Reports, RuleContext};
use super::diagnosis::{Detail, Diagnosis};
use super::evidence::Evidence;
use super::remedy::{Remedy, Trouble};
use super::situation::Situation;
use crate::model::{Pod, Text, Time};

/// A rule reads its evidence in whichever of these places it shows.
pub trait Rule {
    /// `None` where no change of ours cures it.
    fn remedy(&self, _trouble: &Trouble, _context: &RuleContext) -> Option<Remedy> {
        None
    }

    /// The Events that it reads. No others are kept.
    fn event_reasons(&self) -> &'static [&'static str] {
        &[]
    }

    /// In a pod's own status.
    fn in_status(&self, _pod: &Evidence) -> Option<Diagnosis> {
        None
    }

    /// Adds to what [`Self::in_status`] found, revises it or dismisses it.
    fn corroborate<'a>(
        &self,
        finding: Finding<'a>,
        _context: &RuleContext<'a>,
    ) -> Option<Finding<'a>> {
        Some(finding)
    }

    /// About a pod that is being deleted, or whose status names no situation.
    fn in_pod<'a>(&self, _pod: &'a Pod, _context: &RuleContext<'a>) -> Option<Finding<'a>> {
        None
    }

    /// In the workload or its revisions.
    fn in_workload<'a>(&self, _context: &RuleContext<'a>) -> Option<WorkloadFinding<'a>> {
        None
    }
}

/// What is wrong with one pod.
pub struct Finding<'a> {
    pub pod: &'a Pod,
    pub situation: Situation,
    pub since: Time,
    pub allowance: Duration,
    pub reason: &'a str,
    pub container: &'a str,
    pub detail: Cow<'a, Detail>,
    pub evidence: &'a str,
    /// Whether the workload cannot finish while it lasts.
    pub holds_up: bool,
}

impl<'a> Finding<'a> {
    pub fn new(pod: &'a Pod, situation: Situation, since: Time) -> Self {
        Self {
            pod,
            situation,
            since,
            allowance: Duration::ZERO,
            reason: "",
            container: "",
            detail: Cow::Owned(Detail::None),
            evidence: "",
            holds_up: true,
        }
    }

    pub fn diagnosed(pod: &'a Pod, situation: Situation, diagnosis: &'a Diagnosis) -> Self {
        Self {
            allowance: diagnosis.allowance,
            reason: &diagnosis.reason,
            container: &diagnosis.container,
            detail: Cow::Borrowed(&diagnosis.detail),
            evidence: &diagnosis.message,
            ..Self::new(pod, situation, diagnosis.since.unwrap_or(pod.created))
        }
    }

    pub fn reported(pod: &'a Pod, situation: Situation, reports: Reports<'a>) -> Self {
        Self {
            reason: &reports.latest.reason,
            evidence: &reports.latest.message,
            ..Self::new(pod, situation, reports.first_seen)
        }
    }
}

pub struct WorkloadFinding<'a> {
    pub situation: Situation,
    pub summary: Summary,
    /// Where its timeout depends on it.
    pub since: Option<Time>,
    pub evidence: Option<Text>,
    pub pods: Vec<&'a Pod>,
}

impl WorkloadFinding<'_> {
    pub fn new(situation: Situation, summary: Summary) -> Self {
        Self {
            situation,
            summary,
            since: None,
            evidence: None,
            pods: Vec::new(),
        }
    }
}
