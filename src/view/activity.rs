//! The operator's own changes: the latest as it happens, and all on request.

use super::lines::{fit, line, paragraph, rule, span};
use super::page::page;
use super::theme::{ACCENT, BAD, CAUTION, GOOD, MUTED, PLAIN, STRONG};
use crate::app::{App, Panel, PanelKind};
use crate::change::{Ending, Entry, StepState};
use crate::session::Session;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;
use std::time::Duration;

const GOOD_NEWS_STAYS: Duration = Duration::from_secs(6);
const BAD_NEWS_STAYS: Duration = Duration::from_secs(30);

/// For the bottom of this area.
pub fn latest(app: &App, area: Rect) -> Vec<Line<'static>> {
    let lists_them_all = app
        .panel
        .as_ref()
        .is_some_and(|panel| matches!(panel.kind, PanelKind::Changes));
    let entry = match in_view(&app.session) {
        Some(entry) if !lists_them_all && app.dialog().is_none() => entry,
        _ => return Vec::new(),
    };
    let operation = &entry.operation;
    let mut lines = steps(entry, area.width);
    let room = usize::from(area.height / 3).max(1);
    lines.drain(..lines.len().saturating_sub(room));
    let keys = match operation.ending() {
        None if operation.can_skip_wait() => "W skips the wait · K stops",
        None => "K stops",
        Some(_) => "m lists all",
    };
    let detail = format!("{} · {keys}", operation.standing());
    // How it stands matters more than the end of what it is.
    let room = usize::from(area.width).saturating_sub(operation.standing().len() + 8);
    let title = fit(Line::from(operation.plan.summary.to_string()), room).to_string();
    lines.insert(0, rule(&title, &detail, area.width));
    lines
}

/// The one with the latest news, or else one under way.
fn in_view(session: &Session) -> Option<&Entry> {
    let is_fresh = |entry: &&Entry| {
        let went_well =
            entry.operation.ending() == Some(Ending::Done) && entry.overwritten.is_none();
        let stays = if went_well {
            GOOD_NEWS_STAYS
        } else {
            BAD_NEWS_STAYS
        };
        entry.news_at.is_none_or(|at| session.now.since(at) < stays)
    };
    let fresh = session.runner.entries().iter().filter(is_fresh);
    fresh.max_by_key(|entry| entry.news_at.unwrap_or(entry.operation.started))
}

pub fn draw_journal(app: &App, panel: &Panel, area: Rect, buffer: &mut Buffer) {
    let mut lines = Vec::new();
    for entry @ Entry { operation, .. } in app.session.runner.entries().iter().rev() {
        let time = span(format!(" {}  ", operation.started.time_of_day()), MUTED);
        let heading = format!("{} ({})", operation.plan.summary, operation.standing());
        lines.extend(paragraph(time, &heading, STRONG, area.width));
        lines.extend(steps(entry, area.width));
        lines.push(Line::default());
    }
    if lines.is_empty() {
        lines.push(line("You have changed nothing.", PLAIN));
    }
    page(
        panel,
        "my changes",
        "newest first, printed on exit",
        lines,
        area,
        buffer,
    );
}

fn steps(entry: &Entry, width: u16) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    let mut add = |mark: char, mark_style, text: String, style| {
        lines.extend(paragraph(
            span(format!(" {mark} "), mark_style),
            &text,
            style,
            width,
        ));
    };
    for (state, fact) in &entry.operation.record.log {
        match state {
            StepState::Done => add(state.mark(), GOOD, fact.to_string(), PLAIN),
            StepState::Failed => add(state.mark(), BAD, fact.to_string(), BAD),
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
