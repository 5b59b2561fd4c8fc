//! What the keys that change the cluster do: each opens a dialog, and only its
//! Enter starts an operation.

use crossterm::event::KeyEvent;

use super::dialog::{Dialog, Entered, Reaction};
use super::keymap::{Command, Group, binding};
use super::message::Effect;
use super::panel::PanelKind;
use super::pod_list::PodList;
use super::state::{App, Keyboard};
use crate::actions::policy::pacer_rule;
use crate::actions::shared::form::{Loadable, Selection, Takes};
use crate::actions::{self, WriteKey};
use crate::model::{Ability, Health, Text, Uid};
use crate::plan::PacerOrder;
use crate::runner::Operation;
use crate::session::Session;

const DISPLACED: &str =
    "What you had selected has just gone. Check the selection, and press again.";

const UNDER_WAY: &str =
    "Your last change to this workload is still under way. Wait, or press esc and K to stop it.";

impl App {
    /// Why a key would do nothing just now. The hints and the help grey it out.
    pub fn why_unavailable(&self, command: Command) -> Option<String> {
        let Session { setting, model, .. } = &self.session;
        let writes = binding(command)?.group == Group::Change;
        let is_a_replay = self.playback.is_some();
        let why = match command {
            _ if is_a_replay && writes => "This is a recording, so nothing can be changed.",
            Command::Logs | Command::PreviousLogs if is_a_replay => "A recording holds no logs.",
            Command::Events if is_a_replay => "A recording has only the Events that x quotes.",
            Command::History if is_a_replay => {
                "A recording holds no whole templates. w has a digest."
            }
            Command::Namespace if is_a_replay => "A recording follows its recorder's namespace.",
            Command::Report if is_a_replay => "rollout-top report --from FILE writes it up.",
            Command::LogIn if !setting.can_log_in => {
                "This context has no credential plugin to log in with."
            }
            _ if writes && setting.read_only => "This run is read-only.",
            Command::Stop => return None,
            _ if writes && model.health() != Health::Live => {
                "The view is not live, so nothing is written until it is."
            }
            Command::History => return self.lacking(Ability::History),
            Command::Fix if self.fixing_key().is_none() => {
                "No remedy is known here. x says what is."
            }
            Command::Write(WriteKey::Replace) if self.node_in_view().is_some() => return None,
            Command::Write(WriteKey::Undo)
                if let Some(PanelKind::Releases(_)) = self.panel_kind() =>
            {
                return None;
            }
            Command::Write(_) if self.acts_on_marks() => return None,
            Command::Write(key) => return self.lacking(actions::of(key).ability),
            _ => return None,
        };
        Some(why.into())
    }

    pub fn may_write(&self) -> bool {
        !self.session.setting.read_only && self.playback.is_none()
    }

    fn lacking(&self, ability: Ability) -> Option<String> {
        let lacking = self.selected()?.workload.kind.check(ability).err()?;
        Some(lacking.to_string())
    }

    /// A change under way comes before the pacer.
    pub(super) fn stop(&mut self) {
        let paced = self
            .selected()
            .filter(|it| self.session.runner.pacer.of(it.workload.uid).is_some());
        match paced.map(|subject| (subject.workload.uid, pacer_rule::without_the_pacer(subject))) {
            Some((workload, outlook)) if !self.is_busy() => {
                self.session.runner.pacer.stop(workload);
                self.say(outlook.unwrap_or("It is no longer paced.".into()));
            }
            _ => self.steer(|_| true, Operation::stop),
        }
    }

    /// Acts on the latest change under way, on this workload if it has one.
    pub(super) fn steer(&mut self, applies: fn(&Operation) -> bool, act: fn(&mut Operation)) {
        let workload = self.selected().map(|subject| subject.workload.uid);
        let running = self.session.runner.running_mut();
        match running.max_by_key(|operation| Some(operation.plan.workload) == workload) {
            Some(operation) if applies(operation) => act(operation),
            _ => self.complain("No change of yours is waiting."),
        }
    }

    pub(super) fn open_dialog(&mut self, key: WriteKey) {
        if let (WriteKey::Replace, Some(node)) = (key, self.node_in_view()) {
            return self.open_form(key, Vec::new(), Some(node.clone()));
        }
        if self.open_for_several(key) {
            return;
        }
        let takes_pods = match actions::of(key).takes {
            Takes::Workload => false,
            Takes::Pods => true,
            Takes::Either => self.pods.is_some(),
        };
        let pods = self.pods.as_ref().map(PodList::chosen).unwrap_or_default();
        if self.selected().is_none() || !takes_pods {
            self.open_form(key, Vec::new(), None);
        } else if self.was_just_displaced(true) {
            self.complain(DISPLACED);
        } else if self.pods.is_none() {
            self.open_pods();
            self.close_panel();
            self.say("Choose the pods first: move to one, or mark several with space.");
        } else if pods.is_empty() {
            self.complain("No pod is selected.");
        } else {
            self.open_form(key, pods, None);
        }
    }

    pub(super) fn open_form(&mut self, key: WriteKey, pods: Vec<Uid>, node: Option<Text>) {
        let Some(subject) = self.selected() else {
            return self.complain("No workload is selected.");
        };
        if self.was_just_displaced(false) {
            return self.complain(DISPLACED);
        }
        let selection = Selection {
            subject,
            pods,
            revision: self.revision_in_view(),
            node,
            paced: self
                .session
                .runner
                .pacer
                .of(subject.workload.uid)
                .map(|paced| PacerOrder::Start {
                    helm_finished: paced.helm_finished,
                }),
            remedy: self.remedy().map(|(_, remedy)| remedy),
        };
        match (actions::of(key).open)(&selection) {
            Ok(form) => self.show(Dialog::new(form, subject)),
            Err(why) => self.complain(why),
        }
    }

    /// If so, the key was meant for something else than is selected now.
    fn was_just_displaced(&self, takes_pods: bool) -> bool {
        let now = self.session.now;
        match &self.pods {
            Some(pods) => {
                takes_pods && pods.marked.is_empty() && pods.cursor.was_just_displaced(now)
            }
            None => self.opened().is_none() && self.workloads.cursor.was_just_displaced(now),
        }
    }

    /// The older revision that is selected in the history.
    fn revision_in_view(&self) -> Option<i64> {
        let PanelKind::History(Loadable::Loaded(browser)) = &self.panel.as_ref()?.kind else {
            return None;
        };
        match browser.selected {
            0 => None,
            older => Some(browser.history.revisions.get(older)?.number),
        }
    }

    pub(super) fn show(&mut self, dialog: Dialog) {
        self.close_panel();
        let workload = self.session.model.workload(dialog.workload);
        let fetch = workload.and_then(|workload| dialog.form.fetch(workload));
        self.effects.extend(fetch.map(Effect::Fetch));
        self.keyboard = Keyboard::Dialog(Box::new(dialog));
    }

    pub(super) fn press_in_dialog(&mut self, key: KeyEvent) {
        let Keyboard::Dialog(dialog) = &mut self.keyboard else {
            return;
        };
        self.notice = None;
        match dialog.press(key) {
            Reaction::Stay => {}
            Reaction::Close => self.close_dialog(),
            Reaction::CopyCommand => {
                let commands = dialog.plans().flat_map(|plan| &plan.commands);
                let lines: Vec<String> = commands.map(ToString::to_string).collect();
                if !lines.is_empty() {
                    self.copy(lines.join("\n"));
                }
            }
            Reaction::Apply => self.apply().unwrap_or_else(|why| self.complain(why)),
        }
    }

    fn close_dialog(&mut self) {
        self.keyboard = Keyboard::Commands;
        self.effects.push(Effect::StopFetching);
    }

    /// Why Enter would be refused, whatever the dialog's plan is.
    pub fn in_the_way(&self) -> Option<&'static str> {
        let dialog = self.dialog()?;
        let is_in_the_way = |operation: &Operation| {
            let mut plans = dialog.plans();
            operation.is_writing() && plans.any(|plan| plan.workload == operation.plan.workload)
        };
        let is_blocked = self.session.runner.running().any(is_in_the_way);
        is_blocked.then_some(UNDER_WAY)
    }

    fn apply(&mut self) -> Result<(), &'static str> {
        if let Some(why) = self.in_the_way() {
            return Err(why);
        }
        let Keyboard::Dialog(dialog) = &mut self.keyboard else {
            return Ok(());
        };
        let (session, was_a_batch) = (&mut self.session, dialog.form.is_a_batch());
        if self.pastes.is_flooded(session.now) {
            return Err("Nothing was sent: that looked like pasted text.");
        }
        session.model.settle(session.now);
        match dialog.enter(session.world())? {
            Entered::NeedsMore => return Ok(()),
            Entered::NothingToChange => self.say("Nothing to change."),
            Entered::Approved(approved) => {
                session.runner.start(approved, &dialog.reverts, session.now)
            }
        }
        self.close_dialog();
        self.pods.iter_mut().for_each(|pods| pods.marked.clear());
        if was_a_batch {
            self.workloads.marked.clear();
        }
        Ok(())
    }
}
