//! What the keys that change the cluster do: each opens a dialog, and only its Enter starts an operation.

use crossterm::event::KeyEvent;
use tui_input::Input;

use super::dialog::Reaction;
use super::policy_form::PolicyForm;
use super::{App, Command, Dialog, Effect, Fetch, Form, Group, Loadable, Panel, PanelKind, binding};
use crate::change::{Action, Bounds, Operation};
use crate::model::{Ability, Health, Kind, Pod, Workload};

impl App {
    /// Why a key would do nothing just now. The hints and the help grey it out.
    pub fn why_unavailable(&self, command: Command) -> Option<String> {
        let writes = binding(command)?.group == Group::Change;
        let why = match command {
            Command::LogIn if !self.setting.can_log_in => "This context has no credential plugin to log in with.",
            _ if writes && self.setting.read_only => "This run is read-only.",
            Command::Stop => return None,
            _ if writes && self.model.health() != Health::Live => {
                "The view is not live, so nothing is written until it is."
            }
            _ => return self.selected()?.0.kind.check(ability(command)?).err().map(|why| why.to_string()),
        };
        Some(why.into())
    }

    pub(super) fn begin_write(&mut self, command: Command) {
        let workload = self.selected().map(|(workload, _)| workload.uid);
        let opened = match (command, self.journal.running_mut(workload)) {
            (Command::Stop, Some(operation)) => return operation.stop(),
            (Command::SkipWait, Some(operation)) if operation.can_skip_wait() => return operation.skip_wait(),
            (Command::Stop | Command::SkipWait, _) => Err("No change of yours is waiting.".into()),
            (Command::Revert, _) => self.revert_dialog(),
            (Command::Cost | Command::Remove, _) if self.pods.is_none() && workload.is_some() => {
                self.open_pods();
                self.close_panel();
                return self.say("Choose the pods first: move to one, or mark several with space.");
            }
            _ => self.dialog_for(command),
        };
        match opened {
            Ok((dialog, fetch)) => {
                self.close_panel();
                self.effects.extend(fetch.map(Effect::Fetch));
                self.dialog = Some(dialog);
            }
            Err(why) => self.complain(why),
        }
    }

    fn dialog_for(&self, command: Command) -> Result<(Dialog, Option<Fetch>), String> {
        let (workload, rollout) = self.selected().ok_or("No workload is selected.")?;
        let (uid, from) = (workload.uid, workload.desired);
        let fixed = |title, action| Dialog::new(title, uid, Form::Fixed(action), Vec::new());
        let chosen = self.pods.as_ref().map(|pods| pods.chosen()).unwrap_or_default();
        let dialog = match command {
            Command::Cost | Command::Remove if chosen.is_empty() => return Err("No pod is selected.".into()),
            Command::Cost => {
                let chosen: Vec<&Pod> = chosen.iter().filter_map(|uid| self.model.pod(*uid)).collect();
                Dialog::cost(uid, &chosen, self.model.pods_of(rollout))
            }
            Command::Remove => fixed("Remove pods", Action::Remove { from, pods: chosen }),
            Command::ScaleUp => Dialog::scale(uid, from, from + 1),
            Command::ScaleDown => Dialog::scale(uid, from, from.saturating_sub(1)),
            Command::Bounds => {
                Dialog::bounds(uid, Bounds::of(Bounds::find(workload, &self.model).map_err(|why| why.0)?))
            }
            Command::Pause => fixed(if workload.paused { "Resume" } else { "Pause" }, Action::Pause(!workload.paused)),
            Command::Restart => Dialog::new("Restart", uid, Form::Restart, Vec::new()),
            Command::Policy if workload.kind == Kind::Job => Dialog::job_policy(uid, workload.native_policy),
            Command::Policy => {
                let dialog =
                    Dialog::new("Replacement policy", uid, Form::Policy(PolicyForm::new(workload)), Vec::new());
                return Ok((dialog, Some(Fetch::NativeSupport(workload.object()))));
            }
            Command::Undo => return Ok(undo_dialog(workload, self.revision_in_view())),
            _ => Dialog::scale(uid, from, from),
        };
        Ok((dialog, None))
    }

    /// The older revision that is selected in the history.
    fn revision_in_view(&self) -> Option<i64> {
        let Some(Panel { kind: PanelKind::History(Loadable::Loaded(browser)), .. }) = &self.panel else { return None };
        browser.history.revisions.get(browser.selected).filter(|_| browser.selected > 0).map(|revision| revision.number)
    }

    fn revert_dialog(&self) -> Result<(Dialog, Option<Fetch>), String> {
        let (index, operation) = self.journal.last_revertible().ok_or("You have no change to revert.")?;
        let (workload, _) =
            self.model.rollout(operation.plan.workload).ok_or("Your last change is to a workload not in view.")?;
        let (mut dialog, fetch) = match operation.inverse() {
            Some(action) => (Dialog::new("Revert my last change", workload.uid, Form::Fixed(action), Vec::new()), None),
            None => undo_dialog(workload, None),
        };
        dialog.reverts = Some(index);
        Ok((dialog, fetch))
    }

    pub(super) fn press_in_dialog(&mut self, key: KeyEvent) {
        let Some(dialog) = &mut self.dialog else { return };
        self.notice = None;
        match dialog.press(key) {
            Reaction::Stay => {}
            Reaction::Close => {
                self.dialog = None;
                self.effects.push(Effect::StopFetching);
            }
            Reaction::CopyCommand => {
                let commands = dialog.plan.iter().flat_map(|plan| &plan.commands);
                let lines: Vec<String> = commands.map(|command| self.setting.kubectl.line(command)).collect();
                if !lines.is_empty() {
                    self.copy(lines.join("\n"));
                }
            }
            Reaction::Apply => self.apply().unwrap_or_else(|why| self.complain(why)),
        }
    }

    fn apply(&mut self) -> Result<(), &'static str> {
        let Some(dialog) = &mut self.dialog else { return Ok(()) };
        self.model.settle(self.now);
        dialog.refresh(&self.model, self.now);
        let Ok(plan) = &dialog.plan else {
            return Err("Nothing was sent, for the reason shown. To start afresh, press esc.");
        };
        let is_in_the_way = |operation: &Operation| operation.plan.workload == plan.workload && operation.is_writing();
        // Keys that arrive in one burst are a paste, on a terminal that does not mark pastes.
        if !dialog.seen {
            return Err("Nothing was sent: enter came before this was on screen. Press it again.");
        } else if self.journal.running().any(is_in_the_way) {
            return Err("Your last change to this workload is still under way. Wait, or press esc and K to stop it.");
        }
        match (&plan.confirm_by_name, &dialog.confirmation) {
            (Some(_), None) => {
                dialog.confirmation = Some(Input::default());
                return Ok(());
            }
            (Some(name), Some(typed)) if typed.value().trim() != name => {
                return Err("That is not the workload's name.");
            }
            _ if plan.changes.is_empty() => self.say("Nothing to change."),
            _ => self.journal.start(plan.clone(), dialog.reverts, self.now),
        }
        self.dialog = None;
        self.pods.iter_mut().for_each(|pods| pods.marked.clear());
        Ok(())
    }
}

fn ability(command: Command) -> Option<Ability> {
    Some(match command {
        Command::Scale | Command::ScaleUp | Command::ScaleDown | Command::Bounds => Ability::Scale,
        Command::Cost => Ability::Cost,
        Command::Remove => Ability::Remove,
        Command::Policy => Ability::Policy,
        Command::History | Command::Undo => Ability::History,
        Command::Restart => Ability::Restart,
        Command::Pause => Ability::Pause,
        _ => return None,
    })
}

fn undo_dialog(workload: &Workload, preferred: Option<i64>) -> (Dialog, Option<Fetch>) {
    let form = Form::Undo { history: Loadable::Loading, preferred, diff: Vec::new() };
    (
        Dialog::new("Undo", workload.uid, form, Vec::new()),
        Some(Fetch::History(workload.object(), workload.kind, workload.selector.clone())),
    )
}
