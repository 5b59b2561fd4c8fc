//! The two lists: which rows they have, in what order, and which object is selected.

use std::cell::Cell;
use std::cmp::{Ordering, Reverse};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::time::Duration;

use tui_input::Input;

use super::Command;
use crate::model::{Health, Model, Omissions, Place, Pod, Scope, State, Time, Uid};

/// The selection follows an object, not a row.
#[derive(Debug, Default)]
pub struct Cursor {
    pub selected: Option<Uid>,
    pub filter: Input,
    /// An index into the list's sort orders.
    pub sort: usize,
    pub reversed: bool,
    /// Where the selection was, for when its object goes.
    row: usize,
    /// The first row on screen and how many fit, which only drawing can know.
    viewport: Cell<(usize, usize)>,
    /// The state of the model that the rows were made from.
    made_from: Option<u64>,
}

impl Cursor {
    pub(super) fn outdate(&mut self) {
        self.made_from = None;
    }

    pub(super) fn is_outdated(&self) -> bool {
        self.made_from.is_none()
    }

    /// The rows to draw, scrolled no further than it takes to show the selection and the row above it.
    pub fn visible(&self, total: usize, height: usize) -> Range<usize> {
        let (top, _) = self.viewport.get();
        let top = top
            .min(self.row.saturating_sub(1))
            .max((self.row + 1).saturating_sub(height))
            .min(total.saturating_sub(height));
        self.viewport.set((top, height));
        top..total.min(top + height)
    }

    fn accepts(&self, haystack: impl FnOnce() -> String) -> bool {
        let filter = self.filter.value();
        filter.is_empty() || {
            let haystack = haystack().to_lowercase();
            filter.to_lowercase().split_whitespace().all(|term| haystack.contains(term))
        }
    }

    fn follow<Row>(&mut self, rows: &[Row], uid: impl Fn(&Row) -> Option<Uid>) {
        let found = self.selected.and_then(|selected| rows.iter().position(|row| uid(row) == Some(selected)));
        self.select(rows, found.unwrap_or(self.row), true, uid);
    }

    /// The nearest selectable row, looking in one direction first.
    fn select<Row>(&mut self, rows: &[Row], row: usize, downwards: bool, uid: impl Fn(&Row) -> Option<Uid>) {
        let row = row.min(rows.len().saturating_sub(1));
        let selectable = |index: &usize| rows.get(*index).and_then(&uid).is_some();
        let (below, above) = ((row..rows.len()).find(selectable), (0..=row).rfind(selectable));
        self.row = if downwards { below.or(above) } else { above.or(below) }.unwrap_or(0);
        self.selected = rows.get(self.row).and_then(uid);
    }

    fn step<Row>(&mut self, command: Command, rows: &[Row], uid: impl Fn(&Row) -> Option<Uid>) {
        let row = moved(self.row, command, self.viewport.get().1);
        self.select(rows, row, row >= self.row, uid);
    }
}

/// Where a movement key leads from `position`. The caller clamps it.
pub(super) fn moved(position: usize, command: Command, page: usize) -> usize {
    match command {
        Command::Down => position.saturating_add(1),
        Command::Up => position.saturating_sub(1),
        Command::PageDown => position.saturating_add(page.max(2) - 1),
        Command::PageUp => position.saturating_sub(page.max(2) - 1),
        Command::Top => 0,
        Command::Bottom => usize::MAX,
        _ => position,
    }
}

#[derive(Debug, Default)]
pub struct WorkloadList {
    pub cursor: Cursor,
    pub rows: Vec<Uid>,
    /// How many workloads are in each state, whatever the filter.
    pub states: BTreeMap<State, usize>,
    pub omissions: Omissions,
    has_been_live: bool,
    /// Until the view is first live or a key moves it, the selection stays on top.
    moved: bool,
}

impl WorkloadList {
    pub const SORTS: [&str; 4] = ["trouble", "name", "footprint", "terminating"];

    pub(super) fn refresh(&mut self, model: &Model, scope: &Scope) {
        let anchored = self.moved || self.has_been_live;
        self.has_been_live |= model.health() == Health::Live;
        if self.cursor.made_from.replace(model.changes()) == Some(model.changes()) {
            return;
        }
        self.states.clear();
        self.omissions = Omissions::of(model, scope);
        let shown = model.shown(scope).filter(|(workload, rollout)| {
            *self.states.entry(rollout.state).or_default() += 1;
            self.cursor
                .accepts(|| format!("{} {} {}", workload.label(scope), rollout.state.name(), workload.template.images))
        });
        let mut shown: Vec<_> = shown.map(|(_, rollout)| rollout).collect();
        match self.cursor.sort {
            _ if !self.has_been_live => {}
            0 => shown.sort_by_key(|rollout| rollout.state),
            1 => {}
            2 => shown.sort_by_key(|rollout| Reverse(rollout.pods.footprint())),
            _ => shown.sort_by_key(|rollout| Reverse(rollout.pods.terminating)),
        }
        self.rows = shown.iter().map(|rollout| rollout.uid).collect();
        if self.cursor.reversed {
            self.rows.reverse();
        }
        self.cursor.selected.take_if(|_| !anchored);
        self.cursor.follow(&self.rows, |uid| Some(*uid));
    }

    /// False while the first lists are still coming in.
    pub fn has_counts(&self) -> bool {
        self.has_been_live
    }

    pub(super) fn step(&mut self, command: Command) {
        self.moved = true;
        self.cursor.step(command, &self.rows, |uid| Some(*uid));
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PodRow {
    Revision(Uid),
    Pod(Uid),
}

impl PodRow {
    fn pod(&self) -> Option<Uid> {
        if let Self::Pod(uid) = self { Some(*uid) } else { None }
    }
}

#[derive(Debug)]
pub struct PodList {
    pub workload: Uid,
    pub cursor: Cursor,
    pub rows: Vec<PodRow>,
    pub marked: BTreeSet<Uid>,
    pub places: HashMap<Uid, Place>,
    refreshed: Time,
    scrolled: Time,
}

impl PodList {
    pub const SORTS: [&str; 7] = ["name", "scale-down order", "class", "age", "restarts", "cost", "node"];

    pub(super) fn new(workload: Uid) -> Self {
        let (cursor, rows, marked, places, refreshed, scrolled) = Default::default();
        Self { workload, cursor, rows, marked, places, refreshed, scrolled }
    }

    pub(super) fn refresh(&mut self, model: &Model, now: Time) {
        let Some((workload, rollout)) = model.rollout(self.workload) else { return };
        let assessment = model.timeline(self.workload).map_or(0, |history| history.assessments);
        // Each row is drawn from the model as it is. Only their order waits, longer the more there are to sort,
        // and longer still while a sort would make scrolling stutter.
        let rest = Duration::from_secs((self.cursor.made_from == Some(assessment)).into());
        let is_scrolling = now.since(self.scrolled) < Duration::from_millis(300);
        let sorting =
            Duration::from_micros(if is_scrolling { 500 } else { 100 }) * self.rows.len().saturating_sub(200) as u32;
        if !self.cursor.is_outdated() && now >= self.refreshed && now.since(self.refreshed) < rest + sorting {
            return;
        }
        (self.refreshed, self.cursor.made_from) = (now, Some(assessment));
        self.places = rollout.scale_down_order(workload, model, now);
        self.marked.retain(|uid| model.pod(*uid).is_some_and(Pod::is_active));
        self.rows.clear();
        for revision in &rollout.revisions {
            let shown = model.pods_of_revision(revision.uid).filter(|pod| {
                self.cursor.accepts(|| format!("{} {} {} {}", pod.name, pod.class().name(), pod.node, pod.reason(now)))
            });
            let mut shown: Vec<&Pod> = shown.collect();
            shown.sort_unstable_by(|a, b| self.compare(a, b));
            self.rows.push(PodRow::Revision(revision.uid));
            self.rows.extend(shown.iter().map(|pod| PodRow::Pod(pod.uid)));
        }
        self.cursor.follow(&self.rows, PodRow::pod);
    }

    fn compare(&self, a: &Pod, b: &Pod) -> Ordering {
        let place = |pod: &Pod| self.places.get(&pod.uid).map_or(usize::MAX, |place| place.range.earliest);
        let order = match self.cursor.sort {
            0 => Ordering::Equal,
            1 => place(a).cmp(&place(b)),
            2 => a.class().cmp(&b.class()),
            3 => b.created.cmp(&a.created),
            4 => b.restarts.cmp(&a.restarts),
            5 => a.effective_cost().cmp(&b.effective_cost()),
            _ => a.node.cmp(&b.node),
        };
        // Length first, so that db-10 follows db-9.
        let order = order.then_with(|| (a.name.len(), &a.name).cmp(&(b.name.len(), &b.name)));
        if self.cursor.reversed { order.reverse() } else { order }
    }

    pub(super) fn step(&mut self, command: Command, now: Time) {
        self.scrolled = now;
        self.cursor.step(command, &self.rows, PodRow::pod);
    }

    /// The marked pods, or else the selected one.
    pub fn chosen(&self) -> Vec<Uid> {
        if self.marked.is_empty() {
            Vec::from_iter(self.cursor.selected)
        } else {
            self.marked.iter().copied().collect()
        }
    }
}
