//! What the terminal sends, as the dashboard's messages.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use termina::event as sent;
use termina::event::{KeyEventKind, Modifiers};

use crate::ui::message::Message;

/// Keys that arrived together stay together, since that is how a paste shows.
pub fn messages(events: Vec<termina::Event>) -> Vec<Message> {
    let mut messages = Vec::new();
    for event in events {
        match (event, messages.last_mut()) {
            (termina::Event::Key(key), Some(Message::Keys(burst))) => burst.extend(convert(key)),
            (termina::Event::Key(key), _) => {
                messages.push(Message::Keys(Vec::from_iter(convert(key))))
            }
            (termina::Event::Paste(text), _) => messages.push(Message::Paste(text)),
            (termina::Event::FocusIn, _) => messages.push(Message::Focus(true)),
            (termina::Event::FocusOut, _) => messages.push(Message::Focus(false)),
            _ => {}
        }
    }
    messages
}

fn convert(key: sent::KeyEvent) -> Option<KeyEvent> {
    let code = match key.code {
        _ if key.kind == KeyEventKind::Release => return None,
        sent::KeyCode::Char(character) => KeyCode::Char(character),
        sent::KeyCode::Enter => KeyCode::Enter,
        sent::KeyCode::Escape => KeyCode::Esc,
        sent::KeyCode::Tab => KeyCode::Tab,
        sent::KeyCode::BackTab => KeyCode::BackTab,
        sent::KeyCode::Backspace => KeyCode::Backspace,
        sent::KeyCode::Delete => KeyCode::Delete,
        sent::KeyCode::Up => KeyCode::Up,
        sent::KeyCode::Down => KeyCode::Down,
        sent::KeyCode::Left => KeyCode::Left,
        sent::KeyCode::Right => KeyCode::Right,
        sent::KeyCode::Home => KeyCode::Home,
        sent::KeyCode::End => KeyCode::End,
        sent::KeyCode::PageUp => KeyCode::PageUp,
        sent::KeyCode::PageDown => KeyCode::PageDown,
        _ => return None,
    };
    let mut modifiers = KeyModifiers::NONE;
    modifiers.set(
        KeyModifiers::SHIFT,
        key.modifiers.contains(Modifiers::SHIFT),
    );
    modifiers.set(
        KeyModifiers::CONTROL,
        key.modifiers.contains(Modifiers::CONTROL),
    );
    modifiers.set(KeyModifiers::ALT, key.modifiers.contains(Modifiers::ALT));
    Some(KeyEvent::new(code, modifiers))
}
