//! The revisions that a workload can go back to, and the difference between two of them.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use super::lines::{paragraph, put, rule, tail, text};
use super::page::page;
use super::table::{Column, Table, cell, gap};
use super::theme::{ACCENT, BAD, GOOD, MUTED, PLAIN};
use crate::actions::shared::form::Loadable;
use crate::app::history_browser::HistoryBrowser;
use crate::app::panel::Panel;
use crate::app::state::App;
use crate::model::{DiffLine, StoredRevision, TrackRecords, age, count_of};
use crate::plan::subject::Subject;

pub fn draw(
    app: &App,
    panel: &Panel,
    state: &Loadable<HistoryBrowser>,
    subject: Subject,
    area: Rect,
    buffer: &mut Buffer,
) {
    let title = format!("history of {}", subject.workload.label(&app.session.scope));
    let browser = match state {
        Loadable::Loading => {
            return page(
                panel,
                &title,
                "",
                text("Loading…", PLAIN, area.width),
                area,
                buffer,
            );
        }
        Loadable::Failed(why) => {
            return page(panel, &title, "", text(why, BAD, area.width), area, buffer);
        }
        Loadable::Loaded(browser) => browser,
    };
    let onsets = subject.onsets();
    let revisions = &browser.history.revisions;
    let records = TrackRecords::of(subject.rollout, subject.model);
    let record_of = |revision: &StoredRevision| records.get(revision.number);
    let record = revisions
        .iter()
        .map(|it| record_of(it).name().len())
        .fold(0, usize::max);
    let spare =
        usize::from(area.width).saturating_sub(1 + 5 + 7 + 7 + record + 5 * gap(area.width));
    let image = revisions
        .iter()
        .map(|revision| revision.summary.images.len())
        .max()
        .unwrap_or(0)
        .max(5)
        .min(spare * 3 / 5);
    let columns = [
        Column::right("REV", 5),
        Column::right("AGE", 7),
        Column::left("", 7),
        Column::left("", record),
        Column::left("IMAGE", image),
        Column::left("CHANGE CAUSE", spare - image),
    ];
    let table = Table::new(columns, area.width);
    let height = revisions.len().min(usize::from(area.height) / 3).max(1);
    let rows = revisions
        .iter()
        .enumerate()
        .skip((browser.selected + 1).saturating_sub(height))
        .map(|(index, revision)| {
            let cells = [
                cell(
                    format!(
                        "{}{}",
                        if browser.marked == Some(index) {
                            "● "
                        } else {
                            ""
                        },
                        revision.number
                    ),
                    PLAIN,
                ),
                cell(
                    onsets
                        .began(revision.number)
                        .map_or("unknown".into(), |began| age(subject.now.since(began))),
                    MUTED,
                ),
                cell(
                    if revision.template == browser.history.present.template {
                        "current"
                    } else {
                        ""
                    },
                    ACCENT,
                ),
                cell(
                    record_of(revision).name(),
                    if record_of(revision).is_bad() {
                        BAD
                    } else {
                        GOOD
                    },
                ),
                cell(tail(&revision.summary.images, image), PLAIN),
                cell(&revision.change_cause, MUTED),
            ];
            table.row(index == browser.selected, cells)
        });
    let heading = [
        rule(&title, &count_of(revisions.len(), "revision"), area.width),
        table.heading(),
    ];
    let [mut list, area] = area.layout(&Layout::vertical([
        Constraint::Length(height as u16 + 2),
        Constraint::Fill(1),
    ]));
    put(&mut list, buffer, heading.into_iter().chain(rows));
    let (title, lines) = match browser.compared() {
        None => (
            "diff".into(),
            text(
                "There is no earlier revision to compare with.",
                MUTED,
                area.width,
            ),
        ),
        Some((from, to)) if browser.diff.is_empty() => (
            format!("{} → {}", from.number, to.number),
            text("The templates are the same.", MUTED, area.width),
        ),
        Some((from, to)) => (
            format!("{} → {}", from.number, to.number),
            diff_lines(&browser.diff, area.width),
        ),
    };
    page(panel, &title, "pod template", lines, area, buffer);
}

pub fn diff_lines(diff: &[DiffLine], width: u16) -> Vec<Line<'static>> {
    let lines = diff.iter().flat_map(|line| {
        let (sign, content, style) = match line {
            DiffLine::Same(content) => (' ', content.as_str(), MUTED),
            DiffLine::Removed(content) => ('-', content.as_str(), BAD),
            DiffLine::Added(content) => ('+', content.as_str(), GOOD),
            DiffLine::Gap => (' ', "…", MUTED),
        };
        paragraph(
            Span::styled(format!(" {sign} "), style),
            content,
            style,
            width,
        )
    });
    lines.collect()
}
