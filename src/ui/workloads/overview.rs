//! The overview: which workloads are on screen.

use ratatui::text::Line;
use std::ops::Range;

use super::WorkloadOrder;
use super::row::{Row, Rows};
use crate::model::{Harm, Health};
use crate::ui::app::App;
use crate::ui::contexts::Contexts;
use crate::ui::theme::{BAD, CAUTION, MUTED, PLAIN};
use crate::ui::widgets::cursor::Cursor;
use crate::ui::widgets::lines::{line, span, text};

/// The rows of one context, or of several together.
pub struct Listing<'a> {
    /// The context that keys act on.
    pub app: &'a App,
    pub several: Option<&'a Contexts>,
}

impl<'a> Listing<'a> {
    pub fn troubled_rows(&self) -> &'a [(usize, Harm)] {
        match self.several {
            Some(contexts) => &contexts.list.troubled_rows,
            None if self.app.workloads.has_counts() => &self.app.workloads.troubled_rows,
            None => &[],
        }
    }

    fn cursor_and_total(&self) -> (&'a Cursor, usize) {
        match self.several {
            Some(contexts) => (&contexts.list.cursor, contexts.list.rows.len()),
            None => (&self.app.workloads.cursor, self.app.workloads.rows.len()),
        }
    }

    fn row(&self, index: usize) -> Option<Row<'a>> {
        let (app, uid) = match self.several {
            Some(contexts) => {
                let row = contexts.list.rows.get(index)?;
                (&contexts.apps[row.context], row.workload)
            }
            None => (self.app, *self.app.workloads.rows.get(index)?),
        };
        Some(Row {
            app,
            subject: app.session.world().subject(uid).ok()?,
            is_selected: std::ptr::eq(app, self.app) && app.workloads.cursor.selected == Some(uid),
        })
    }
}

/// No more of them than `height`.
pub fn lines(listing: &Listing, width: u16, height: u16) -> Vec<Line<'static>> {
    let (list, height) = (&listing.app.workloads, usize::from(height));
    let (cursor, total) = listing.cursor_and_total();
    let mut notes = Vec::from_iter(list.omissions.sentence("press f to show them"));
    if let marked @ 1.. = list.marked.len() {
        notes.insert(0, format!("{marked} marked"));
    }
    if total == 0 {
        let message = text(&why_empty(listing.app), PLAIN, width);
        return [
            vec![Line::default()],
            message,
            vec![line(notes.join(" · "), MUTED)],
        ]
        .concat();
    }
    let row = |index| listing.row(index);
    let near = Vec::from_iter(cursor.near(total, height).filter_map(row));
    let rows = Rows::new(&near, listing.several.is_some(), width);
    let lines_of = |index| row(index).map_or(1, |row| rows.height(row));

    let is_long = total >= height || (0..total).map(lines_of).sum::<usize>() >= height;
    let is_reordered = list.order != WorkloadOrder::default() || list.cursor.reversed;
    let shows_position = is_long || is_reordered || !notes.is_empty();
    let room = height.saturating_sub(1 + usize::from(shows_position));
    let visible = cursor.visible_by(total, room, lines_of);

    let mut lines = vec![rows.heading()];
    let shown = visible.clone().filter_map(row);
    lines.extend(shown.flat_map(|row| rows.lines(row)).take(room));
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
        let mut position = trouble_out_of_sight(listing.troubled_rows(), visible);
        position.extend(line(notes.join(" · "), MUTED));
        lines.push(position);
    }
    lines
}

fn trouble_out_of_sight(troubled_rows: &[(usize, Harm)], visible: Range<usize>) -> Line<'static> {
    let sides = [
        ("↑", "above", 0..visible.start),
        ("↓", "below", visible.end..usize::MAX),
    ];
    let mut marks = Line::default();
    for (arrow, side, rows) in sides {
        let hidden = troubled_rows.iter().filter(|it| rows.contains(&it.0));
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
