//! Telling a paste from typing, on a terminal that does not mark pastes.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use std::collections::VecDeque;
use std::time::Duration;

use crate::model::Time;

/// Nobody types more different keys than this within the window.
const MOST_TYPED: usize = 64;
const WINDOW: Duration = Duration::from_millis(500);

#[derive(Debug, Default)]
pub struct PasteDetector {
    /// When the latest keys of text came. A key that is held down counts once.
    recent: VecDeque<Time>,
    last: Option<char>,
}

impl PasteDetector {
    /// Returns whether this burst alone is too much to have been typed.
    pub fn observe(&mut self, burst: &[KeyEvent], now: Time) -> bool {
        let mut count = 0;
        for character in burst.iter().filter_map(|key| as_text(*key)) {
            if self.last.replace(character) != Some(character) {
                count += 1;
                self.recent.push_front(now);
                self.recent.truncate(MOST_TYPED + 1);
            }
        }
        count > MOST_TYPED
    }

    /// Whether a key now may be the tail of a paste that comes in pieces.
    pub fn is_flooded(&self, now: Time) -> bool {
        self.recent
            .get(MOST_TYPED)
            .is_some_and(|at| *at <= now && now.since(*at) < WINDOW)
    }
}

/// The character that a paste would have held for this key.
pub fn as_text(key: KeyEvent) -> Option<char> {
    let is_control = key.modifiers.contains(KeyModifiers::CONTROL);
    match key.code {
        KeyCode::Enter => Some('\n'),
        KeyCode::Char('j') if is_control => Some('\n'),
        KeyCode::Tab => Some('\t'),
        KeyCode::Char(character) if !is_control => Some(character),
        _ => None,
    }
}
