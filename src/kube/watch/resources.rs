//! Which resources each command watches.
//!
//! Three things are watched only once they matter, and `feed.rs` opens those: Normal Events for a
//! pod that waits for a node or a volume, LimitRanges under a quota, and RuntimeClasses after them.

use std::collections::BTreeSet;

use crate::model::{Kind, Resource, Scope};

/// The command that watches.
#[derive(Clone, Copy)]
pub enum Watcher {
    Dashboard,
    ReadOnlyDashboard,
    Status,
    Report,
    History,
    Wait,
    Pace,
    Write,
    Check,
}

impl Watcher {
    /// What it watches beside the [`required`] resources. It goes on if these cannot be read.
    pub fn optional(self, is_recorded: bool) -> &'static [Resource] {
        use Resource::{Autoscalers, DisruptionBudgets, Events, Quotas, Services};
        match self {
            Self::Dashboard | Self::ReadOnlyDashboard => {
                &[Services, Autoscalers, Events, Quotas, DisruptionBudgets]
            }
            Self::Status => &[
                Services,
                Autoscalers,
                Events,
                Quotas,
                DisruptionBudgets,
                Resource::Nodes,
            ],
            Self::Report => &[Services, Autoscalers, Events, Quotas],
            // A recording must be able to answer as `status` would have.
            Self::Wait | Self::Pace if is_recorded => Self::Dashboard.optional(is_recorded),
            Self::Wait => &[Services, Events, Quotas],
            Self::Pace => &[Events, Quotas],
            Self::Write => &[Services, Autoscalers, DisruptionBudgets, Quotas],
            Self::Check => &[
                Services,
                Autoscalers,
                Quotas,
                Resource::LimitRanges,
                Resource::Nodes,
            ],
            // A revision that misses its Service is no way back.
            Self::History => &[Services],
        }
    }

    /// If so, it goes on to the nodes once it has its pods.
    pub fn has_a_screen(self) -> bool {
        matches!(self, Self::Dashboard | Self::ReadOnlyDashboard)
    }
}

/// What every command watches.
pub struct Required {
    pub workloads: BTreeSet<Resource>,
    /// Their pods, and whatever holds their revisions.
    pub dependents: Vec<Resource>,
}

pub fn required(scope: &Scope) -> Required {
    let kinds = || {
        Kind::ALL
            .into_iter()
            .filter(|kind| scope.includes_kind(*kind))
    };
    let workloads: BTreeSet<Resource> = kinds()
        .filter(|kind| !kind.holds_revisions())
        .map(Kind::resource)
        .collect();
    let dependents: BTreeSet<Resource> = kinds()
        .map(Kind::revision_resource)
        .chain([Resource::Pods])
        .collect();
    Required {
        dependents: dependents.difference(&workloads).copied().collect(),
        workloads,
    }
}
