//! Lines, rules and wrapped text, cut to fit with a mark that says so.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use tui_input::Input;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::ui::theme::{FOCUS, HIGHLIGHT, MUTED, STRONG};

pub fn span(text: impl ToString, style: Style) -> Span<'static> {
    Span::styled(text.to_string(), style)
}

/// Indented by one column, as all body text is.
pub fn line(text: impl std::fmt::Display, style: Style) -> Line<'static> {
    Line::from(span(format!(" {text}"), style))
}

/// Draws as many lines as fit at the top of the area, and takes them off it.
pub fn put<'a>(area: &mut Rect, buffer: &mut Buffer, lines: impl IntoIterator<Item = Line<'a>>) {
    let mut drawn = 0;
    for (row, line) in area.rows().zip(lines) {
        buffer.set_line(row.x, row.y, &fit(line, row.width.into()), row.width);
        drawn += 1;
    }
    [_, *area] = area.layout(&Layout::vertical([
        Constraint::Length(drawn),
        Constraint::Fill(1),
    ]));
}

/// Exactly as tall as the lines.
pub fn height_of(lines: &[Line]) -> Constraint {
    Constraint::Length(lines.len().try_into().unwrap_or(u16::MAX))
}

/// The text, with a block where the cursor is.
pub fn input(input: &Input, focused: bool, style: Style) -> Vec<Span<'static>> {
    let mut characters = input.value().chars();
    let before: String = characters.by_ref().take(input.cursor()).collect();
    let cursor = span(
        characters.next().unwrap_or(' '),
        if focused { HIGHLIGHT } else { style },
    );
    vec![
        span(before, style),
        cursor,
        span(characters.as_str(), style),
    ]
}

pub fn fit(mut line: Line<'_>, width: usize) -> Line<'_> {
    if line.width() <= width {
        return line;
    }
    let mut left = width;
    line.spans.retain_mut(|span| {
        let has_room = left > 0;
        if span.width() >= left {
            span.content = (prefix(&span.content, left.saturating_sub(1)).to_owned() + "…").into();
            left = 0;
        }
        left = left.saturating_sub(span.width());
        has_room
    });
    line
}

/// The longest start of the text that fits.
pub fn prefix(text: &str, width: usize) -> &str {
    let mut used = 0;
    let overflow = text.char_indices().find(|(_, character)| {
        used += character.width().unwrap_or(0);
        used > width
    });
    overflow.map_or(text, |(index, _)| &text[..index])
}

/// Pods and revisions differ at their end, so it is their start that is cut.
pub fn tail(text: &str, width: usize) -> String {
    let fitting = text
        .char_indices()
        .map(|(index, _)| &text[index..])
        .find(|rest| rest.width() < width);
    if text.width() <= width {
        text.into()
    } else {
        format!("…{}", fitting.unwrap_or_default())
    }
}

/// `─ title ── detail ──────`
pub fn rule(title: &str, detail: &str, width: u16) -> Line<'static> {
    rule_with(span(title, STRONG), muted(detail), width)
}

/// The same for the panel that the keys go to.
pub fn focused_rule(title: &str, detail: &str, width: u16) -> Line<'static> {
    rule_with(span(format!(" {title} "), FOCUS), muted(detail), width)
}

fn muted(detail: &str) -> Vec<Span<'static>> {
    Vec::from_iter((!detail.is_empty()).then(|| span(format!("{detail} "), MUTED)))
}

pub fn rule_with(title: Span<'static>, detail: Vec<Span<'static>>, width: u16) -> Line<'static> {
    let gap = if title.style == FOCUS { "" } else { " " };
    let mut line = Line::from(vec![span(format!("─{gap}"), MUTED), title, Span::raw(gap)]);
    line.extend((!detail.is_empty()).then(|| span("── ", MUTED)));
    line.extend(detail);
    let rest = usize::from(width).saturating_sub(line.width());
    line + span("─".repeat(rest), MUTED)
}

/// Wrapped under its own start, after a lead such as a bullet or a time.
pub fn paragraph(lead: Span<'static>, text: &str, style: Style, width: u16) -> Vec<Line<'static>> {
    let indent = lead.width();
    let options = textwrap::Options::new(usize::from(width).saturating_sub(indent + 1).max(8));
    let options = options.word_splitter(textwrap::WordSplitter::NoHyphenation);
    let leads = std::iter::once(lead).chain(std::iter::repeat(Span::raw(" ".repeat(indent))));
    textwrap::wrap(text, options)
        .into_iter()
        .zip(leads)
        .map(|(text, lead)| Line::from(vec![lead, span(text, style)]))
        .collect()
}

/// No more than so many, with a mark if there were.
pub fn within(mut lines: Vec<Line<'static>>, limit: usize) -> Vec<Line<'static>> {
    if lines.len() > limit {
        lines.truncate(limit);
        lines
            .last_mut()
            .into_iter()
            .for_each(|last| *last += span("…", MUTED));
    }
    lines
}

pub fn text(text: &str, style: Style, width: u16) -> Vec<Line<'static>> {
    paragraph(Span::raw(" "), text, style, width)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_characters_are_cut_by_the_columns_that_they_take() {
        assert_eq!(fit(Line::from("日本語です"), 6).to_string(), "日本…");
        assert_eq!(tail("日本語です", 6), "…です");
    }
}
