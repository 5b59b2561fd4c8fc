//! The dialogs that are not about the selected workload: for marks, a release, or a revert.

use std::collections::BTreeSet;

use super::dialog::Dialog;
use super::panel::{PanelKind, Revertible};
use super::state::App;
use crate::actions::revert::Revert;
use crate::actions::shared::form::Fixed;
use crate::actions::undo::dialog;
use crate::actions::{WriteKey, several};
use crate::model::{Dial, Release, Uid};
use crate::plan::change::Intent;
use crate::plan::subject::Subject;
use crate::runner::OperationId;

impl App {
    pub fn acts_on_marks(&self) -> bool {
        !self.workloads.marked.is_empty() && self.opened().is_none()
    }

    /// Returns whether the key was for several.
    pub(super) fn open_for_several(&mut self, key: WriteKey) -> bool {
        let opened = match self.releases_in_view() {
            Some(releases) if key == WriteKey::Undo => {
                let subjects =
                    self.subjects(&releases.iter().flat_map(Release::workloads).collect());
                let picked = releases.last().and_then(|release| release.rollouts.first());
                let first = picked
                    .and_then(|(workload, _)| self.session.world().subject(workload.uid).ok());
                let form = dialog::undo_release(&releases, &subjects);
                first
                    .map(|first| Dialog::new(form, first))
                    .ok_or("No release is chosen.")
            }
            Some(_) => Err("Here u undoes a release. For other changes, mark it with space."),
            None if self.acts_on_marks() => {
                let subjects = self.subjects(&self.workloads.marked);
                let form = several::open(key, &subjects).zip(subjects.first());
                form.map(|(form, first)| Dialog::new(form, *first))
                    .ok_or("That takes one workload. Press esc to clear the marks.")
            }
            None => return false,
        };
        match opened {
            Ok(dialog) => self.show(dialog),
            Err(why) => self.complain(why),
        }
        true
    }

    /// By namespace and name.
    fn subjects(&self, workloads: &BTreeSet<Uid>) -> Vec<Subject<'_>> {
        let chosen = self
            .session
            .model
            .rollouts()
            .filter(|(workload, _)| workloads.contains(&workload.uid));
        chosen
            .map(|(workload, rollout)| self.session.world().about(workload, rollout))
            .collect()
    }

    /// The one that is picked, or else the last of this run, or else what stands on the selected.
    pub(super) fn open_revert(&mut self) {
        if let Some(PanelKind::Changes(Some(Revertible::Standing(workload, dial)))) =
            self.panel_kind()
        {
            let intents = self.reverts_of(*workload, Some(*dial));
            return self.show_revert("Revert", intents, Vec::new());
        }
        match self.session.runner.last_inverses() {
            Ok(inverses) => {
                let (operations, intents) = inverses.into_iter().unzip();
                self.show_revert("Revert my last change", intents, operations);
            }
            Err("You have no change to revert.") => {
                let selected = self.selected().map(|subject| subject.workload.uid);
                let intents = self.reverts_of(selected.unwrap_or_default(), None);
                self.show_revert("Revert", intents, Vec::new());
            }
            Err(why) => self.complain(why),
        }
    }

    fn reverts_of(&self, uid: Uid, dial: Option<Dial>) -> Vec<Intent> {
        let standing = self.standing_changes().filter(|(workload, change)| {
            workload.uid == uid && dial.is_none_or(|dial| dial == change.to.dial())
        });
        standing
            .map(|(_, change)| Intent::new(uid, Revert::of(change)))
            .collect()
    }

    fn show_revert(
        &mut self,
        title: &'static str,
        intents: Vec<Intent>,
        reverts: Vec<OperationId>,
    ) {
        if intents.is_empty() {
            return self.complain("You have no change to revert.");
        }
        let subject = |intent: &Intent| self.session.world().subject(intent.workload).ok();
        let Some(first) = intents.iter().find_map(subject) else {
            return self.complain("Your last change is to a workload not in view.");
        };

        let mut dialog = Dialog::new(Box::new(Fixed { title, intents }), first);
        dialog.reverts = reverts;
        self.show(dialog);
    }
}
