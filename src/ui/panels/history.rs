//! A workload's revisions, and the two that are being compared.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};

use crate::actions::shared::form::Loadable;
use crate::model::{
    DiffLine, RevisionHistory, StoredRevision, TrackRecords, age, count_of, shorten_image,
    template_diff,
};
use crate::plan::subject::Subject;
use crate::session::Session;
use crate::ui::theme::{ACCENT, BAD, GOOD, MUTED, PLAIN};
use crate::ui::widgets::diff::diff_lines;
use crate::ui::widgets::lines::{focused_rule, put, rule, text};
use crate::ui::widgets::page::{Scroll, page, scrolled};
use crate::ui::widgets::table::{Column, Table, cell, gap};

#[derive(Debug)]
pub struct HistoryBrowser {
    pub history: RevisionHistory,
    pub selected: usize,
    /// The revision to compare with. Without one, it is the one before the selected.
    pub marked: Option<usize>,
    pub diff: Vec<DiffLine>,
}

impl HistoryBrowser {
    pub fn new(history: RevisionHistory) -> Self {
        let mut browser = Self {
            history,
            selected: 0,
            marked: None,
            diff: Vec::new(),
        };
        browser.select(0);
        browser
    }

    /// From which revision to which.
    pub fn compared(&self) -> Option<(&StoredRevision, &StoredRevision)> {
        self.history
            .revisions
            .get(self.marked.unwrap_or(self.selected + 1))
            .zip(self.history.revisions.get(self.selected))
    }

    fn selected_number(&self) -> i64 {
        let selected = self.history.revisions.get(self.selected);
        selected.map_or(0, |revision| revision.number)
    }

    pub fn select(&mut self, index: usize) {
        self.selected = index.min(self.history.revisions.len().saturating_sub(1));
        self.diff = self
            .compared()
            .map(|(from, to)| template_diff(&from.template, &to.template))
            .unwrap_or_default();
    }

    pub fn toggle_mark(&mut self) {
        self.marked = (self.marked != Some(self.selected)).then_some(self.selected);
        self.select(self.selected);
    }
}

pub fn draw(
    session: &Session,
    scroll: &Scroll,
    state: &Loadable<HistoryBrowser>,
    subject: Subject,
    area: Rect,
    buffer: &mut Buffer,
) {
    let title = format!("history of {}", session.scope.label(subject.workload));
    let browser = match state {
        Loadable::Loading => {
            return page(
                scroll,
                &title,
                "",
                text("Loading…", PLAIN, area.width),
                area,
                buffer,
            );
        }
        Loadable::Failed(why) => {
            return page(scroll, &title, "", text(why, BAD, area.width), area, buffer);
        }
        Loadable::Loaded(browser) => browser,
    };
    let rollout_starts = subject.rollout_starts();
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
    let images = Vec::from_iter(revisions.iter().map(|it| it.summary.images.as_str()));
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
                    rollout_starts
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
                cell(
                    shorten_image(&revision.summary.images, &images, image),
                    PLAIN,
                ),
                cell(&revision.change_cause, MUTED),
            ];
            table.row(index == browser.selected, cells)
        });
    let heading = [
        focused_rule(&title, &count_of(revisions.len(), "revision"), area.width),
        table.heading(),
    ];
    let [mut list, area] = area.layout(&Layout::vertical([
        Constraint::Length(height as u16 + 2),
        Constraint::Fill(1),
    ]));
    put(&mut list, buffer, heading.into_iter().chain(rows));
    let (title, lines) = match browser.compared() {
        None => (
            browser.selected_number().to_string(),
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
    let title = format!("revision {title}");
    scrolled(scroll, rule, &title, "pod template", lines, area, buffer);
}
