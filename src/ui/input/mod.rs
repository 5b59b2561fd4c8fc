//! Takes each message to the part of the state that it is for.

mod commands;
mod several;
pub mod writes;

use crossterm::event::{KeyCode, KeyEvent};
use tui_input::Input;

use super::app::{App, Keyboard};
use super::keymap::{self, Command, Group};
use super::message::{Effect, Message};
use super::paste::as_text;
use crate::actions::shared::field;
use crate::actions::shared::form::Fetched;
use crate::model::Time;

/// Call [`Self::settle`] after a run of messages, before drawing.
pub fn update(app: &mut App, message: Message, now: Time) {
    app.session.now = now;
    match message {
        Message::Cluster(update) => app.session.update(update, now),
        Message::Keys(burst) => {
            for key in typed_keys(app, burst) {
                take_key(app, key);
            }
        }
        Message::Paste(text) => paste(app, &text),
        Message::Focus(_) => {}
        Message::Fetched(fetched) => receive(app, fetched),
        Message::LoginFailed(why) => app.complain(why),
        Message::ReportSaved(Ok(file)) => app.say(format!("Saved {file}")),
        Message::ReportSaved(Err(why)) => app.complain(why),
    }
}

fn receive(app: &mut App, fetched: Fetched) {
    match (&mut app.keyboard, &mut app.panel) {
        (Keyboard::Dialog(dialog), _) => dialog.receive(fetched, app.session.world()),
        (Keyboard::Namespaces(picker), _) => picker.receive(fetched),
        (_, Some(panel)) => panel.receive(fetched, app.session.world()),
        (_, None) => {}
    }
}

/// Takes a paste off its front.
pub fn typed_keys(app: &mut App, mut burst: Vec<KeyEvent>) -> Vec<KeyEvent> {
    if app.pastes.observe(&burst, app.session.now) {
        let end = burst
            .iter()
            .rposition(|key| as_text(*key).is_some())
            .map_or(0, |last| last + 1);
        let text: String = burst.drain(..end).filter_map(as_text).collect();
        paste(app, &text);
    }
    burst
}

pub fn take_key(app: &mut App, key: KeyEvent) {
    press(app, key);
    // The next key must act on the rows that this one made.
    if app.cursor().is_outdated() {
        app.refresh_lists();
    }
}

/// A paste is only ever text for a field. It is never keys.
fn paste(app: &mut App, text: &str) {
    match &mut app.keyboard {
        Keyboard::Dialog(dialog) => dialog.paste(text),
        Keyboard::Namespaces(picker) => field::paste(picker.edit(), text),
        Keyboard::Contexts(picker) => field::paste(picker.edit(), text),
        Keyboard::Filter => app
            .filter()
            .into_iter()
            .for_each(|input| field::paste(input, text)),
        Keyboard::Commands | Keyboard::Quitting => {
            app.say("Pasted text was ignored. Press / first to filter by it.")
        }
    }
}

fn press(app: &mut App, key: KeyEvent) {
    let place = match app.playback {
        Some(_) => Some(Group::Replay),
        None => app.logs().map(|_| Group::Logs),
    };
    let command = keymap::lookup(key, place);
    match (&app.keyboard, command) {
        (_, Some(Command::QuitNow)) => app.effects.push(Effect::Quit),
        (_, Some(Command::Suspend)) => app.effects.push(Effect::Suspend),
        (Keyboard::Dialog(_), _) => writes::press_in_dialog(app, key),
        (Keyboard::Namespaces(_), _) => press_in_namespaces(app, key),
        (Keyboard::Contexts(_), _) => press_in_contexts(app, key),
        (Keyboard::Filter, _) => press_in_filter(app, key),
        (Keyboard::Quitting, Some(Command::Quit)) => app.effects.push(Effect::Quit),
        (Keyboard::Commands | Keyboard::Quitting, Some(command)) => {
            app.keyboard = Keyboard::Commands;
            commands::run(app, command);
        }
        (Keyboard::Commands | Keyboard::Quitting, None) => {}
    }
}

fn press_in_filter(app: &mut App, key: KeyEvent) {
    if let Some(movement) = keymap::movement_while_typing(key) {
        return commands::step(app, movement);
    }
    match key.code {
        KeyCode::Enter => {
            app.keyboard = Keyboard::Commands;
            if app.logs_mut().is_some_and(|logs| !logs.find(true, 0)) {
                app.complain("No match from here up.");
            }
        }
        KeyCode::Esc => {
            app.keyboard = Keyboard::Commands;
            app.filter().map(Input::reset);
        }
        _ => app
            .filter()
            .into_iter()
            .for_each(|input| field::edit(input, key)),
    }
}

fn press_in_namespaces(app: &mut App, key: KeyEvent) {
    let Keyboard::Namespaces(picker) = &mut app.keyboard else {
        return;
    };
    if let Some(movement) = keymap::movement_while_typing(key) {
        return picker.step(movement);
    }
    match key.code {
        KeyCode::Enter => {
            if let Some(namespace) = picker.selection() {
                close_picker(app);
                if may_leave(app) {
                    app.switch_to(namespace);
                }
            }
        }
        KeyCode::Esc => close_picker(app),
        _ => field::edit(picker.edit(), key),
    }
}

fn close_picker(app: &mut App) {
    app.keyboard = Keyboard::Commands;
    app.effects.push(Effect::StopFetching);
}

fn press_in_contexts(app: &mut App, key: KeyEvent) {
    let Keyboard::Contexts(picker) = &mut app.keyboard else {
        return;
    };
    if let Some(movement) = keymap::movement_while_typing(key) {
        return picker.step(movement);
    }
    match key.code {
        KeyCode::Enter if let chosen @ [_, ..] = &*picker.chosen() => {
            app.keyboard = Keyboard::Commands;
            if may_leave(app) {
                app.effects.push(Effect::SwitchContexts(chosen.to_vec()));
            }
        }
        KeyCode::Enter => {}
        KeyCode::Char(' ') => picker.toggle_mark(),
        KeyCode::Esc => app.keyboard = Keyboard::Commands,
        _ => field::edit(picker.edit(), key),
    }
}

/// Says why not, if not.
fn may_leave(app: &mut App) -> bool {
    let why = if app.is_busy() {
        "A change is still under way here. Wait for it, or press K to stop it."
    } else if app.is_pacing() {
        "A rollout here is being paced. Select it and press K to stop that."
    } else if app.elsewhere.is_busy {
        "A change or a pacer is at work in another context. Select its workload and press K to \
         stop it."
    } else {
        return true;
    };
    app.complain(why);
    false
}
