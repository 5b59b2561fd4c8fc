//! The overview: which workloads are on screen.

use ratatui::text::Line;

use super::WorkloadOrder;
use super::row::Rows;
use crate::model::Health;
use crate::plan::subject::Subject;
use crate::ui::app::App;
use crate::ui::theme::{MUTED, PLAIN};
use crate::ui::widgets::lines::{line, text};

/// No more of them than `height`.
pub fn lines(app: &App, width: u16, height: u16) -> Vec<Line<'static>> {
    let (list, height) = (&app.workloads, usize::from(height));
    let mut notes = Vec::from_iter(list.omissions.sentence("f shows them"));
    if let marked @ 1.. = list.marked.len() {
        notes.insert(0, format!("{marked} marked"));
    }
    if list.rows.is_empty() {
        let message = text(&why_empty(app), PLAIN, width);
        return [
            vec![Line::default()],
            message,
            vec![line(notes.join(" · "), MUTED)],
        ]
        .concat();
    }
    let total = list.rows.len();
    let subject = |row: usize| app.session.world().subject(list.rows[row]).ok();
    let near: Vec<Subject> = list
        .cursor
        .near(total, height)
        .filter_map(subject)
        .collect();
    let rows = Rows::new(app, &near, width);
    let lines_of = |row| subject(row).map_or(1, |subject| rows.height(subject));

    let is_long = total >= height || (0..total).map(lines_of).sum::<usize>() >= height;
    let is_reordered = list.order != WorkloadOrder::default() || list.cursor.reversed;
    let shows_position = is_long || is_reordered || !notes.is_empty();
    let room = height.saturating_sub(1 + usize::from(shows_position));
    let visible = list.cursor.visible_by(total, room, lines_of);

    let mut lines = vec![rows.heading()];
    let shown = visible.clone().filter_map(subject);
    lines.extend(shown.flat_map(|subject| rows.lines(subject)).take(room));
    // What is below must not move as it scrolls.
    if is_long {
        lines.resize(1 + room, Line::default());
    }
    if shows_position {
        let reversed = if list.cursor.reversed {
            ", reversed"
        } else {
            ""
        };
        let (first, last, order) = (visible.start + 1, visible.end, list.order.name());
        notes.insert(
            0,
            format!("{first}–{last} of {total}, by {order}{reversed}"),
        );
        lines.push(line(notes.join(" · "), MUTED));
    }
    lines
}

fn why_empty(app: &App) -> String {
    let (list, scope) = (&app.workloads, &app.session.scope);
    let way_out = match app.playback {
        Some(_) => "",
        None => " Press N for another namespace.",
    };
    match app.session.model.health() {
        _ if !list.states.is_empty() => "No workload matches the filter.".into(),
        Health::Live => list.omissions.nothing_found(scope) + way_out,
        Health::Loading => "Loading…".into(),
        _ => format!("What is in {} is unknown.{way_out}", scope.place()),
    }
}
