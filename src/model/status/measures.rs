//! What only someone who watched can know. Nothing is counted while the view is not live.

use foldhash::HashSet;
use std::collections::BTreeMap;
use std::time::Duration;

use super::model::Model;
use super::pod_times::{PodTimer, Timed};
use super::rollout::{Rollout, State};
use crate::causes::CauseId;
use crate::model::objects::time::Time;
use crate::model::objects::uid::Uid;
use crate::model::objects::workload::Workload;
use crate::model::store::event::Event;
use crate::model::store::link::Health;

#[derive(Debug, Default)]
pub struct Measures {
    pub workloads: BTreeMap<Uid, Measured>,
    /// When a workload changed its state or went, and which, or the view was lost or came back.
    pub changes: Vec<(Time, Option<Uid>)>,
    /// The end is absent for one that has not ended.
    pub gaps: Vec<(Time, Option<Time>)>,
    is_live: bool,
    timer: PodTimer,
}

#[derive(Debug)]
pub struct Measured {
    /// As it was first seen.
    pub workload: Workload,
    /// When the rollout began that was unfinished then.
    pub under_way_since: Option<Time>,
    pub stages: Vec<Stage>,
    pub deleted: Option<Time>,
    /// Whether its spec has changed, if only in a gap.
    pub was_edited: bool,
    /// In a rollout if it had one, and then the furthest over the budget.
    pub peak: Peak,
    /// The ready pods and the floor, when they were furthest under it.
    pub lowest: Option<(u32, u32)>,
    pub starts: Vec<Duration>,
    pub exits: Vec<Duration>,
    pub grace: Duration,
    under_the_floor: Duration,
    fell: Option<Time>,
}

#[derive(Clone, Copy, Debug)]
pub struct Stage {
    pub at: Time,
    pub state: State,
    pub blocked_by: Option<CauseId>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Peak {
    pub at: Time,
    pub footprint: u32,
    /// Absent unless pods were being replaced.
    pub budget: Option<u32>,
}

impl Peak {
    fn rank(self) -> (Option<u32>, u32) {
        let excess = self
            .budget
            .map(|budget| self.footprint.saturating_sub(budget));
        (excess, self.footprint)
    }
}

impl Measures {
    /// Call it before the model applies the event.
    pub fn note(&mut self, event: &Event, model: &Model, now: Time) {
        if self.is_live
            && let Some((workload, timed)) = self.timer.note(event, model, now)
            && let Some(measured) = self.workloads.get_mut(&workload)
        {
            match timed {
                Timed::Start(time) => measured.starts.push(time),
                Timed::Stop(time) => measured.exits.push(time),
                Timed::Begun => {}
            }
        }
    }

    /// Call it with what [`Model::settle`] returns.
    pub fn sample(&mut self, reassessed: &HashSet<Uid>, model: &Model, now: Time) {
        let health = model.health();
        let is_live = health == Health::Live;
        let mut has_changed = std::mem::replace(&mut self.is_live, is_live) != is_live;
        match (has_changed, health, self.gaps.last_mut()) {
            (false, ..) => {}
            (_, Health::Live, Some((_, end))) => *end = Some(now),
            (_, Health::Live, None) => {}
            (_, Health::Stale { since, .. }, _) => self.open_a_gap(since.min(now)),
            _ => self.open_a_gap(now),
        }
        let mut changed = Vec::new();
        for uid in reassessed {
            if let Some((workload, rollout)) = model.rollout(*uid) {
                if !is_live {
                    continue;
                }
                let first_seen = || Measured::new(workload, rollout, model, now);
                let measured = self.workloads.entry(*uid).or_insert_with(first_seen);
                measured.was_edited |= workload.generation != measured.workload.generation;
                if measured.sample(rollout, now) {
                    changed.push((rollout.state, *uid));
                }
            } else if let Some(measured) = self.workloads.get_mut(uid) {
                measured.rise(now);
                measured.deleted.get_or_insert(now);
                has_changed = true;
            }
        }
        let worst = changed.into_iter().min().map(|(_, uid)| uid);
        if has_changed || worst.is_some() {
            self.changes.push((now, worst));
        }
    }

    fn open_a_gap(&mut self, since: Time) {
        let last_end = self.gaps.last().and_then(|(_, end)| *end);
        let since = since.max(last_end.unwrap_or(since));
        self.gaps.push((since, None));
        self.timer = PodTimer::default();
        self.workloads.values_mut().for_each(|it| it.rise(since));
    }
}

impl Measured {
    fn new(workload: &Workload, rollout: &Rollout, model: &Model, now: Time) -> Self {
        let rollout_starts = super::rollout_starts::RolloutStarts::of(workload, model, now);
        let unfinished = rollout_starts
            .latest()
            .filter(|_| rollout.is_replacing() || rollout.is_rolling(workload));
        Self {
            workload: workload.clone(),
            under_way_since: unfinished.map(|start| start.earliest),
            stages: Vec::new(),
            deleted: None,
            was_edited: false,
            peak: Peak::default(),
            lowest: None,
            starts: Vec::new(),
            exits: Vec::new(),
            grace: Duration::ZERO,
            under_the_floor: Duration::ZERO,
            fell: None,
        }
    }

    /// Returns whether its state has changed.
    fn sample(&mut self, rollout: &Rollout, now: Time) -> bool {
        let (ready, floor) = (rollout.pods.ready, rollout.floor);
        if ready >= floor {
            self.rise(now);
        } else {
            self.fell.get_or_insert(now);
            if self
                .lowest
                .is_none_or(|(low, its_floor)| floor - ready > its_floor - low)
            {
                self.lowest = Some((ready, floor));
            }
        }
        let peak = Peak {
            at: now,
            footprint: rollout.pods.footprint(),
            budget: rollout.budget_in_force(),
        };
        if self.stages.is_empty() || peak.rank() > self.peak.rank() {
            self.peak = peak;
        }
        self.grace = self.grace.max(rollout.grace);

        let state = rollout.state;
        let blocking = rollout.causes.first().filter(|cause| cause.blocking);
        let blocked_by = blocking.map(|cause| cause.id);
        let is_new = self.stages.last().is_none_or(|last| {
            state != State::Pending && (last.state, last.blocked_by) != (state, blocked_by)
        });
        if is_new {
            self.stages.push(Stage {
                at: now,
                state,
                blocked_by,
            });
        }
        is_new
    }

    fn rise(&mut self, now: Time) {
        self.under_the_floor = self.time_under_the_floor(now);
        self.fell = None;
    }

    pub fn time_under_the_floor(&self, now: Time) -> Duration {
        self.under_the_floor + now.since(self.fell.unwrap_or(now))
    }
}
