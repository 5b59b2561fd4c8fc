//! Rollouts that began together.

use std::time::Duration;

use super::model::Model;
use super::rollout_start::RolloutStart;
use super::rollout_starts::RolloutStarts;
use crate::model::objects::time::{Time, age};
use crate::model::objects::uid::Uid;
use crate::model::objects::workload::Workload;

/// A pipeline applies one manifest after another.
const TOGETHER: Duration = Duration::from_secs(60);

pub struct Release<'a> {
    /// Oldest first. One whose time is unknown stands alone.
    pub rollouts: Vec<(&'a Workload, RolloutStart<'a>)>,
}

impl Release<'_> {
    pub fn began(&self) -> Option<Time> {
        self.rollouts.first()?.1.at
    }

    pub fn workloads(&self) -> Vec<Uid> {
        self.rollouts
            .iter()
            .map(|(workload, _)| workload.uid)
            .collect()
    }

    /// A workload's second rollout is another release.
    fn goes_on_with(&self, workload: &Workload, start: &RolloutStart) -> bool {
        let last = self.rollouts.last().and_then(|(_, last)| last.at);
        let is_soon = last
            .zip(start.at)
            .is_some_and(|(last, at)| at.since(last) <= TOGETHER);
        is_soon
            && self
                .rollouts
                .iter()
                .all(|(known, _)| known.uid != workload.uid)
    }

    fn is_a_rollback(&self) -> bool {
        self.rollouts.iter().all(|(_, start)| start.is_rollback)
    }

    pub fn title(&self, now: Time) -> String {
        let when =
            |began: Time| format!("{}, {} ago", began.day_and_time(now), age(now.since(began)));
        self.title_at(self.began().map(when))
    }

    pub fn title_at(&self, when: Option<String>) -> String {
        let when = when.unwrap_or("Time unknown".into());
        match self.rollouts.len() {
            1 => when,
            workloads if self.is_a_rollback() => {
                format!("{when}: a rollback of {workloads} workloads")
            }
            workloads => format!("{when}: a release of {workloads} workloads"),
        }
    }
}

/// Those that may have begun since `since`, newest first.
pub fn releases(model: &Model, since: Time, now: Time) -> Vec<Release<'_>> {
    let mut rollouts = Vec::new();
    for (workload, _) in model.rollouts() {
        let rollout_starts = RolloutStarts::of(workload, model, now);
        rollouts.extend(rollout_starts.since(since).map(|start| (workload, *start)));
    }
    // One that is undated follows those of its earliest second, unless it must be of that second.
    rollouts
        .sort_by_key(|(_, start)| (start.earliest, start.latest > start.earliest, start.number));
    let mut releases: Vec<Release> = Vec::new();
    for (workload, start) in rollouts {
        // To undo a release must not undo the rollback of an earlier one.
        let dated = releases
            .iter_mut()
            .rfind(|it| it.began().is_some() && it.is_a_rollback() == start.is_rollback);
        match dated {
            Some(release) if release.goes_on_with(workload, &start) => {
                release.rollouts.push((workload, start))
            }
            _ => releases.push(Release {
                rollouts: vec![(workload, start)],
            }),
        }
    }
    releases.reverse();
    releases
}
