//! How the workload got here, in words.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;

use super::chart;
use super::lines::{line, paragraph, put, rule, span};
use super::page::page;
use super::theme::{self, ACCENT, BAD, CAUTION, MUTED, PLAIN};
use crate::app::{App, Panel};
use crate::model::{Happening, Timeline, Uid, Workload};
use ratatui::style::Style;

pub fn draw(app: &App, panel: &Panel, workload: &Workload, area: Rect, buffer: &mut Buffer) {
    let chart_height = (area.height / 2).min(14);
    let [above, area] = area.layout(&Layout::vertical([
        Constraint::Length(chart_height),
        Constraint::Fill(1),
    ]));
    chart::draw(app, workload.uid, above, buffer);
    let title = format!("timeline of {}", workload.label(&app.session.scope));
    page(
        panel,
        &title,
        "newest first",
        lines(app, workload.uid, area.width),
        area,
        buffer,
    );
}

pub fn draw_latest(app: &App, workload: Uid, mut area: Rect, buffer: &mut Buffer) {
    let lines = [rule("timeline", "", area.width)]
        .into_iter()
        .chain(lines(app, workload, area.width));
    put(&mut area, buffer, lines);
}

fn lines(app: &App, workload: Uid, width: u16) -> Vec<Line<'static>> {
    let mut entries = Vec::new();
    for operation in app.session.runner.operations() {
        if operation.plan.workload == workload && !operation.record.stored.is_empty() {
            entries.push((
                operation.started,
                format!("you: {}", operation.plan.summary),
                ACCENT,
            ));
        }
    }
    let timeline = app.session.model.timeline(workload);
    for (at, happening) in timeline.map(Timeline::entries).unwrap_or_default() {
        entries.push((at, happening.to_string(), style_of(&happening)));
    }
    if entries.is_empty() {
        return vec![line(
            "Nothing has changed since rollout-top started.",
            MUTED,
        )];
    }
    entries.sort_by_key(|(at, ..)| *at);
    let newest_first = entries.into_iter().rev();
    newest_first
        .flat_map(|(at, text, style)| {
            paragraph(
                span(format!(" {}  ", at.time_of_day()), MUTED),
                &text,
                style,
                width,
            )
        })
        .collect()
}

fn style_of(happening: &Happening) -> Style {
    match happening {
        Happening::FirstFailure(_) => BAD,
        Happening::Peak { footprint, budget } if footprint > budget => CAUTION,
        Happening::Became(state) => theme::of_state(*state),
        _ => PLAIN,
    }
}
