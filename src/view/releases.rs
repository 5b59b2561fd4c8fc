//! What changed: every rollout that the cluster remembers, by release.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::lines::{both_ends, line, paragraph, span};
use super::page::page;
use super::theme::{self, ACCENT, MUTED, PLAIN, STRONG};
use crate::app::panel::{Panel, ReleaseKey};
use crate::app::picked::key_of;
use crate::app::state::App;
use crate::model::{Onset, Rollout, Workload};

const STATE_WIDTH: usize = 11;
/// Of one release.
const ROLLOUT_LIMIT: usize = 8;
const PICKED_ROLLOUT_LIMIT: usize = 100;

pub fn draw(app: &App, panel: &Panel, picked: Option<ReleaseKey>, area: Rect, buffer: &mut Buffer) {
    let releases = app.releases();
    let rollouts = releases.iter().flat_map(|release| &release.rollouts);
    let names = rollouts.map(|(workload, _)| workload.label(&app.session.scope).len());
    let name_width = names.max().unwrap_or(0).min(usize::from(area.width) / 4);
    let mut lines = Vec::new();
    for release in &releases {
        let (is_picked, first) = (key_of(release) == picked, lines.len());
        let title = span(
            release.title(app.session.now),
            if is_picked { ACCENT.bold() } else { STRONG },
        );
        lines.push(Line::from(vec![
            span(if is_picked { "▌" } else { " " }, ACCENT),
            title,
        ]));
        let limit = if is_picked {
            PICKED_ROLLOUT_LIMIT
        } else {
            ROLLOUT_LIMIT
        };
        for (workload, onset) in release.rollouts.iter().take(limit) {
            lines.extend(rollout_lines(app, workload, onset, name_width, area.width));
        }
        if let more @ 1.. = release.rollouts.len().saturating_sub(limit) {
            lines.push(line(format!("  and {more} more"), MUTED));
        }
        if is_picked {
            panel.reveal(first..lines.len());
        }
    }
    if lines.is_empty() {
        lines.push(line("The cluster remembers no rollout here.", PLAIN));
    }
    page(panel, "what changed", "newest first", lines, area, buffer);
}

fn rollout_lines(
    app: &App,
    workload: &Workload,
    onset: &Onset,
    name_width: usize,
    width: u16,
) -> Vec<Line<'static>> {
    let rollout = app
        .session
        .model
        .rollout(workload.uid)
        .map(|(_, rollout)| rollout);
    let is_the_latest = |rollout: &&Rollout| {
        rollout
            .revisions
            .iter()
            .all(|it| it.number <= Some(onset.number))
    };
    let (state, style) = match rollout.filter(is_the_latest) {
        Some(rollout) => (rollout.state_name(), theme::of_state(rollout.state)),
        None => ("superseded", MUTED),
    };
    let name = both_ends(&workload.label(&app.session.scope), name_width);
    let lead = [
        span(format!("   {name:name_width$}  "), PLAIN),
        span(format!("{state:STATE_WIDTH$} "), style),
        span(format!("rev {:<3} ", onset.number), MUTED),
    ];
    let indent = Span::raw(" ".repeat(lead.iter().map(Span::width).sum()));
    let mut lines = paragraph(indent, &onset.in_full(), PLAIN, width);
    if let Some(first) = lines.first_mut() {
        first.spans.splice(..1, lead);
    }
    lines
}
