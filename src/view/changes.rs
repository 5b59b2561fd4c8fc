//! The changes that still stand, whoever made them, and the journal of this run's own.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::activity::steps;
use super::lines::{line, paragraph, rule, span};
use super::page::page;
use super::theme::{ACCENT, MUTED, PLAIN, STRONG};
use crate::app::panel::{Panel, Revertible};
use crate::app::state::App;
use crate::runner::Entry;

pub fn draw(app: &App, panel: &Panel, picked: Option<Revertible>, area: Rect, buffer: &mut Buffer) {
    let mut rows = Vec::new();
    if app.revertibles().first() == Some(&Revertible::MyLast) {
        rows.push((Revertible::MyLast, "my last change".to_owned()));
    }
    for (workload, change) in app.standing_changes() {
        let text = format!(
            "{}: {}",
            workload.label(&app.session.scope),
            change.in_full(app.session.now)
        );
        rows.push((Revertible::Standing(workload.uid, change.to.dial()), text));
    }
    let mut lines = Vec::new();
    for (row, text) in rows {
        if Some(row) == picked {
            panel.reveal(lines.len()..lines.len() + 1);
            lines.push(Line::from(vec![span("▌", ACCENT), span(text, STRONG)]));
        } else {
            lines.push(line(text, PLAIN));
        }
    }
    if app.standing_changes().next().is_none() {
        lines.push(line("No scale, bounds or pause is noted here.", MUTED));
    }
    lines.push(Line::default());
    lines.push(rule(
        "my changes",
        "newest first, printed on exit",
        area.width,
    ));
    lines.extend(journal(app, area.width));
    page(panel, "changes that stand", "", lines, area, buffer);
}

fn journal(app: &App, width: u16) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    for entry @ Entry { operation, .. } in app.session.runner.entries().iter().rev() {
        let time = span(format!(" {}  ", operation.started.time_of_day()), MUTED);
        let heading = format!("{} ({})", operation.plan.summary, operation.standing());
        lines.extend(paragraph(time, &heading, STRONG, width));
        lines.extend(steps(entry, width));
        lines.push(Line::default());
    }
    if lines.is_empty() {
        lines.push(line("You have changed nothing.", PLAIN));
    }
    lines
}
