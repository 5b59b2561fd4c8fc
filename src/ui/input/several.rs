//! The dialogs that are not about the selected workload: for marks, a release, or a revert.

use std::collections::BTreeSet;

use crate::actions::revert::Revert;
use crate::actions::shared::form::Fixed;
use crate::actions::undo::dialog;
use crate::actions::{WriteKey, several};
use crate::model::{ChangedField, Release, Uid};
use crate::plan::change::Intent;
use crate::plan::subject::Subject;
use crate::runner::OperationId;
use crate::ui::app::App;
use crate::ui::dialog::Dialog;
use crate::ui::panels::PanelKind;
use crate::ui::panels::changes::{Revertible, unreverted_changes};

/// Returns whether the key was for several.
pub fn open_for_several(app: &mut App, key: WriteKey) -> bool {
    let opened = match app.releases_in_view() {
        Some(releases) if key == WriteKey::Undo => {
            let subjects = subjects(app, &releases.iter().flat_map(Release::workloads).collect());
            let picked = releases.last().and_then(|release| release.rollouts.first());
            let first =
                picked.and_then(|(workload, _)| app.session.world().subject(workload.uid).ok());
            let form = dialog::undo_release(&releases, &subjects);
            first
                .map(|first| Dialog::new(form, first))
                .ok_or("No release is chosen.")
        }
        Some(_) => Err(
            "Here only u works on a release. For other changes, press space to mark its workloads.",
        ),
        None if app.acts_on_marks() => {
            let subjects = subjects(app, &app.workloads.marked);
            let form = several::open(key, &subjects).zip(subjects.first());
            form.map(|(form, first)| Dialog::new(form, *first))
                .ok_or("That key works on one workload at a time. Press esc to clear the marks.")
        }
        None => return false,
    };
    match opened {
        Ok(dialog) => app.show_dialog(dialog),
        Err(why) => app.complain(why),
    }
    true
}

/// By namespace and name.
fn subjects<'a>(app: &'a App, workloads: &BTreeSet<Uid>) -> Vec<Subject<'a>> {
    let chosen = app
        .session
        .model
        .rollouts()
        .filter(|(workload, _)| workloads.contains(&workload.uid));
    chosen
        .map(|(workload, rollout)| app.session.world().about(workload, rollout))
        .collect()
}

/// The one that is picked, or else the last of this run, or else what stands on the selected.
pub fn open_revert(app: &mut App) {
    if let Some(PanelKind::Changes(Some(Revertible::Unreverted(workload, field)))) =
        app.panel_kind()
    {
        let intents = reverts_of(app, *workload, Some(field));
        return show_revert(app, "Revert", intents, Vec::new());
    }
    match app.session.runner.last_inverses() {
        Ok(inverses) => {
            let (operations, intents) = inverses.into_iter().unzip();
            show_revert(app, "Revert my last change", intents, operations);
        }
        Err("You have no change to revert.") => {
            let selected = app.selected().map(|subject| subject.workload.uid);
            let intents = reverts_of(app, selected.unwrap_or_default(), None);
            show_revert(app, "Revert", intents, Vec::new());
        }
        Err(why) => app.complain(why),
    }
}

fn reverts_of(app: &App, uid: Uid, field: Option<&ChangedField>) -> Vec<Intent> {
    let Ok(subject) = app.session.world().subject(uid) else {
        return Vec::new();
    };
    let unreverted = unreverted_changes(&app.session).filter(|(workload, change)| {
        workload.uid == uid && field.is_none_or(|field| *field == change.to.field())
    });
    unreverted
        .map(|(_, change)| Revert::of(change, subject))
        .collect()
}

fn show_revert(
    app: &mut App,
    title: &'static str,
    intents: Vec<Intent>,
    reverts: Vec<OperationId>,
) {
    if intents.is_empty() {
        return app.complain("You have no change to revert.");
    }
    let subject = |intent: &Intent| app.session.world().subject(intent.workload).ok();
    let Some(first) = intents.iter().find_map(subject) else {
        return app.complain("Your last change is to a workload not in view.");
    };

    let mut dialog = Dialog::new(Box::new(Fixed { title, intents }), first);
    dialog.reverts = reverts;
    app.show_dialog(dialog);
}
