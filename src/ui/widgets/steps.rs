//! The steps of a change, each with how it went.

use ratatui::text::Line;

use super::lines::{paragraph, span};
use crate::runner::{Entry, StepState};
use crate::ui::theme::{ACCENT, BAD, CAUTION, GOOD, MUTED, PLAIN};

pub fn steps(entry: &Entry, width: u16) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    let mut add = |mark: char, mark_style, text: String, style| {
        lines.extend(paragraph(
            span(format!(" {mark} "), mark_style),
            &text,
            style,
            width,
        ));
    };
    for (state, line) in &entry.operation.record.log {
        match state {
            StepState::Done => add(state.mark(), GOOD, line.to_string(), PLAIN),
            StepState::Omitted => add(state.mark(), MUTED, line.to_string(), MUTED),
            StepState::Failed => add(state.mark(), BAD, line.to_string(), BAD),
        }
    }
    if let Some(activity) = entry.operation.activity() {
        add('…', ACCENT, activity.to_string(), ACCENT);
    }
    if let Some(how) = &entry.overwritten {
        add('!', CAUTION, how.to_string(), CAUTION);
    }
    lines
}
