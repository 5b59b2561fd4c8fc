//! What the keys that change the cluster do: each opens a dialog, and only its
//! Enter starts an operation.

use crossterm::event::KeyEvent;

use super::several;
use crate::actions::policy::pacer_rule;
use crate::actions::shared::form::{Loadable, Selection, Takes};
use crate::actions::{self, WriteKey};
use crate::causes::Remedy;
use crate::model::{Pod, Text, Uid};
use crate::plan::PacerOrder;
use crate::runner::Operation;
use crate::ui::app::{App, Keyboard};
use crate::ui::availability::in_the_way;
use crate::ui::dialog::{Dialog, Entered, Reaction};
use crate::ui::fix;
use crate::ui::panels::PanelKind;
use crate::ui::pods::PodList;

const DISPLACED: &str =
    "What you had selected has just gone. Check the selection, and press again.";

/// A change under way comes before the pacer.
pub fn stop(app: &mut App) {
    let paced = app
        .selected()
        .filter(|it| app.session.runner.pacer.of(it.workload.uid).is_some());
    match paced.map(|subject| (subject.workload.uid, pacer_rule::without_the_pacer(subject))) {
        Some((workload, outlook)) if !app.is_busy() => {
            app.session.runner.pacer.stop(workload);
            app.say(outlook.unwrap_or("The rollout is no longer paced.".into()));
        }
        _ => steer(app, |_| true, Operation::stop),
    }
}

/// Acts on the latest change under way, on this workload if it has one.
pub fn steer(app: &mut App, applies: fn(&Operation) -> bool, act: fn(&mut Operation)) {
    let workload = app.selected().map(|subject| subject.workload.uid);
    let running = app.session.runner.running_mut();
    match running.max_by_key(|operation| Some(operation.plan.workload) == workload) {
        Some(operation) if applies(operation) => act(operation),
        _ => app.complain("No change of yours is waiting."),
    }
}

pub fn open_dialog(app: &mut App, key: WriteKey) {
    if let (WriteKey::Replace, Some(node)) = (key, app.node_in_view()) {
        return open_form(app, key, Vec::new(), Some(node.clone()));
    }
    if several::open_for_several(app, key) {
        return;
    }
    let takes_pods = match actions::of(key).takes {
        Takes::Workload => false,
        Takes::Pods => true,
        Takes::Either => app.pods.is_some(),
    };
    let pods = app.pods.as_ref().map(PodList::chosen).unwrap_or_default();
    if app.selected().is_none() || !takes_pods {
        open_form(app, key, Vec::new(), None);
    } else if was_just_displaced(app, true) {
        app.complain(DISPLACED);
    } else if app.pods.is_none() {
        app.open_pods();
        app.close_panel();
        app.say("Choose the pods first: move to one, or mark several with space.");
    } else if pods.is_empty() {
        app.complain("No pod is selected.");
    } else {
        open_form(app, key, pods, None);
    }
}

pub fn open_form(app: &mut App, key: WriteKey, pods: Vec<Uid>, node: Option<Text>) {
    let Some(subject) = app.selected() else {
        return app.complain("No workload is selected.");
    };
    if was_just_displaced(app, false) {
        return app.complain(DISPLACED);
    }
    let selection = Selection {
        subject,
        pods,
        revision: revision_in_view(app),
        node,
        paced: app
            .session
            .runner
            .pacer
            .of(subject.workload.uid)
            .map(|paced| PacerOrder::Start {
                helm_finished: paced.helm_finished,
            }),
        remedy: fix::remedy(app).map(|(_, remedy)| remedy),
    };
    match (actions::of(key).open)(&selection) {
        Ok(form) => app.show_dialog(Dialog::new(form, subject)),
        Err(why) => app.complain(why),
    }
}

/// If so, the key was meant for something else than is selected now.
fn was_just_displaced(app: &App, takes_pods: bool) -> bool {
    let now = app.session.now;
    match &app.pods {
        Some(pods) => takes_pods && pods.marked.is_empty() && pods.cursor.was_just_displaced(now),
        None => app.opened().is_none() && app.workloads.cursor.was_just_displaced(now),
    }
}

/// The older revision that is selected in the history.
fn revision_in_view(app: &App) -> Option<i64> {
    let PanelKind::History(Loadable::Loaded(browser)) = &app.panel.as_ref()?.kind else {
        return None;
    };
    match browser.selected {
        0 => None,
        older => Some(browser.history.revisions.get(older)?.number),
    }
}

pub fn press_in_dialog(app: &mut App, key: KeyEvent) {
    let Keyboard::Dialog(dialog) = &mut app.keyboard else {
        return;
    };
    app.notice = None;
    match dialog.press(key) {
        Reaction::Stay => {}
        Reaction::Close => app.close_dialog(),
        Reaction::CopyCommand => {
            let commands = dialog.plans().flat_map(|plan| &plan.commands);
            let lines: Vec<String> = commands.map(ToString::to_string).collect();
            if !lines.is_empty() {
                app.copy(lines.join("\n"));
            }
        }
        Reaction::Apply => apply(app).unwrap_or_else(|why| app.complain(why)),
    }
}

fn apply(app: &mut App) -> Result<(), &'static str> {
    if let Some(why) = in_the_way(app) {
        return Err(why);
    }
    let Keyboard::Dialog(dialog) = &mut app.keyboard else {
        return Ok(());
    };
    let (session, was_a_batch) = (&mut app.session, dialog.form.is_a_batch());
    if app.pastes.is_flooded(session.now) {
        return Err("Nothing was sent: that looked like pasted text.");
    }
    session.model.settle(session.now);
    match dialog.enter(session.world())? {
        Entered::NeedsMore => return Ok(()),
        Entered::NothingToChange => app.say("Nothing to change."),
        Entered::Approved(approved) => session.runner.start(approved, &dialog.reverts, session.now),
    }
    app.close_dialog();
    app.pods.iter_mut().for_each(|pods| pods.marked.clear());
    if was_a_batch {
        app.workloads.marked.clear();
    }
    Ok(())
}

pub fn open_fix(app: &mut App) {
    let Some(key) = fix::fixing_key(app) else {
        return;
    };
    let (pods, node) = match (fix::remedy(app), app.selected()) {
        (Some((_, Remedy::LeaveNode(node))), _) => (Vec::new(), Some(node)),
        (Some((cause, _)), Some(subject)) => {
            let is_named = |pod: &&Pod| cause.pods.iter().any(|name| name == &*pod.name);
            let named: Vec<Uid> = subject
                .active_pods()
                .filter(is_named)
                .map(|pod| pod.uid)
                .collect();
            (named, None)
        }
        _ => (Vec::new(), None),
    };
    open_form(app, key, pods, app.node_in_view().cloned().or(node));
}
