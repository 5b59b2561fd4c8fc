//! One workload's pods: their rows, their order and which are marked.

pub mod pod_table;
pub mod pods_page;

use foldhash::HashMap;
use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::time::Duration;

use super::keymap::Movement;
use super::widgets::cursor::Cursor;
use crate::model::{Model, Place, Pod, Rollout, Time, Uid};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum PodOrder {
    #[default]
    Name,
    ScaleDown,
    Class,
    Age,
    Restarts,
    Cost,
    Node,
}

impl PodOrder {
    pub fn name(self) -> &'static str {
        match self {
            Self::Name => "name",
            Self::ScaleDown => "scale-down order",
            Self::Class => "class",
            Self::Age => "age",
            Self::Restarts => "restarts",
            Self::Cost => "cost",
            Self::Node => "node",
        }
    }

    pub fn next(self) -> Self {
        match self {
            Self::Name => Self::ScaleDown,
            Self::ScaleDown => Self::Class,
            Self::Class => Self::Age,
            Self::Age => Self::Restarts,
            Self::Restarts => Self::Cost,
            Self::Cost => Self::Node,
            Self::Node => Self::Name,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PodRow {
    Revision(Uid),
    Pod(Uid),
}

impl PodRow {
    pub fn pod(&self) -> Option<Uid> {
        if let Self::Pod(uid) = self {
            Some(*uid)
        } else {
            None
        }
    }
}

#[derive(Debug, Default)]
pub struct PodList {
    pub workload: Uid,
    pub cursor: Cursor,
    pub order: PodOrder,
    pub rows: Vec<PodRow>,
    pub marked: BTreeSet<Uid>,
    pub places: HashMap<Uid, Place>,
    refreshed: Time,
    scrolled: Time,
}

impl PodList {
    pub fn new(workload: Uid) -> Self {
        Self {
            workload,
            ..Self::default()
        }
    }

    pub fn refresh(&mut self, model: &Model, now: Time) {
        let Some((workload, rollout)) = model.rollout(self.workload) else {
            return self.marked.clear();
        };
        let assessment = model
            .timeline(self.workload)
            .map_or(0, |history| history.assessments);
        // Each row is drawn from the model as it is. Only their order waits, longer the more there
        // are to sort, and longer still while a sort would make scrolling stutter.
        let rest = Duration::from_secs((self.cursor.made_from == Some(assessment)).into());
        let is_scrolling = now.since(self.scrolled) < Duration::from_millis(300);
        let sorting = Duration::from_micros(if is_scrolling { 500 } else { 100 })
            * self.rows.len().saturating_sub(200) as u32;
        if !self.cursor.is_outdated()
            && now >= self.refreshed
            && now.since(self.refreshed) < rest + sorting
        {
            return;
        }
        self.refreshed = now;
        self.places = Place::of_each_pod(rollout, workload, model, now);
        self.marked
            .retain(|uid| model.pod(*uid).is_some_and(Pod::is_active));
        self.rows.clear();
        for revision in &rollout.revisions {
            let shown = model.pods_of_revision(revision.uid).filter(|pod| {
                self.cursor.accepts(|| {
                    format!(
                        "{} {} {} {}",
                        pod.name,
                        rollout.class_of(pod).name(),
                        pod.node,
                        pod.reason(now)
                    )
                })
            });
            let mut shown: Vec<&Pod> = shown.collect();
            shown.sort_unstable_by(|a, b| self.compare(a, b, rollout));
            self.rows.push(PodRow::Revision(revision.uid));
            self.rows
                .extend(shown.iter().map(|pod| PodRow::Pod(pod.uid)));
        }
        self.cursor.follow(&self.rows, PodRow::pod, assessment, now);
    }

    fn compare(&self, a: &Pod, b: &Pod, rollout: &Rollout) -> Ordering {
        let place = |pod: &Pod| {
            self.places
                .get(&pod.uid)
                .map_or(usize::MAX, |place| place.range.earliest)
        };
        let order = match self.order {
            PodOrder::Name => Ordering::Equal,
            PodOrder::ScaleDown => place(a).cmp(&place(b)),
            PodOrder::Class => rollout.class_of(a).cmp(&rollout.class_of(b)),
            PodOrder::Age => b.created.cmp(&a.created),
            PodOrder::Restarts => b.restarts.cmp(&a.restarts),
            PodOrder::Cost => a.effective_cost().cmp(&b.effective_cost()),
            PodOrder::Node => a.node.cmp(&b.node),
        };
        // Length first, so that db-10 follows db-9.
        let order = order.then_with(|| (a.name.len(), &a.name).cmp(&(b.name.len(), &b.name)));
        if self.cursor.reversed {
            order.reverse()
        } else {
            order
        }
    }

    pub fn step(&mut self, movement: Movement, now: Time) {
        self.scrolled = now;
        self.cursor.step(movement, &self.rows, PodRow::pod);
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
