//! How the Deployment controller shares a new replica count among the ReplicaSets.
//!
//! This replays its scale path and then its rolling steps until they rest, with no pod changing
//! readiness meanwhile.

use std::cmp::Reverse;

use crate::model::objects::strategy::Strategy;
use crate::model::objects::text::Text;
use crate::model::objects::time::Time;
use crate::model::objects::uid::Uid;
use crate::model::objects::workload::Workload;
use crate::model::status::model::Model;
use crate::model::status::revisions::Presence;
use crate::model::status::rollout::Rollout;

/// Far more syncs than any real Deployment takes to rest.
const SYNC_LIMIT: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resize {
    pub revision: Uid,
    pub name: Text,
    pub from: u32,
    /// Its share of the new count.
    pub shared: u32,
    /// Where the rolling steps that follow at once leave it.
    pub to: u32,
    /// The smallest that it is on the way. That decides how many pods go.
    pub lowest: u32,
    /// The smallest if the controller acts on availability counts that lag behind its own resize.
    pub lowest_if_hasty: u32,
    /// How many times it shrinks. Each time, the ReplicaSet controller may sort afresh.
    pub cuts: u32,
}

#[derive(Clone)]
struct Set {
    current: bool,
    created: (Time, Text),
    size: i64,
    available: i64,
    sized_for: Option<u32>,
    sized_within: Option<u32>,
    lowest: i64,
    cuts: u32,
}

#[derive(Clone)]
struct Controller {
    /// Oldest first.
    sets: Vec<Set>,
    replicas: u32,
    ceiling: i64,
    floor: i64,
    rolling: bool,
    paused: bool,
    status_replicas: i64,
}

pub fn spread(workload: &Workload, rollout: &Rollout, model: &Model, replicas: u32) -> Vec<Resize> {
    if !workload.kind.is_deployment() {
        // Other controllers have rules of their own for sharing, so only a lone revision can be
        // foreseen.
        let only = if rollout.has_old_pods() {
            None
        } else {
            rollout.current()
        };
        return Vec::from_iter(only.map(|only| {
            let lowest = only.desired.min(replicas);
            let (revision, name) = (only.uid, only.name.clone());
            Resize {
                revision,
                name,
                from: only.desired,
                shared: replicas,
                to: replicas,
                lowest,
                lowest_if_hasty: lowest,
                cuts: 1,
            }
        }));
    }
    let existing = rollout
        .revisions
        .iter()
        .filter(|summary| summary.presence == Presence::Exists);
    let mut revisions: Vec<_> = existing
        .filter_map(|summary| Some((summary, model.revision(summary.uid)?)))
        .collect();
    revisions.sort_by_key(|(_, revision)| (revision.created, &revision.name));
    let sets = revisions.iter().map(|(summary, revision)| Set {
        current: summary.current,
        created: (revision.created, revision.name.clone()),
        size: revision.desired.into(),
        available: revision.available.into(),
        sized_for: revision.sized_for,
        sized_within: revision.sized_within,
        lowest: revision.desired.into(),
        cuts: 0,
    });
    let step = workload.strategy_fields.strategy.step(replicas);
    let mut controller = Controller {
        sets: sets.collect(),
        replicas,
        ceiling: if replicas == 0 {
            0
        } else {
            i64::from(replicas) + i64::from(step.surge)
        },
        floor: i64::from(replicas - step.unavailable),
        rolling: workload.strategy_fields.strategy != Strategy::Recreate,
        paused: workload.is_paused_by_anyone(),
        status_replicas: workload.status.replicas.into(),
    };
    controller.sync();
    let shared = controller.clone();
    let mut hasty = controller.clone();
    for _ in 0..SYNC_LIMIT {
        controller
            .sets
            .iter_mut()
            .for_each(|set| set.available = set.available.min(set.size));
        controller.sync();
        // It refuses to act on an old ReplicaSet whose status lags, so only the new one's can
        // mislead it.
        hasty
            .sets
            .iter_mut()
            .filter(|set| !set.current)
            .for_each(|set| set.available = set.available.min(set.size));
        hasty.sync();
    }
    let count = |size: i64| u32::try_from(size).unwrap_or(u32::MAX);
    let resizes = revisions
        .iter()
        .enumerate()
        .rev()
        .map(|(index, (_, revision))| {
            let (set, hasty) = (&controller.sets[index], &hasty.sets[index]);
            Resize {
                revision: revision.uid,
                name: revision.name.clone(),
                from: revision.desired,
                shared: count(shared.sets[index].size),
                to: count(set.size),
                lowest: count(set.lowest),
                lowest_if_hasty: count(set.lowest.min(hasty.lowest)),
                cuts: set.cuts.max(hasty.cuts),
            }
        });
    resizes.collect()
}

impl Controller {
    fn sync(&mut self) {
        let is_scaling =
            |set: &Set| set.size > 0 && set.sized_for.is_some_and(|count| count != self.replicas);
        if self.paused || self.sets.iter().any(is_scaling) {
            self.scale();
        } else if self.rolling {
            self.roll();
        }
    }

    fn resize(&mut self, index: usize, size: i64) {
        let set = &mut self.sets[index];
        set.cuts += u32::from(size < set.size);
        (set.size, set.lowest) = (size, set.lowest.min(size));
        (set.sized_for, set.sized_within) = (Some(self.replicas), u32::try_from(self.ceiling).ok());
    }

    fn total(&self) -> i64 {
        self.sets.iter().map(|set| set.size).sum()
    }

    fn current(&self) -> Option<usize> {
        self.sets.iter().position(|set| set.current)
    }

    fn scale(&mut self) {
        let replicas = i64::from(self.replicas);
        let mut live: Vec<usize> = (0..self.sets.len())
            .filter(|index| self.sets[*index].size > 0)
            .collect();
        if live.len() <= 1 {
            if let Some(only) = live
                .first()
                .copied()
                .or(self.current())
                .or(self.sets.len().checked_sub(1))
            {
                self.resize(only, replicas);
            }
            return;
        }
        let saturated = |set: &Set| {
            set.size == replicas
                && set.available == replicas
                && set.sized_for == Some(self.replicas)
        };
        if let Some(current) = self.current().filter(|index| saturated(&self.sets[*index])) {
            return live
                .into_iter()
                .filter(|index| *index != current)
                .for_each(|index| self.resize(index, 0));
        }
        if !self.rolling {
            return;
        }
        let delta = self.ceiling - self.total();
        match delta.signum() {
            1 => live
                .sort_by_key(|index| Reverse((self.sets[*index].size, &self.sets[*index].created))),
            -1 => live.sort_by_key(|index| Reverse(self.sets[*index].size)),
            _ => {}
        }
        let mut left = delta;
        let mut shares: Vec<i64> = Vec::new();
        for set in live.iter().map(|index| &self.sets[*index]) {
            let before = set
                .sized_within
                .filter(|ceiling| *ceiling > 0)
                .map_or(self.status_replicas, i64::from)
                .max(1);
            let proportional =
                (set.size as f64 * self.ceiling as f64 / before as f64).round() as i64 - set.size;
            let share = match delta.signum() {
                _ if left == 0 => 0,
                1 => proportional.min(left),
                _ => proportional.max(left),
            };
            left -= share;
            shares.push(share);
        }
        shares[0] += left;
        for (index, share) in live.into_iter().zip(shares) {
            self.resize(index, (self.sets[index].size + share).max(0));
        }
    }

    fn roll(&mut self) {
        let Some(current) = self.current() else {
            return;
        };
        let (replicas, size) = (i64::from(self.replicas), self.sets[current].size);
        let wanted = (size + (self.ceiling - self.total()).max(0)).min(replicas);
        if wanted != size {
            return self.resize(current, wanted);
        }
        let mut allowance = self.total() - size + self.sets[current].available - self.floor;
        if allowance <= 0 {
            return;
        }
        let old = (0..self.sets.len()).filter(|index| *index != current);
        for index in old.clone() {
            let cut = (self.sets[index].size - self.sets[index].available).min(allowance);
            allowance -= self.shrink(index, cut);
        }
        let mut spare = self.sets.iter().map(|set| set.available).sum::<i64>() - self.floor;
        for index in old {
            spare -= self.shrink(index, spare);
        }
    }

    /// Returns how many replicas it took.
    fn shrink(&mut self, index: usize, by: i64) -> i64 {
        let cut = by.clamp(0, self.sets[index].size);
        if cut > 0 {
            self.resize(index, self.sets[index].size - cut);
        }
        cut
    }
}
