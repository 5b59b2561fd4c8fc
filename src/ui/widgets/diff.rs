//! The difference between two pod templates.

use ratatui::text::Line;

use super::lines::{line, prefix};
use crate::model::DiffLine;
use crate::ui::theme::{BAD, GOOD, MUTED};

pub fn diff_lines(diff: &[DiffLine], width: u16) -> Vec<Line<'static>> {
    let lines = diff.iter().flat_map(|diff_line| {
        let (sign, content, style) = match diff_line {
            DiffLine::Same(content) => (' ', content.as_str(), MUTED),
            DiffLine::Removed(content) => ('-', content.as_str(), BAD),
            DiffLine::Added(content) => ('+', content.as_str(), GOOD),
            DiffLine::Gap => (' ', "…", MUTED),
        };
        // By column and not by word, so that a line keeps its indentation.
        let room = usize::from(width).saturating_sub(4).max(2);
        let (mut rows, mut rest, mut sign) = (Vec::new(), content, sign);
        while rows.is_empty() || !rest.is_empty() {
            let row = prefix(rest, room);
            rows.push(line(format!("{sign} {row}"), style));
            (rest, sign) = (&rest[row.len()..], ' ');
        }
        rows
    });
    lines.collect()
}
