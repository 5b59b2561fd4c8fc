//! The workloads: which rows there are, and in what order.

pub mod overview;
pub mod pacer;
pub mod revisions;
mod row;
pub mod state;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::keymap::Movement;
use super::widgets::cursor::Cursor;
use crate::model::{Harm, Health, Omissions, RECENT, Rollout, Time, Uid, Urgency, Workload};
use crate::plan::subject::Subject;
use crate::session::Session;
use state::ShownState;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum WorkloadOrder {
    #[default]
    Trouble,
    Name,
    Footprint,
    Terminating,
    Changed,
}

/// The least sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SortKey {
    /// With whether it was last changed long ago.
    Trouble(Urgency, bool),
    Changed(Reverse<Option<Time>>),
    Count(Reverse<u32>),
    Unknown,
}

impl WorkloadOrder {
    pub fn key(self, workload: &Workload, rollout: &Rollout, now: Time) -> SortKey {
        match self {
            Self::Trouble => {
                let is_recent = rollout.last_update > Some(now - RECENT);
                SortKey::Trouble(Urgency::of(rollout, workload), !is_recent)
            }
            Self::Changed => SortKey::Changed(Reverse(rollout.last_update)),
            Self::Name => SortKey::Unknown,
            Self::Footprint => SortKey::Count(Reverse(rollout.pods.footprint())),
            Self::Terminating => SortKey::Count(Reverse(rollout.pods.terminating)),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Trouble => "trouble",
            Self::Name => "name",
            Self::Footprint => "pod count",
            Self::Terminating => "terminating",
            Self::Changed => "last change",
        }
    }

    pub fn next(self) -> Self {
        match self {
            Self::Trouble => Self::Name,
            Self::Name => Self::Footprint,
            Self::Footprint => Self::Terminating,
            Self::Terminating => Self::Changed,
            Self::Changed => Self::Trouble,
        }
    }
}

#[derive(Debug, Default)]
pub struct WorkloadList {
    pub cursor: Cursor,
    pub order: WorkloadOrder,
    pub rows: Vec<Uid>,
    pub marked: BTreeSet<Uid>,
    /// How many workloads are in each state, whatever the filter.
    pub states: BTreeMap<ShownState, usize>,
    /// The Service ports that have lost their endpoints or are about to, whatever the filter.
    pub unserved: BTreeSet<String>,
    /// The workloads that have no ready pod, whatever the filter.
    pub down: Vec<String>,
    /// The rows that are in trouble, by their place in the list.
    pub troubled_rows: Vec<(usize, Harm)>,
    pub omissions: Omissions,
    /// Grows whenever the rows are made afresh.
    pub refreshes: u64,
    has_been_live: bool,
    has_been_whole: bool,
    /// Until all has loaded or a key is pressed, the selection stays on top.
    moved: bool,
}

impl WorkloadList {
    pub fn refresh(&mut self, session: &Session) {
        let Session { model, scope, .. } = session;
        let anchored = self.moved || self.has_been_whole;
        // Events and autoscalers can come last, and change what is on top.
        self.has_been_whole |= model.health() == Health::Live && !model.is_loading();
        self.has_been_live |= model.health() == Health::Live;
        if self.cursor.made_from == Some(model.changes()) {
            return;
        }
        self.refreshes += 1;
        self.marked.retain(|uid| model.workload(*uid).is_some());
        self.states.clear();
        self.unserved.clear();
        self.down.clear();
        self.omissions = Omissions::of(model, scope);
        let shown = model.shown(scope).filter(|(workload, rollout)| {
            let shown = ShownState::of(session, session.world().about(workload, rollout));
            *self.states.entry(shown).or_default() += 1;
            if shown.harm == Harm::Outage && rollout.pods.ready == 0 {
                self.down.push(scope.label(workload));
            }
            if rollout.unserved().is_some_and(|cause| cause.blocking) {
                let ports = rollout.services.ports();
                let lost = ports.filter(|it| it.loss.as_ref().is_some_and(|loss| loss.is_recent));
                let label = scope.label(workload);
                let named = lost.map(|it| match *it.service.name == label {
                    true => it.address(),
                    false => format!("{} of {label}", it.address()),
                });
                self.unserved.extend(named);
            }
            let words = || {
                let (label, state) = (scope.label(workload), shown.word);
                format!("{label} {state} {}", workload.template.images)
            };
            let has_node = |term: &str| rollout.all_pods(model).any(|pod| pod.node.contains(term));
            self.cursor.accepts_or(words, has_node)
        });
        let mut shown: Vec<_> = shown.collect();
        if self.has_been_live {
            shown.sort_by_cached_key(|(workload, rollout)| {
                self.order.key(workload, rollout, session.now)
            });
        } else {
            shown.sort_by_key(|(workload, rollout)| {
                let is_known = model.has_early_pods(workload.uid);
                (!is_known, is_known.then(|| Urgency::of(rollout, workload)))
            });
        }
        if self.cursor.reversed {
            shown.reverse();
        }
        self.rows = shown.iter().map(|(_, rollout)| rollout.uid).collect();
        let harms = shown
            .iter()
            .map(|(workload, rollout)| Harm::of(rollout, workload));
        self.troubled_rows = harms.enumerate().filter(|it| it.1 != Harm::None).collect();
        if !anchored {
            self.cursor.selected = None;
        }
        self.cursor
            .follow(&self.rows, |uid| Some(*uid), model.changes(), session.now);
    }

    /// False while the first lists are still coming in.
    pub fn has_counts(&self) -> bool {
        self.has_been_live
    }

    /// The pods of some workloads come ahead of the rest.
    pub fn has_counts_of(&self, subject: Subject) -> bool {
        self.has_been_live || subject.model.has_early_pods(subject.workload.uid)
    }

    pub fn has_been_whole(&self) -> bool {
        self.has_been_whole
    }

    /// A key was meant for what is selected now.
    pub fn hold_the_selection(&mut self) {
        self.moved |= self.has_been_live;
    }

    pub fn toggle_mark(&mut self) {
        if let Some(uid) = self.cursor.selected
            && !self.marked.remove(&uid)
        {
            self.marked.insert(uid);
        }
        self.step(Movement::Down);
    }

    pub fn step(&mut self, movement: Movement) {
        self.moved = true;
        self.cursor.step(movement, &self.rows, |uid| Some(*uid));
    }
}
