//! A container's log, filled from the bottom.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;

use super::lines::{height_of, prefix, put, rule, span, text};
use super::theme::{ACCENT, BAD, HIGHLIGHT, MUTED, PLAIN};
use crate::app::logs::{LogState, Logs};

pub fn draw(logs: &Logs, mut area: Rect, buffer: &mut Buffer) {
    let position = match (&logs.state, logs.below) {
        (LogState::Opening, _) => "opening".into(),
        (LogState::Following, 0) if !logs.previous => "following".into(),
        (_, 0) => "ended".into(),
        (_, below) => format!("{below} lines below"),
    };
    let dropped = if logs.dropped > 0 {
        format!(" · {} older lines let go", logs.dropped)
    } else {
        String::new()
    };
    let title = format!(
        "{}logs of {}",
        if logs.previous { "previous " } else { "" },
        logs.pod.name
    );
    let containers = logs.containers.iter().enumerate().map(|(index, name)| {
        if index == logs.container {
            span(format!(" [{name}]"), ACCENT.bold())
        } else {
            span(format!(" {name}"), MUTED)
        }
    });
    let heading = [
        rule(&title, &(position + &dropped), area.width),
        containers.collect(),
    ];
    put(&mut area, buffer, heading);
    let remark = match &logs.state {
        LogState::Failed(why) => text(why, BAD, area.width),
        LogState::Following | LogState::Ended if logs.lines.is_empty() => {
            text("No output.", MUTED, area.width)
        }
        _ => Vec::new(),
    };
    if logs.lines.is_empty() {
        return put(&mut area, buffer, remark);
    }
    let [mut area, mut below] =
        area.layout(&Layout::vertical([Constraint::Fill(1), height_of(&remark)]));
    put(&mut below, buffer, remark);

    let (mut rows, mut shown) = (Vec::new(), 0);
    for line in logs.lines.iter().rev().skip(logs.below) {
        if rows.len() >= area.height.into() {
            break;
        }
        rows.extend(rows_of(logs, line, area.width.into()).into_iter().rev());
        shown += 1;
    }
    logs.page.set(shown);
    rows.truncate(area.height.into());
    put(&mut area, buffer, rows.into_iter().rev());
}

fn rows_of(logs: &Logs, line: &str, width: usize) -> Vec<Line<'static>> {
    let matches = logs.matches(line);
    let (mut rows, mut start) = (Vec::new(), 0);
    loop {
        let end = if logs.wrap && width > 2 {
            start + prefix(&line[start..], width - 1).len()
        } else {
            line.len()
        };
        let (mut row, mut at) = (Line::from(" "), start);
        for found in matches
            .iter()
            .filter(|found| found.start < end && found.end > start)
        {
            let (from, until) = (found.start.max(start), found.end.min(end));
            row.extend([
                span(&line[at..from], PLAIN),
                span(&line[from..until], HIGHLIGHT),
            ]);
            at = until;
        }
        rows.push(row + span(&line[at..end], PLAIN));
        if end == line.len() || end == start {
            return rows;
        }
        start = end;
    }
}
