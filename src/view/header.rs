//! Where we are, whether it is live, and how much is in trouble.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::layout::{put, span, tail, text};
use super::theme::{self, BAD, CAUTION, GOOD, MUTED, STRONG};
use crate::app::App;
use crate::model::{Health, State};
use crate::words::{age, count_of};

pub fn draw(app: &App, area: &mut Rect, buffer: &mut Buffer) {
    let width = usize::from(area.width);
    let health = app.model.health();
    let link = match &health {
        Health::Loading => span("○ loading", MUTED),
        Health::Live => span("● live", GOOD),
        Health::Stale { since, .. } => span(format!("○ stale {}", age(app.now.since(*since))), BAD.bold()),
        Health::Unreachable(_) | Health::Unserved(_) => span("○ cannot read", BAD.bold()),
        Health::Forbidden(_) => span("○ not permitted", BAD.bold()),
    };
    let namespace = app.scope.namespace.as_deref().unwrap_or("all namespaces");
    let place =
        tail(&format!("{} › {namespace}", app.setting.context), (width / 2).min(width.saturating_sub(20)).max(1));
    let mut left = Line::from_iter((width >= 80).then(|| span(" rollout-top ", MUTED)));
    left.extend([span(format!(" {place}  "), STRONG)]);
    left.extend(
        app.setting.server_version.iter().filter(|_| width >= 100).map(|version| span(format!("{version}  "), MUTED)),
    );
    left.extend([link]);
    left.extend(app.setting.read_only.then(|| span("  read-only", CAUTION)));

    let mut tallies = tallies(app);
    let joined_width = |tallies: &[Span]| tallies.iter().map(|tally| tally.width() + 3).sum::<usize>();
    // The total goes first, and then the mildest states.
    while !tallies.is_empty() && left.width() + joined_width(&tallies) > width {
        tallies.remove(if tallies[0].style == MUTED { 0 } else { tallies.len() - 1 });
    }
    left.extend([Span::raw(" ".repeat(
        (width + 2).saturating_sub(left.width() + joined_width(&tallies)).min(width.saturating_sub(left.width())),
    ))]);
    for (index, tally) in tallies.into_iter().enumerate() {
        left.extend((index > 0).then(|| span(" · ", MUTED)).into_iter().chain([tally]));
    }
    put(area, buffer, [left]);

    if let Some(why) = health.trouble().filter(|_| health != Health::Loading) {
        let log_in = if app.setting.can_log_in && app.model.needs_login() { " Press L to log in." } else { "" };
        put(
            area,
            buffer,
            text(&format!("{}.{log_in}", why.trim_end_matches('.')), BAD, area.width).into_iter().take(3),
        );
    }
}

fn tallies(app: &App) -> Vec<Span<'static>> {
    let states = &app.workloads.states;
    let total: usize = states.values().sum();
    let unreadable = Some(app.model.unreadable_count()).filter(|count| *count > 0);
    let notable = states.iter().filter(|(state, _)| **state != State::Complete && app.workloads.has_counts());
    (total > 0)
        .then(|| span(count_of(total, "workload"), MUTED))
        .into_iter()
        .chain(unreadable.map(|count| span(format!("{count} unreadable"), CAUTION)))
        .chain(notable.map(|(state, count)| span(format!("{count} {}", state.name()), theme::of_state(*state))))
        .collect()
}
