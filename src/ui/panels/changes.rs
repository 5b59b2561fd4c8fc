//! The changes that still stand, whoever made them, and the journal of this run's own.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;

use crate::model::{ChangedField, Uid, UnrevertedChange, Workload, name_list};
use crate::plan::change::Intent;
use crate::runner::{Entry, OperationId};
use crate::session::Session;
use crate::ui::theme::{ACCENT, FOCUS, MUTED, PLAIN, STRONG};
use crate::ui::widgets::lines::{line, paragraph, rule, span};
use crate::ui::widgets::page::{Scroll, page};
use crate::ui::widgets::steps::steps;

pub fn draw(
    session: &Session,
    scroll: &Scroll,
    picked: Option<&Revertible>,
    area: Rect,
    buffer: &mut Buffer,
) {
    let mut rows = Vec::new();
    if let Ok(inverses) = session.runner.last_inverses() {
        let summary = |(id, _): &(OperationId, Intent)| match id {
            OperationId::Entry(index) => {
                Some(&session.runner.entries()[*index].operation.plan.summary)
            }
            _ => None,
        };
        let summaries = Vec::from_iter(inverses.iter().rev().filter_map(summary));
        let text = format!("my last change: {}", name_list(&summaries, 1));
        rows.push((Revertible::MyLast, text));
    }
    for (workload, change) in unreverted_changes(session) {
        let text = format!(
            "{}: {}{}",
            session.scope.label(workload),
            change.in_full(session.now),
            session.model.doubt_about(workload, change)
        );
        rows.push((
            Revertible::Unreverted(workload.uid, change.to.field()),
            text,
        ));
    }
    let mut lines = Vec::new();
    for (row, text) in rows {
        if Some(&row) == picked {
            scroll.reveal(lines.len()..lines.len() + 1);
            lines.push(Line::from(vec![span("▌", ACCENT), span(text, FOCUS)]));
        } else {
            lines.push(line(text, PLAIN));
        }
    }
    if unreverted_changes(session).next().is_none() {
        lines.push(line(
            "No change made with rollout-top is still in place here.",
            MUTED,
        ));
    }
    lines.push(Line::default());
    lines.push(rule(
        "my changes",
        "newest first, printed on exit",
        area.width,
    ));
    lines.extend(journal(session, area.width));
    page(scroll, "changes still in place", "", lines, area, buffer);
}

fn journal(session: &Session, width: u16) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    for entry @ Entry { operation, .. } in session.runner.entries().iter().rev() {
        let time = span(format!(" {}  ", operation.started.time_of_day()), MUTED);
        let heading = format!("{} ({})", operation.plan.summary, operation.outcome());
        lines.extend(paragraph(time, &heading, STRONG, width));
        lines.extend(steps(entry, width));
        lines.push(Line::default());
    }
    if lines.is_empty() {
        lines.push(line("You have changed nothing.", PLAIN));
    }
    lines
}

/// What `U` can take back.
#[derive(Clone, Debug, PartialEq)]
pub enum Revertible {
    MyLast,
    Unreverted(Uid, ChangedField),
}

pub fn unreverted_changes(
    session: &Session,
) -> impl Iterator<Item = (&Workload, &UnrevertedChange)> {
    let model = &session.model;
    model.rollouts().flat_map(move |(workload, _)| {
        let changes = model.unreverted_changes(workload);
        changes.map(move |change| (workload, change))
    })
}

pub fn revertibles(session: &Session) -> Vec<Revertible> {
    let mine = session
        .runner
        .last_inverses()
        .ok()
        .map(|_| Revertible::MyLast);
    let noted = unreverted_changes(session)
        .map(|(workload, change)| Revertible::Unreverted(workload.uid, change.to.field()));
    mine.into_iter().chain(noted).collect()
}
