//! What changed: every rollout that the cluster remembers, by release.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use std::collections::BTreeSet;
use unicode_width::UnicodeWidthStr;

use crate::model::{self, Release, Rollout, RolloutStart, Time, Uid, Workload, shorten};
use crate::session::Session;
use crate::session::config_history::{ConfigWrite, config_unread, config_writes};
use crate::ui::theme::{ACCENT, CAUTION, FOCUS, MUTED, PLAIN, STRONG};
use crate::ui::widgets::lines::{line, paragraph, span, text};
use crate::ui::widgets::page::{Scroll, page};
use crate::ui::workloads::state::{STATE_WIDTH, state_span};

const RELEASE_LIMIT: usize = 50;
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
    let labels = BTreeSet::from_iter(rollouts.map(|(workload, _)| session.scope.label(workload)));
    let longest = labels.iter().map(String::len).max().unwrap_or(0);
    let name_width = longest.min(usize::from(area.width) / 4);
    let name_of = |workload: &Workload| {
        let others = labels.iter().map(String::as_str);
        let name = shorten(&session.scope.label(workload), others, name_width);
        format!("{name:name_width$}")
    };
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
            if is_picked { FOCUS } else { STRONG },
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
            let name = name_of(workload);
            lines.extend(rollout_lines(session, workload, start, &name, area.width));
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
    name: &str,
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
    let state = match rollout.filter(is_the_latest) {
        Some(rollout) => state_span(session, session.world().about(workload, rollout)),
        None => span("· replaced", MUTED),
    };
    let lead = [
        span(format!("   {name} "), PLAIN),
        span(format!("{:STATE_WIDTH$} ", state.content), state.style),
        span(format!("rev {:<2} ", start.number), MUTED),
    ];
    let indent = Span::raw(" ".repeat(lead.iter().map(Span::width).sum()));
    let room = usize::from(width).saturating_sub(indent.width() + 1);
    let words = match start.in_full() {
        words if words.width() <= room => words,
        _ if start.is_first() => "created".into(),
        // Who and why are the same for most of a release, and x has them.
        _ => start.digest(),
    };
    let mut lines = paragraph(indent, &words, PLAIN, width);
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
