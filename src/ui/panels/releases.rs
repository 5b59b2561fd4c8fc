//! What changed: every rollout that the cluster remembers, by release.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use crate::model::{self, Release, Rollout, RolloutStart, Time, Uid, Workload};
use crate::session::Session;
use crate::session::config_history::{ConfigWrite, config_unread, config_writes};
use crate::ui::theme::{self, ACCENT, CAUTION, MUTED, PLAIN, STRONG};
use crate::ui::widgets::lines::{both_ends, line, paragraph, span, text};
use crate::ui::widgets::page::{Scroll, page};

const RELEASE_LIMIT: usize = 50;
const STATE_WIDTH: usize = 11;
/// Of one release.
const ROLLOUT_LIMIT: usize = 8;
const PICKED_ROLLOUT_LIMIT: usize = 100;

pub fn draw(
    session: &Session,
    scroll: &Scroll,
    picked: Option<ReleaseKey>,
    area: Rect,
    buffer: &mut Buffer,
) {
    let releases = recent_releases(session);
    let rollouts = releases.iter().flat_map(|release| &release.rollouts);
    let names = rollouts.map(|(workload, _)| session.scope.label(workload).len());
    let name_width = names.max().unwrap_or(0).min(usize::from(area.width) / 4);
    let mut lines = Vec::new();
    let mut writes = config_writes(session, Time::default())
        .into_iter()
        .peekable();
    let config_lines = |write: ConfigWrite| text(&write.sentence(session.now), CAUTION, area.width);
    for release in &releases {
        while let Some(write) = writes.next_if(|it| Some(it.change.at()) >= release.began()) {
            lines.extend(config_lines(write));
        }
        let (is_picked, first) = (key_of(release) == picked, lines.len());
        let title = span(
            release.title(session.now),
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
        for (workload, start) in release.rollouts.iter().take(limit) {
            lines.extend(rollout_lines(
                session, workload, start, name_width, area.width,
            ));
        }
        if let more @ 1.. = release.rollouts.len().saturating_sub(limit) {
            lines.push(line(format!("  and {more} more"), MUTED));
        }
        if is_picked {
            scroll.reveal(first..lines.len());
        }
    }
    lines.extend(writes.flat_map(config_lines));
    lines.extend(
        config_unread(session)
            .iter()
            .flat_map(|it| text(it, MUTED, area.width)),
    );
    if lines.is_empty() {
        lines.push(line("The cluster remembers no rollout here.", PLAIN));
    }
    page(scroll, "what changed", "newest first", lines, area, buffer);
}

fn rollout_lines(
    session: &Session,
    workload: &Workload,
    start: &RolloutStart,
    name_width: usize,
    width: u16,
) -> Vec<Line<'static>> {
    let rollout = session
        .model
        .rollout(workload.uid)
        .map(|(_, rollout)| rollout);
    let is_the_latest = |rollout: &&Rollout| {
        rollout
            .revisions
            .iter()
            .all(|it| it.number <= Some(start.number))
    };
    let (state, style) = match rollout.filter(is_the_latest) {
        Some(rollout) => (rollout.state_name(), theme::of_state(rollout.state)),
        None => ("superseded", MUTED),
    };
    let name = both_ends(&session.scope.label(workload), name_width);
    let lead = [
        span(format!("   {name:name_width$}  "), PLAIN),
        span(format!("{state:STATE_WIDTH$} "), style),
        span(format!("rev {:<3} ", start.number), MUTED),
    ];
    let indent = Span::raw(" ".repeat(lead.iter().map(Span::width).sum()));
    let mut lines = paragraph(indent, &start.in_full(), PLAIN, width);
    if let Some(first) = lines.first_mut() {
        first.spans.splice(..1, lead);
    }
    lines
}

/// A release goes by its first rollout: the workload, and the revision's number.
pub type ReleaseKey = (Uid, i64);

pub fn key_of(release: &Release) -> Option<ReleaseKey> {
    let (workload, start) = release.rollouts.first()?;
    Some((workload.uid, start.number))
}

/// Newest first.
pub fn recent_releases(session: &Session) -> Vec<Release<'_>> {
    let mut releases = model::releases(&session.model, Time::default(), session.now);
    releases.truncate(RELEASE_LIMIT);
    releases
}
