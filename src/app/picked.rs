//! The cursors of the panels that list releases and changes that stand.

use super::keymap::Movement;
use super::panel::{PanelKind, ReleaseKey, Revertible};
use super::state::App;
use crate::model::{Release, StandingChange, Time, Workload, releases};

/// So many releases are listed.
const RELEASE_LIMIT: usize = 50;

pub fn key_of(release: &Release) -> Option<ReleaseKey> {
    let (workload, onset) = release.rollouts.first()?;
    Some((workload.uid, onset.number))
}

impl App {
    /// Newest first.
    pub fn releases(&self) -> Vec<Release<'_>> {
        let mut releases = releases(&self.session.model, Time::default(), self.session.now);
        releases.truncate(RELEASE_LIMIT);
        releases
    }

    pub fn standing_changes(&self) -> impl Iterator<Item = (&Workload, &StandingChange)> {
        let model = &self.session.model;
        model.rollouts().flat_map(move |(workload, _)| {
            model
                .standing_changes(workload)
                .map(move |change| (workload, change))
        })
    }

    pub fn revertibles(&self) -> Vec<Revertible> {
        let mine = self
            .session
            .runner
            .last_inverses()
            .ok()
            .map(|_| Revertible::MyLast);
        let standing = self.standing_changes();
        let standing =
            standing.map(|(workload, change)| Revertible::Standing(workload.uid, change.to.dial()));
        mine.into_iter().chain(standing).collect()
    }

    /// The picked release, and those since, newest first.
    pub(super) fn releases_in_view(&self) -> Option<Vec<Release<'_>>> {
        let PanelKind::Releases(picked) = self.panel.as_ref()?.kind else {
            return None;
        };
        let mut releases = self.releases();
        let place = releases
            .iter()
            .position(|release| key_of(release) == picked);
        releases.truncate(place.map_or(0, |place| place + 1));
        Some(releases)
    }

    /// Returns whether the panel in front has such a cursor.
    pub(super) fn move_pick(&mut self, movement: Movement) -> bool {
        let kind = match self.panel.as_ref().map(|panel| &panel.kind) {
            Some(PanelKind::Releases(picked)) => {
                let keys: Vec<_> = self.releases().iter().filter_map(key_of).collect();
                PanelKind::Releases(moved(&keys, *picked, movement))
            }
            // Paging scrolls on to the journal.
            Some(PanelKind::Changes(picked))
                if !movement.is_by_page() && self.revertibles().len() > 1 =>
            {
                PanelKind::Changes(moved(&self.revertibles(), *picked, movement))
            }
            _ => return false,
        };
        if let Some(panel) = &mut self.panel {
            panel.kind = kind;
            panel.follow_the_cursor();
        }
        true
    }
}

fn moved<Key: Copy + PartialEq>(
    keys: &[Key],
    picked: Option<Key>,
    movement: Movement,
) -> Option<Key> {
    const PAGE: usize = 5;
    let place = keys.iter().position(|key| Some(*key) == picked);
    let place = place.map_or(0, |place| movement.from(place, PAGE));
    keys.get(place).or(keys.last()).copied()
}
