//! How the workload got here, in words.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::chart;
use super::layout::{line, page, paragraph, put, rule, span, take_top};
use super::theme::{self, BAD, CAUTION, MUTED, PLAIN};
use crate::app::{App, Panel};
use crate::model::{Happening, Timeline, Uid, Workload};

pub fn draw(app: &App, panel: &Panel, workload: &Workload, mut area: Rect, buffer: &mut Buffer) {
    let chart_height = (area.height / 2).min(14);
    chart::draw(app, workload.uid, take_top(&mut area, chart_height), buffer);
    let title = format!("timeline of {}", workload.label(&app.scope));
    page(panel, &title, "newest first", lines(app, workload.uid, area.width), area, buffer);
}

pub fn draw_latest(app: &App, workload: Uid, mut area: Rect, buffer: &mut Buffer) {
    let lines = [rule("timeline", "", area.width)].into_iter().chain(lines(app, workload, area.width));
    put(&mut area, buffer, lines);
}

fn lines(app: &App, workload: Uid, width: u16) -> Vec<Line<'static>> {
    let timeline = app.model.timeline(workload).map(Timeline::entries).unwrap_or_default();
    let entries = timeline.iter().rev().flat_map(|(at, happening)| {
        let style = match happening {
            Happening::FirstFailure(_) => BAD,
            Happening::Peak { footprint, budget } if footprint > budget => CAUTION,

            Happening::Became(state) => theme::of_state(*state),
            _ => PLAIN,
        };
        paragraph(span(format!(" {}  ", at.time_of_day()), MUTED), &happening.to_string(), style, width)
    });
    entries.chain(timeline.is_empty().then(|| line("Nothing has changed since rollout-top started.", MUTED))).collect()
}
