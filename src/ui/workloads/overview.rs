//! The overview: which workloads are on screen.

use ratatui::text::Line;
use std::ops::Range;

use super::row::Rows;
use super::{WorkloadList, WorkloadOrder};
use crate::model::{Harm, Health};
use crate::plan::subject::Subject;
use crate::ui::app::App;
use crate::ui::theme::{BAD, CAUTION, MUTED, PLAIN};
use crate::ui::widgets::lines::{line, span, text};

/// No more of them than `height`.
pub fn lines(app: &App, width: u16, height: u16) -> Vec<Line<'static>> {
    let (list, height) = (&app.workloads, usize::from(height));
    let mut notes = Vec::from_iter(list.omissions.sentence("press f to show them"));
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
            format!("{first}–{last} of {total}, sorted by {order}{reversed}"),
        );
        let mut position = trouble_out_of_sight(list, visible);
        position.extend(line(notes.join(" · "), MUTED));
        lines.push(position);
    }
    lines
}

fn trouble_out_of_sight(list: &WorkloadList, visible: Range<usize>) -> Line<'static> {
    let sides = [
        ("↑", "above", 0..visible.start),
        ("↓", "below", visible.end..usize::MAX),
    ];
    let mut marks = Line::default();
    for (arrow, side, rows) in sides.into_iter().filter(|_| list.has_counts()) {
        let hidden = list.troubled_rows.iter().filter(|it| rows.contains(&it.0));
        let harms = hidden.map(|(_, harm)| *harm);
        if let Some(worst) = harms.clone().min() {
            let style = if worst == Harm::Outage { BAD } else { CAUTION };
            let words = format!(" {arrow} {} in trouble {side} ", harms.count());
            marks += span(words, style.bold());
        }
    }
    marks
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
