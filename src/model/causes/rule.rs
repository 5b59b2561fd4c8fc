//! What a cause's rule says: its evidence, the situation that sets its patience, and its remedy.

use std::borrow::Cow;
use std::time::Duration;

use super::cause::Gist;
use super::diagnosis::{Detail, Diagnosis};
use super::evidence::Evidence;
use super::remedy::{Remedy, Trouble};
use super::situation::Situation;
use crate::model::assess::clock::Clock;
use crate::model::assess::rollout::Rollout;
use crate::model::objects::neighbours::ClusterEvent;
use crate::model::objects::pod::Pod;
use crate::model::objects::text::Text;
use crate::model::objects::time::Time;
use crate::model::objects::uid::Uid;
use crate::model::objects::workload::Workload;
use crate::model::store::objects::Store;

/// A rule reads its evidence in whichever of these places it shows.
pub trait Rule {
    /// `None` where no change of ours cures it.
    fn remedy(&self, _trouble: &Trouble, _inquiry: &Inquiry) -> Option<Remedy> {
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
    fn corroborate<'a>(&self, finding: Finding<'a>, _inquiry: &Inquiry<'a>) -> Option<Finding<'a>> {
        Some(finding)
    }

    /// About a pod that is being deleted, or whose status names no situation.
    fn in_pod<'a>(&self, _pod: &'a Pod, _inquiry: &Inquiry<'a>) -> Option<Finding<'a>> {
        None
    }

    /// In the workload or its revisions.
    fn in_workload<'a>(&self, _inquiry: &Inquiry<'a>) -> Option<WorkloadFinding<'a>> {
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
    pub gist: Gist,
    /// Where its patience depends on it.
    pub since: Option<Time>,
    pub evidence: Option<Text>,
    pub pods: Vec<&'a Pod>,
}

impl WorkloadFinding<'_> {
    pub fn new(situation: Situation, gist: Gist) -> Self {
        Self {
            situation,
            gist,
            since: None,
            evidence: None,
            pods: Vec::new(),
        }
    }
}

/// Several Events as one. A failure whose message holds an id makes a new Event each time.
#[derive(Clone, Copy)]
pub struct Reports<'a> {
    pub latest: &'a ClusterEvent,
    pub first_seen: Time,
    pub count: u32,
}

impl<'a> Reports<'a> {
    pub fn sum(events: impl Iterator<Item = &'a ClusterEvent>) -> Option<Self> {
        let each = events.map(|latest| Self {
            latest,
            first_seen: latest.first_seen,
            count: latest.count,
        });
        each.reduce(|sum, next| Self {
            latest: std::cmp::max_by_key(sum.latest, next.latest, |event| event.last_seen),
            first_seen: sum.first_seen.min(next.first_seen),
            count: sum.count.saturating_add(next.count),
        })
    }
}

/// Everything that a rule may look at.
pub struct Inquiry<'a> {
    pub workload: &'a Workload,
    pub rollout: &'a Rollout,
    pub store: &'a Store,
    pub clock: &'a Clock,
    /// From creation to ready, among its ready pods.
    pub typical_start: Option<Duration>,
}

impl<'a> Inquiry<'a> {
    pub fn events(
        &self,
        about: Uid,
        reasons: &'static [&str],
    ) -> impl Iterator<Item = &'a ClusterEvent> + use<'a> {
        let events = self.store.events_about(about);
        events.filter(move |event| reasons.contains(&event.reason.as_str()))
    }

    pub fn reports(&self, about: Uid, reasons: &'static [&str]) -> Option<Reports<'a>> {
        Reports::sum(self.events(about, reasons))
    }

    /// Whether pods of its own are still within their grace period, and so about to make room.
    pub fn has_pods_leaving(&self) -> bool {
        self.rollout
            .last_due
            .is_some_and(|due| !self.clock.is_past(due + ROOM_MARGIN))
    }
}

/// From a pod's deadline until its room has been noticed.
const ROOM_MARGIN: Duration = Duration::from_secs(10);
