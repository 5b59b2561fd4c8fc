//! The difference between two pod templates.

use ratatui::text::{Line, Span};

use super::lines::paragraph;
use crate::model::DiffLine;
use crate::ui::theme::{BAD, GOOD, MUTED};

pub fn diff_lines(diff: &[DiffLine], width: u16) -> Vec<Line<'static>> {
    let lines = diff.iter().flat_map(|line| {
        let (sign, content, style) = match line {
            DiffLine::Same(content) => (' ', content.as_str(), MUTED),
            DiffLine::Removed(content) => ('-', content.as_str(), BAD),
            DiffLine::Added(content) => ('+', content.as_str(), GOOD),
            DiffLine::Gap => (' ', "…", MUTED),
        };
        paragraph(
            Span::styled(format!(" {sign} "), style),
            content,
            style,
            width,
        )
    });
    lines.collect()
}
