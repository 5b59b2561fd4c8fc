//! Which of the changes that we have noted still stand.

use std::time::Duration;

use super::ownership::Ownership;
use crate::model::objects::position::Position;
use crate::model::objects::reading::{ObjectName, Reading};
use crate::model::objects::unreverted_change::{Noted, UnrevertedChange};
use crate::model::objects::workload::Workload;
use crate::model::store::Store;

/// The note of a cordon follows it at once, by a clock that we only estimate.
const SAME_WRITE: Duration = Duration::from_secs(2);

impl Store {
    /// With that of its autoscaler.
    pub fn notes<'a>(&'a self, workload: &'a Workload) -> impl Iterator<Item = &'a Noted> {
        let autoscaler = self.autoscaler_of(workload);
        let bounds = autoscaler.and_then(|autoscaler| autoscaler.note.as_ref());
        workload.notes.iter().chain(bounds)
    }

    /// What cannot be checked is taken to stand.
    pub fn unreverted_changes<'a>(
        &'a self,
        workload: &'a Workload,
    ) -> impl Iterator<Item = &'a UnrevertedChange> {
        let noted = self.notes(workload).filter(|noted| noted.stands);
        let changes = noted.map(|noted| &noted.change);
        changes.filter(|change| self.stands_elsewhere(workload, change) != Some(false))
    }

    /// To follow a change in words.
    pub fn doubt_about(&self, workload: &Workload, change: &UnrevertedChange) -> &'static str {
        match self.stands_elsewhere(workload, change) {
            Some(_) => "",
            None => " (not checked)",
        }
    }

    /// For a change to a node or an Application. `None` if that has not been read.
    fn stands_elsewhere(&self, workload: &Workload, change: &UnrevertedChange) -> Option<bool> {
        match &change.to {
            Position::Suspended(_) => match Ownership::of(workload, self) {
                Some(ownership) => ownership.is_suspended(),
                None => Some(false),
            },
            Position::Cordon { node, .. } => match self.reading(&ObjectName::node(node))? {
                Reading::Node(node) => {
                    let latest = change.at.map(|at| at + SAME_WRITE);
                    let is_anothers = node
                        .cordoned_by
                        .as_ref()
                        .is_some_and(|by| by.at > latest || by.name.starts_with("kubectl"));
                    Some(node.is_cordoned && !is_anothers)
                }
                Reading::Missing => Some(false),
                _ => None,
            },
            _ => Some(true),
        }
    }
}
