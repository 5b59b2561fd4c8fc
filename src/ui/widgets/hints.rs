//! Keys with what they do, as many as fit on a line.

use ratatui::text::Line;

use super::lines::span;
use crate::ui::theme::{ACCENT, MUTED, PLAIN};

pub struct Hint {
    pub key: &'static str,
    pub label: &'static str,
    pub available: bool,
}

/// The last two are the way out and the way to the rest, so others give way to them.
pub fn add_hints(line: &mut Line, mut hints: Vec<Hint>, width: usize) {
    let needed = |hints: &[Hint]| {
        hints
            .iter()
            .map(|hint| hint.key.chars().count() + hint.label.len() + 3)
            .sum::<usize>()
    };
    while hints.len() > 2 && line.width() + needed(&hints) > width {
        hints.remove(hints.len() - 3);
    }
    if hints.len() == 2 && line.width() + needed(&hints) > width {
        hints.remove(0);
    }
    for Hint {
        key,
        label,
        available,
    } in hints
    {
        let (key_style, label_style) = if available {
            (ACCENT.bold(), PLAIN)
        } else {
            (MUTED, MUTED)
        };
        line.extend([
            span(format!(" {key}"), key_style),
            span(format!(" {label} "), label_style),
        ]);
    }
}

pub fn fixed(pairs: &[(&'static str, &'static str)]) -> Vec<Hint> {
    pairs
        .iter()
        .map(|(key, label)| Hint {
            key,
            label,
            available: true,
        })
        .collect()
}
