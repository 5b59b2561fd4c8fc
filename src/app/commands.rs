//! What the keys that only look or move do.

use super::event_log::EventLog;
use super::keymap::{Command, Movement};
use super::logs::Logs;
use super::message::Effect;
use super::namespaces::NamespacePicker;
use super::panel::{Panel, PanelKind};
use super::picked::key_of;
use super::state::{App, Keyboard};
use crate::actions::shared::form::{Fetch, Loadable};
use crate::model::{Release, Workload};
use crate::plan::subject::Subject;
use crate::runner::Operation;

impl App {
    pub(super) fn run(&mut self, command: Command) {
        self.notice = None;
        self.workloads.hold_the_selection();
        if let Some(why) = self.why_unavailable(command) {
            return self.complain(why);
        }
        match command {
            Command::Move(movement) => self.step(movement),
            Command::Write(key) => self.open_dialog(key),
            Command::Fix => self.open_fix(),
            Command::Revert => self.open_revert(),
            Command::SkipWait => self.steer(Operation::can_skip_wait, Operation::skip_wait),
            Command::Stop => self.stop(),
            Command::Open | Command::Sort | Command::ReverseSort if self.panel.is_some() => {}
            Command::Open if self.pods.is_some() => self.run(Command::Logs),
            Command::Open => self.open_pods(),
            Command::Back => self.back(),
            Command::Filter if self.filter().is_some() => self.keyboard = Keyboard::Filter,
            Command::Filter => {}
            Command::Mark => self.mark(),
            Command::Sort => self.sort(),
            Command::ReverseSort => self.cursor().reverse(),
            Command::Namespace => {
                self.panel = None;
                self.keyboard = Keyboard::Namespaces(NamespacePicker::default());
                self.effects.push(Effect::Fetch(Fetch::Namespaces));
            }
            Command::FinishedJobs => {
                self.session.scope.shows_finished_jobs ^= true;
                self.workloads.cursor.outdate();
            }
            Command::Help => self.toggle(PanelKind::Help),
            Command::Changes => {
                self.toggle(PanelKind::Changes(self.revertibles().first().copied()))
            }
            Command::Releases => {
                let newest = self.releases().first().and_then(key_of);
                self.toggle(PanelKind::Releases(newest));
            }
            Command::Report => self.effects.push(Effect::SaveReport),
            Command::Why => self.toggle(PanelKind::Why(Box::default())),
            Command::Node => match self.node_in_view().cloned().or(self.node_to_show()) {
                Some(node) => self.toggle(PanelKind::Node(node)),
                None => self.complain("Choose a pod that has a node first: enter lists them."),
            },
            Command::Timeline if let Some(PanelKind::Timeline(_)) = self.panel_kind() => {
                self.close_panel()
            }
            Command::Timeline => self.open(PanelKind::Timeline(EventLog::default()), Fetch::events),
            Command::Events => self.open(PanelKind::Events(EventLog::default()), Fetch::events),
            Command::History => self.open(PanelKind::History(Loadable::Loading), Fetch::history),
            Command::Logs => self.open_logs(false),
            Command::PreviousLogs => self.open_logs(true),
            Command::NextContainer => self.next_container(),
            Command::Wrap => self
                .logs_mut()
                .into_iter()
                .for_each(|logs| logs.wrap ^= true),
            Command::OlderMatch => self.find_in_logs(true),
            Command::NewerMatch => self.find_in_logs(false),
            Command::PlayOrPause => self.play_or_pause(),
            Command::Faster => self.change_speed(true),
            Command::Slower => self.change_speed(false),
            Command::Jump(jump) => self.jump(jump),
            Command::Copy => self.copy_name(),
            Command::LogIn => self.effects.push(Effect::LogIn),
            Command::Suspend => self.effects.push(Effect::Suspend),
            Command::Quit if self.session.runner.is_writing() => {
                self.keyboard = Keyboard::Quitting;
                self.complain("A change is still under way. Press q again to stop it and quit.");
            }
            Command::Quit | Command::QuitNow => self.effects.push(Effect::Quit),
        }
    }

    pub(super) fn step(&mut self, movement: Movement) {
        if self.move_pick(movement) {
            return;
        }
        match (&mut self.panel, &mut self.pods) {
            (Some(panel), _) => panel.step(movement),
            (None, Some(pods)) => pods.step(movement, self.session.now),
            (None, None) => self.workloads.step(movement),
        }
    }

    fn back(&mut self) {
        if self
            .filter()
            .is_some_and(|input| !input.value_and_reset().is_empty())
        {
            return;
        }
        match &mut self.pods {
            _ if self.panel.is_some() => self.close_panel(),
            Some(pods) if !pods.marked.is_empty() => pods.marked.clear(),
            Some(_) => self.pods = None,
            None => self.workloads.marked.clear(),
        }
        self.cursor().outdate();
    }

    fn mark(&mut self) {
        if let Some(releases) = self.releases_in_view() {
            let workloads = releases.last().map(Release::workloads).unwrap_or_default();
            self.workloads.marked.extend(workloads);
            self.pods = None;
            return self.close_panel();
        }
        let markable = self
            .selected_pod()
            .filter(|pod| pod.is_active())
            .map(|pod| pod.uid);
        match (
            self.panel.as_mut().map(|panel| &mut panel.kind),
            &mut self.pods,
        ) {
            (Some(PanelKind::History(Loadable::Loaded(browser))), _) => browser.toggle_mark(),
            (Some(_), _) => {}
            (None, Some(pods)) => {
                if let Some(uid) = markable
                    && !pods.marked.remove(&uid)
                {
                    pods.marked.insert(uid);
                }
                pods.step(Movement::Down, self.session.now);
            }
            (None, None) => self.workloads.toggle_mark(),
        }
    }

    fn sort(&mut self) {
        match &mut self.pods {
            Some(pods) => pods.order = pods.order.next(),
            None => self.workloads.order = self.workloads.order.next(),
        }
        self.cursor().reversed = false;
        self.cursor().outdate();
    }

    /// A panel about the selected workload, which reads from the cluster.
    fn open(&mut self, kind: PanelKind, fetch: impl FnOnce(&Workload) -> Fetch) {
        let Some(Subject { workload, .. }) = self.selected() else {
            return;
        };
        let (uid, fetch) = (workload.uid, fetch(workload));
        self.panel = Some(Panel::new(kind, Some(uid)));
        self.effects.push(Effect::Fetch(fetch));
    }

    fn toggle(&mut self, kind: PanelKind) {
        let open_kind = self
            .panel
            .as_ref()
            .map(|panel| std::mem::discriminant(&panel.kind));
        if open_kind == Some(std::mem::discriminant(&kind)) {
            return self.close_panel();
        }
        let workload = match self.selected() {
            _ if matches!(
                kind,
                PanelKind::Help
                    | PanelKind::Changes(_)
                    | PanelKind::Releases(_)
                    | PanelKind::Node(_)
            ) =>
            {
                None
            }
            Some(subject) => Some(subject.workload.uid),
            None => return,
        };
        self.close_panel();
        self.panel = Some(Panel::new(kind, workload));
    }

    /// Of the selected pod, or else of the one most in trouble.
    fn open_logs(&mut self, previous: bool) {
        if let Some(logs) = self.logs_mut() {
            logs.previous = previous;
            let fetch = logs.reopen();
            return self.effects.push(Effect::Fetch(fetch));
        }
        let Some(Subject {
            workload,
            rollout,
            model,
            ..
        }) = self.selected()
        else {
            return;
        };
        let is_old = |owner| rollout.current().is_none_or(|current| current.uid != owner);
        let troubled = || {
            rollout
                .all_pods(model)
                .min_by_key(|pod| (rollout.class_of(pod), is_old(pod.owner), &pod.name))
        };
        let Some(pod) = self
            .selected_pod()
            .or(rollout.pod_in_trouble(model))
            .or_else(troubled)
        else {
            return self.complain("There is no pod to read logs from.");
        };
        let mut logs = Logs::new(workload.pod_object(pod), previous);
        let fetch = logs.reopen();
        self.open(PanelKind::Logs(Box::new(logs)), |_| fetch);
    }

    fn next_container(&mut self) {
        let Some(logs) = self.logs_mut().filter(|logs| logs.containers.len() > 1) else {
            return self.say("This pod has no other container.");
        };
        logs.container = (logs.container + 1) % logs.containers.len();
        let fetch = logs.reopen();
        self.effects.push(Effect::Fetch(fetch));
    }

    fn find_in_logs(&mut self, older: bool) {
        if self.logs_mut().is_some_and(|logs| !logs.find(older, 1)) {
            self.complain("No further match.");
        }
    }

    fn copy_name(&mut self) {
        let of_logs = self.logs().map(|logs| &*logs.pod.name);
        let of_pod = self.selected_pod().map(|pod| &*pod.name);
        let of_workload = self.selected().map(|subject| &*subject.workload.name);
        if let Some(name) = of_logs.or(of_pod).or(of_workload) {
            self.copy(name.to_owned());
        }
    }
}
