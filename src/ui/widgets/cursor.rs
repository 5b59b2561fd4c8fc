//! A list's selection, filter and scrolling.

use std::cell::Cell;
use std::ops::Range;
use std::time::Duration;
use tui_input::Input;

use crate::model::{Time, Uid};
use crate::ui::keymap::Movement;

/// A key that comes sooner than this was pressed for what was there before.
const REACTION_TIME: Duration = Duration::from_secs(1);

/// The selection follows an object, not a row.
#[derive(Debug, Default)]
pub struct Cursor {
    pub selected: Option<Uid>,
    pub filter: Input,

    pub reversed: bool,
    /// Where the selection was, for when its object goes.
    row: usize,
    /// The first row on screen and how many fit, which only drawing can know.
    viewport: Cell<(usize, usize)>,
    /// The state of the model that the rows were made from.
    pub made_from: Option<u64>,
    /// When the selected object last left the list by no doing of the operator's.
    displaced: Option<Time>,
}

impl Cursor {
    pub fn outdate(&mut self) {
        self.made_from = None;
    }

    pub fn is_outdated(&self) -> bool {
        self.made_from.is_none()
    }

    pub fn reverse(&mut self) {
        self.reversed = !self.reversed;
        self.outdate();
    }

    /// For a list that keeps its own selection.
    pub fn row(&self) -> usize {
        self.row
    }

    pub fn go_to(&mut self, row: usize) {
        self.row = row;
    }

    pub fn after(&self, movement: Movement) -> usize {
        movement.from(self.row, self.viewport.get().1)
    }

    /// The selection has come here by no doing of the operator's.
    pub fn displace(&mut self, now: Time) {
        self.displaced = Some(now);
    }

    pub fn choose(&mut self, rows: &[Uid], selected: Uid) {
        self.row = rows.iter().position(|it| *it == selected).unwrap_or(0);
        (self.selected, self.displaced) = (Some(selected), None);
    }

    pub fn was_just_displaced(&self, now: Time) -> bool {
        self.displaced
            .is_some_and(|at| at <= now && now.since(at) < REACTION_TIME)
    }

    /// The rows to draw, scrolled no further than it takes to show the selection and the row above
    /// it.
    pub fn visible(&self, total: usize, height: usize) -> Range<usize> {
        self.visible_by(total, height, |_| 1)
    }

    /// The same, for rows of several lines.
    pub fn visible_by(
        &self,
        total: usize,
        height: usize,
        lines_of: impl Fn(usize) -> usize,
    ) -> Range<usize> {
        let fitting = |rows: &mut dyn Iterator<Item = usize>| {
            let mut used = 0;
            let fit = rows.take_while(|row| {
                used += lines_of(*row);
                used <= height
            });
            fit.count().max(height.min(1))
        };
        let top_to_end_at = |end: usize| end.saturating_sub(fitting(&mut (0..end).rev()));
        let (top, _) = self.viewport.get();
        let top = top
            .min(self.row.saturating_sub(1))
            .max(top_to_end_at(total.min(self.row + 1)))
            .min(top_to_end_at(total));
        let count = fitting(&mut (top..total));
        self.viewport.set((top, count));
        top..total.min(top + count)
    }

    /// The rows that could be on screen, wherever it is scrolled to.
    pub fn near(&self, total: usize, height: usize) -> Range<usize> {
        let row = self.row.min(total);
        row.saturating_sub(height)..total.min(row + height)
    }

    pub fn accepts(&self, haystack: impl FnOnce() -> String) -> bool {
        self.accepts_or(haystack, |_| false)
    }

    /// Each term must be in the haystack, or else match in some other way.
    pub fn accepts_or(
        &self,
        haystack: impl FnOnce() -> String,
        matches: impl Fn(&str) -> bool,
    ) -> bool {
        let filter = self.filter.value();
        filter.is_empty() || {
            let haystack = haystack().to_lowercase();
            filter
                .to_lowercase()
                .split_whitespace()
                .all(|term| haystack.contains(term) || matches(term))
        }
    }

    pub fn follow<Row>(
        &mut self,
        rows: &[Row],
        uid: impl Fn(&Row) -> Option<Uid>,
        made_from: u64,
        now: Time,
    ) {
        let by_a_key = self.made_from.replace(made_from).is_none();
        let found = self
            .selected
            .and_then(|selected| rows.iter().position(|row| uid(row) == Some(selected)));
        if self.selected.is_some() && found.is_none() && !by_a_key {
            self.displaced = Some(now);
        }
        self.select(rows, found.unwrap_or(self.row), true, uid);
    }

    /// The nearest selectable row, looking in one direction first.
    fn select<Row>(
        &mut self,
        rows: &[Row],
        row: usize,
        downwards: bool,
        uid: impl Fn(&Row) -> Option<Uid>,
    ) {
        let row = row.min(rows.len().saturating_sub(1));
        let selectable = |index: &usize| rows.get(*index).and_then(&uid).is_some();
        let (below, above) = (
            (row..rows.len()).find(selectable),
            (0..=row).rfind(selectable),
        );
        self.row = if downwards {
            below.or(above)
        } else {
            above.or(below)
        }
        .unwrap_or(0);
        self.selected = rows.get(self.row).and_then(uid);
    }

    pub fn step<Row>(
        &mut self,
        movement: Movement,
        rows: &[Row],
        uid: impl Fn(&Row) -> Option<Uid>,
    ) {
        let row = self.after(movement);
        self.displaced = None;
        self.select(rows, row, row >= self.row, uid);
    }
}
