//! Takes each message to the part of the state that it is for.

use crossterm::event::{KeyCode, KeyEvent};
use tui_input::Input;

use super::keymap::{self, Command, Group};
use super::message::{Effect, Message};
use super::paste::as_text;
use super::state::{App, Keyboard};
use super::workload_list::WorkloadList;
use crate::actions::shared::field;
use crate::actions::shared::form::Fetched;
use crate::model::{Scope, Text, Time};

impl App {
    /// Call [`Self::settle`] after a run of messages, before drawing.
    pub fn update(&mut self, message: Message, now: Time) {
        self.session.now = now;
        match message {
            Message::Cluster(update) => self.session.update(update, now),
            Message::Keys(burst) => self.take_burst(burst),
            Message::Paste(text) => self.paste(&text),
            Message::Fetched(fetched) => self.receive(fetched),
            Message::LoginFailed(why) => self.complain(why),
            Message::ReportSaved(Ok(file)) => self.say(format!("Saved {file}")),
            Message::ReportSaved(Err(why)) => self.complain(why),
        }
    }

    fn receive(&mut self, fetched: Fetched) {
        match (&mut self.keyboard, &mut self.panel) {
            (Keyboard::Dialog(dialog), _) => dialog.receive(fetched, self.session.world()),
            (Keyboard::Namespaces(picker), _) => picker.receive(fetched),
            (_, Some(panel)) => panel.receive(fetched, self.session.world()),
            (_, None) => {}
        }
    }

    fn take_burst(&mut self, mut burst: Vec<KeyEvent>) {
        if self.pastes.observe(&burst, self.session.now) {
            let end = burst
                .iter()
                .rposition(|key| as_text(*key).is_some())
                .map_or(0, |last| last + 1);
            let text: String = burst.drain(..end).filter_map(as_text).collect();
            self.paste(&text);
        }
        for key in burst {
            self.press(key);
            // The next key must act on the rows that this one made.
            if self.cursor().is_outdated() {
                self.refresh_lists();
            }
        }
    }

    /// A paste is only ever text for a field. It is never keys.
    fn paste(&mut self, text: &str) {
        match &mut self.keyboard {
            Keyboard::Dialog(dialog) => dialog.paste(text),
            Keyboard::Namespaces(picker) => field::paste(picker.edit(), text),
            Keyboard::Filter => self
                .filter()
                .into_iter()
                .for_each(|input| field::paste(input, text)),
            Keyboard::Commands | Keyboard::Quitting => {
                self.say("Pasted text was ignored. Press / first to filter by it.")
            }
        }
    }

    fn press(&mut self, key: KeyEvent) {
        let place = match self.playback {
            Some(_) => Some(Group::Replay),
            None => self.logs().map(|_| Group::Logs),
        };
        let command = keymap::lookup(key, place);
        match (&self.keyboard, command) {
            (_, Some(Command::QuitNow)) => self.effects.push(Effect::Quit),
            (_, Some(Command::Suspend)) => self.effects.push(Effect::Suspend),
            (Keyboard::Dialog(_), _) => self.press_in_dialog(key),
            (Keyboard::Namespaces(_), _) => self.press_in_picker(key),
            (Keyboard::Filter, _) => self.press_in_filter(key),
            (Keyboard::Quitting, Some(Command::Quit)) => self.effects.push(Effect::Quit),
            (Keyboard::Commands | Keyboard::Quitting, Some(command)) => {
                self.keyboard = Keyboard::Commands;
                self.run(command);
            }
            (Keyboard::Commands | Keyboard::Quitting, None) => {}
        }
    }

    fn press_in_filter(&mut self, key: KeyEvent) {
        if let Some(movement) = keymap::movement_while_typing(key) {
            return self.step(movement);
        }
        match key.code {
            KeyCode::Enter => {
                self.keyboard = Keyboard::Commands;
                if self.logs_mut().is_some_and(|logs| !logs.find(true, 0)) {
                    self.complain("No match from here up.");
                }
            }
            KeyCode::Esc => {
                self.keyboard = Keyboard::Commands;
                self.filter().map(Input::reset);
            }
            _ => self
                .filter()
                .into_iter()
                .for_each(|input| field::edit(input, key)),
        }
    }

    fn press_in_picker(&mut self, key: KeyEvent) {
        let Keyboard::Namespaces(picker) = &mut self.keyboard else {
            return;
        };
        if let Some(movement) = keymap::movement_while_typing(key) {
            return picker.step(movement);
        }
        match key.code {
            KeyCode::Enter => {
                if let Some(namespace) = picker.choices().into_iter().nth(picker.selected) {
                    self.close_picker();
                    self.switch_to(namespace);
                }
            }
            KeyCode::Esc => self.close_picker(),
            _ => field::edit(picker.edit(), key),
        }
    }

    fn close_picker(&mut self) {
        self.keyboard = Keyboard::Commands;
        self.effects.push(Effect::StopFetching);
    }

    fn switch_to(&mut self, namespace: Option<Text>) {
        if self.is_busy() {
            return self
                .complain("A change is still under way here. Wait for it, or press K to stop it.");
        }
        if self.session.runner.pacer.workloads().next().is_some() {
            return self
                .complain("A rollout here is being paced. Select it and press K to stop that.");
        }
        self.session.switch_to(Scope {
            namespace,
            targets: Vec::new(),
            ..self.session.scope.clone()
        });
        (self.workloads, self.pods) = (WorkloadList::default(), None);
        self.effects.push(Effect::Watch);
    }
}
