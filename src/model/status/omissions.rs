//! What a list of workloads leaves out, so that it never passes for the whole.

use std::fmt::{self, Display, Formatter};

use super::model::Model;
use crate::model::kinds::kind::{Kind, Resource};
use crate::model::objects::scope::Scope;
use crate::model::objects::text::count_of;
use crate::model::objects::workload::Workload;
use crate::model::store::link::{Health, Link};

#[derive(Debug, Default)]
pub struct Omissions {
    pub finished_jobs: usize,
    /// How many of the finished Jobs failed.
    pub failed_jobs: usize,
    /// Terminating pods that are in no row, as after their workload was deleted.
    pub unclaimed_terminating: u32,
    pub unread: Vec<BlindSpot>,
}

/// Why there may be workloads that we do not show.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BlindSpot {
    Forbidden(Resource),
    Unreadable(Resource),
    /// So many objects.
    Undecoded(usize),
}

impl Display for BlindSpot {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Forbidden(resource) => write!(out, "{} (not permitted)", resource.plural()),
            Self::Unreadable(resource) => write!(out, "{} (not readable)", resource.plural()),
            Self::Undecoded(count) => write!(
                out,
                "{} that could not be decoded",
                count_of(*count, "object")
            ),
        }
    }
}

impl Omissions {
    pub fn of(model: &Model, scope: &Scope) -> Self {
        let folded: Vec<&Workload> = model
            .workloads()
            .filter(|workload| scope.folds(workload))
            .collect();
        // A narrower scope leaves other workloads' pods unclaimed on purpose.
        let is_whole =
            scope.targets.is_empty() && scope.selector.is_none() && model.health() == Health::Live;
        let draining = model
            .pods
            .groups()
            .filter(|(_, group)| is_whole && group.counts.terminating > 0);
        let unclaimed = draining.filter(|(uid, _)| model.rollout_of_group(*uid).is_none());
        Self {
            finished_jobs: folded.len(),
            failed_jobs: folded
                .iter()
                .filter(|job| job.status.failure.is_some())
                .count(),
            unclaimed_terminating: unclaimed.map(|(_, group)| group.counts.terminating).sum(),
            unread: BlindSpot::all(model),
        }
    }

    /// `Left out: 2 finished Jobs (1 failed; --finished shows them), daemonsets (not permitted).`
    pub fn sentence(&self, how_to_unfold: &str) -> Option<String> {
        let failed = if self.failed_jobs > 0 {
            format!("{} failed; ", self.failed_jobs)
        } else {
            String::new()
        };
        let jobs = (self.finished_jobs > 0).then(|| {
            format!(
                "{} ({failed}{how_to_unfold})",
                count_of(self.finished_jobs, "finished Job")
            )
        });
        let pods = (self.unclaimed_terminating > 0).then(|| {
            format!(
                "{} with no workload here",
                count_of(self.unclaimed_terminating, "terminating pod")
            )
        });
        let parts: Vec<String> = jobs
            .into_iter()
            .chain(pods)
            .chain(self.unread.iter().map(ToString::to_string))
            .collect();
        (!parts.is_empty()).then(|| format!("Left out: {}.", parts.join(", ")))
    }

    /// For a list with no rows.
    pub fn nothing_found(&self, scope: &Scope) -> String {
        let what = match scope.targets.first() {
            Some(target) => target.to_string(),
            None if self.finished_jobs > 0 => "unfinished workloads".into(),
            None => "workloads".into(),
        };
        format!("No {what}{} in {}.", scope.matching(), scope.place())
    }
}

impl BlindSpot {
    pub fn all(model: &Model) -> Vec<BlindSpot> {
        let mut spots = Vec::new();
        for resource in Kind::ALL.map(Kind::resource) {
            match model.link(resource) {
                _ if resource.is_required() => {}
                Some(Link::Forbidden(_)) => spots.push(BlindSpot::Forbidden(resource)),
                Some(Link::Down { since: None, .. }) => spots.push(BlindSpot::Unreadable(resource)),
                _ => {}
            }
        }
        if model.unreadable_count() > 0 {
            spots.push(BlindSpot::Undecoded(model.unreadable_count()));
        }
        spots
    }
}
