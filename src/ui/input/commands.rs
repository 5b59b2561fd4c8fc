//! What the keys that only look or move do.

use super::{several, writes};
use crate::actions::shared::form::{Fetch, Loadable};
use crate::model::{Release, Workload};
use crate::plan::subject::Subject;
use crate::runner::Operation;
use crate::ui::app::{App, Keyboard};
use crate::ui::keymap::{Command, Movement};
use crate::ui::message::{Effect, Jump};
use crate::ui::panels::changes::revertibles;
use crate::ui::panels::events::EventLog;
use crate::ui::panels::logs::Logs;
use crate::ui::panels::namespaces::NamespacePicker;
use crate::ui::panels::releases::key_of;
use crate::ui::panels::releases::recent_releases;
use crate::ui::panels::{Panel, PanelKind};
use crate::ui::playback::Playback;
use crate::ui::{availability, fix};

pub fn run(app: &mut App, command: Command) {
    app.notice = None;
    app.workloads.hold_the_selection();
    if let Some(why) = availability::why_unavailable(app, command) {
        return app.complain(why);
    }
    match command {
        Command::Move(movement) => step(app, movement),
        Command::Write(key) => writes::open_dialog(app, key),
        Command::Fix => writes::open_fix(app),
        Command::Revert => several::open_revert(app),
        Command::SkipWait => writes::steer(app, Operation::can_skip_wait, Operation::skip_wait),
        Command::Stop => writes::stop(app),
        Command::Open | Command::Sort | Command::ReverseSort if app.panel.is_some() => {}
        Command::Open if app.pods.is_some() => run(app, Command::Logs),
        Command::Open => app.open_pods(),
        Command::Back => back(app),
        Command::Filter if app.filter().is_some() => app.keyboard = Keyboard::Filter,
        Command::Filter => {}
        Command::Mark => mark(app),
        Command::Sort => sort(app),
        Command::ReverseSort => app.cursor().reverse(),
        Command::Namespace => {
            app.panel = None;
            app.keyboard = Keyboard::Namespaces(NamespacePicker::default());
            app.effects.push(Effect::Fetch(Fetch::Namespaces));
        }
        Command::Contexts => {
            app.close_panel();
            app.keyboard = Keyboard::Contexts(app.contexts.clone());
        }
        Command::FinishedJobs => {
            app.session.scope.shows_finished_jobs ^= true;
            app.workloads.cursor.outdate();
        }
        Command::Help => toggle(app, PanelKind::Help),
        Command::Changes => toggle(
            app,
            PanelKind::Changes(revertibles(&app.session).first().cloned()),
        ),
        Command::Releases => {
            let newest = recent_releases(&app.session).first().and_then(key_of);
            toggle(app, PanelKind::Releases(newest));
        }
        Command::Report => app.effects.push(Effect::SaveReport),
        Command::Why => toggle(app, PanelKind::Why(Box::default())),
        Command::Node => match app.node_in_view().cloned().or(fix::node_to_show(app)) {
            Some(node) => toggle(app, PanelKind::Node(node)),
            None => {
                app.complain("First choose a pod that is on a node. Press enter to list the pods.")
            }
        },
        Command::Timeline if let Some(PanelKind::Timeline(_)) = app.panel_kind() => {
            app.close_panel()
        }
        Command::Timeline => open(app, PanelKind::Timeline(EventLog::default()), Fetch::events),
        Command::Events => open(app, PanelKind::Events(EventLog::default()), Fetch::events),
        Command::History => open(app, PanelKind::History(Loadable::Loading), Fetch::history),
        Command::Logs => open_logs(app, false),
        Command::PreviousLogs => open_logs(app, true),
        Command::NextContainer => next_container(app),
        Command::Wrap => app
            .logs_mut()
            .into_iter()
            .for_each(|logs| logs.wrap ^= true),
        Command::OlderMatch => find_in_logs(app, true),
        Command::NewerMatch => find_in_logs(app, false),
        Command::PlayOrPause => play_or_pause(app),
        Command::Faster => app.playback.iter_mut().for_each(Playback::faster),
        Command::Slower => app.playback.iter_mut().for_each(Playback::slower),
        Command::Jump(to) => jump(app, to),
        Command::Copy => copy_name(app),
        Command::LogIn => app.effects.push(Effect::LogIn),
        Command::Suspend => app.effects.push(Effect::Suspend),
        Command::Quit if app.session.runner.is_writing() || app.elsewhere.is_writing => {
            app.keyboard = Keyboard::Quitting;
            app.complain("A change is still under way. Press q again to stop it and quit.");
        }
        Command::Quit | Command::QuitNow => app.effects.push(Effect::Quit),
    }
}

pub fn step(app: &mut App, movement: Movement) {
    match (&mut app.panel, &mut app.pods) {
        (Some(panel), _) => panel.step(movement, &app.session),
        (None, Some(pods)) => pods.step(movement, app.session.now),
        (None, None) => app.workloads.step(movement),
    }
}

fn back(app: &mut App) {
    if app
        .filter()
        .is_some_and(|input| !input.value_and_reset().is_empty())
    {
        return;
    }
    match &mut app.pods {
        _ if app.panel.is_some() => app.close_panel(),
        Some(pods) if !pods.marked.is_empty() => pods.marked.clear(),
        Some(_) => app.pods = None,
        None => app.workloads.marked.clear(),
    }
    app.cursor().outdate();
}

fn mark(app: &mut App) {
    if let Some(releases) = app.releases_in_view() {
        let workloads = releases.last().map(Release::workloads).unwrap_or_default();
        app.workloads.marked.extend(workloads);
        app.pods = None;
        return app.close_panel();
    }
    let markable = app
        .selected_pod()
        .filter(|pod| pod.is_active())
        .map(|pod| pod.uid);
    match (
        app.panel.as_mut().map(|panel| &mut panel.kind),
        &mut app.pods,
    ) {
        (Some(PanelKind::History(Loadable::Loaded(browser))), _) => browser.toggle_mark(),
        (Some(_), _) => {}
        (None, Some(pods)) => {
            if let Some(uid) = markable
                && !pods.marked.remove(&uid)
            {
                pods.marked.insert(uid);
            }
            pods.step(Movement::Down, app.session.now);
        }
        (None, None) => app.workloads.toggle_mark(),
    }
}

fn sort(app: &mut App) {
    match &mut app.pods {
        Some(pods) => pods.order = pods.order.next(),
        None => app.workloads.order = app.workloads.order.next(),
    }
    app.cursor().reversed = false;
    app.cursor().outdate();
}

/// A panel about the selected workload, which reads from the cluster.
fn open(app: &mut App, kind: PanelKind, fetch: impl FnOnce(&Workload) -> Fetch) {
    let Some(Subject { workload, .. }) = app.selected() else {
        return;
    };
    let (uid, fetch) = (workload.uid, fetch(workload));
    app.panel = Some(Panel::new(kind, Some(uid)));
    app.effects.push(Effect::Fetch(fetch));
}

fn toggle(app: &mut App, kind: PanelKind) {
    let open_kind = app
        .panel
        .as_ref()
        .map(|panel| std::mem::discriminant(&panel.kind));
    if open_kind == Some(std::mem::discriminant(&kind)) {
        return app.close_panel();
    }
    let workload = match app.selected() {
        _ if matches!(
            kind,
            PanelKind::Help | PanelKind::Changes(_) | PanelKind::Releases(_) | PanelKind::Node(_)
        ) =>
        {
            None
        }
        Some(subject) => Some(subject.workload.uid),
        None => return,
    };
    app.close_panel();
    app.panel = Some(Panel::new(kind, workload));
}

/// Of the selected pod, or else of the one most in trouble.
fn open_logs(app: &mut App, previous: bool) {
    if let Some(logs) = app.logs_mut() {
        logs.previous = previous;
        let fetch = logs.reopen();
        return app.effects.push(Effect::Fetch(fetch));
    }
    let Some(Subject {
        workload,
        rollout,
        model,
        ..
    }) = app.selected()
    else {
        return;
    };
    let is_old = |owner| rollout.current().is_none_or(|current| current.uid != owner);
    let troubled = || {
        rollout
            .all_pods(model)
            .min_by_key(|pod| (rollout.class_of(pod), is_old(pod.owner), &pod.name))
    };
    let Some(pod) = app
        .selected_pod()
        .or(rollout.pod_in_trouble(model))
        .or_else(troubled)
    else {
        return app.complain("There is no pod to read logs from.");
    };
    let mut logs = Logs::new(workload.pod_object(pod), previous);
    let fetch = logs.reopen();
    open(app, PanelKind::Logs(Box::new(logs)), |_| fetch);
}

fn next_container(app: &mut App) {
    let Some(logs) = app.logs_mut().filter(|logs| logs.containers.len() > 1) else {
        return app.say("This pod has no other container.");
    };
    logs.container = (logs.container + 1) % logs.containers.len();
    let fetch = logs.reopen();
    app.effects.push(Effect::Fetch(fetch));
}

fn find_in_logs(app: &mut App, older: bool) {
    if app.logs_mut().is_some_and(|logs| !logs.find(older, 1)) {
        app.complain("No further match.");
    }
}

fn copy_name(app: &mut App) {
    let of_logs = app.logs().map(|logs| &*logs.pod.name);
    let of_pod = app.selected_pod().map(|pod| &*pod.name);
    let of_workload = app.selected().map(|subject| &*subject.workload.name);
    if let Some(name) = of_logs.or(of_pod).or(of_workload) {
        app.copy(name.to_owned());
    }
}

pub fn play_or_pause(app: &mut App) {
    match &mut app.playback {
        Some(playback) if app.session.now < playback.end => playback.is_paused ^= true,
        _ => app.say("This is the end of the recording. Press [ to go back."),
    }
}

pub fn jump(app: &mut App, jump: Jump) {
    if let Some(playback) = &mut app.playback {
        playback.is_paused = true;
        app.effects.push(Effect::Jump(jump));
    }
}
