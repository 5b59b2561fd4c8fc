//! Serving pods that a new template would cost. To make room, the controller first removes what it
//! counts as unavailable, from its oldest ReplicaSet on. It counts so a ready pod that is younger
//! than `minReadySeconds`, and takes that ahead of a later revision's failing pods.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use crate::model::{Revision, Strategy, StrategyFields, Time, format_duration};
use crate::plan::subject::Subject;

#[derive(Debug)]
pub struct YoungPodsGoFirst {
    pub ready_after: u32,
    pub floor: u32,
    /// Until the last of them counts as available.
    pub lasts: Duration,
}

impl Display for YoungPodsGoFirst {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(
            out,
            "For {} more, a new template leaves {} ready, under the floor of {}: the controller \
             removes pods younger than minReadySeconds before failing ones. An undo to the \
             serving revision is safe.",
            format_duration(self.lasts),
            self.ready_after,
            self.floor
        )
    }
}

/// `to_revision` is the one that the new template returns to, if any.
pub fn young_pods_at_risk(
    subject: Subject,
    strategy_fields: StrategyFields,
    to_revision: Option<i64>,
) -> Option<YoungPodsGoFirst> {
    let Subject {
        workload,
        rollout,
        model,
        now,
        ..
    } = subject;
    if !workload.kind.is_deployment() || strategy_fields.strategy == Strategy::Recreate {
        return None;
    }
    let min_available =
        workload.desired - strategy_fields.strategy.step(workload.desired).unavailable;
    let mut sets: Vec<_> = rollout
        .revisions
        .iter()
        .filter_map(|summary| Some((model.revision(summary.uid)?, summary)))
        .collect();
    sets.sort_by_key(|(set, _)| (set.created, &set.name));
    let is_target = |set: &Revision| to_revision.is_some() && set.number == to_revision;
    let available = |set: &Revision| {
        if set.min_ready_seconds <= strategy_fields.min_ready_seconds {
            return set.available;
        }
        let pods = model.pods_of_revision(set.uid);
        let times = pods.filter_map(|pod| pod.available_from(strategy_fields.min_ready_seconds));
        times.filter(|from| *from <= now).count() as u32
    };
    let unavailable = |set: &Revision| set.desired.saturating_sub(available(set));
    let targets = sets.iter().filter(|(set, _)| is_target(set));
    let held_back: u32 = targets.map(|(set, _)| unavailable(set)).sum();
    let mut allowance = rollout.wanted().saturating_sub(min_available + held_back);

    let (mut lost, mut youngest) = (0, Time::default());
    for (set, summary) in sets.iter().filter(|(set, _)| !is_target(set)) {
        let taken = allowance.min(unavailable(set));
        allowance -= taken;
        let ready = taken.saturating_sub(set.desired.saturating_sub(summary.pods.ready));
        if ready > 0 {
            let pods = model.pods_of_revision(set.uid).filter(|pod| pod.ready);
            youngest = pods
                .filter_map(|pod| pod.ready_changed)
                .fold(youngest, Time::max);
            lost += ready;
        }
    }
    let ready_after = rollout.pods.ready.saturating_sub(lost);
    let floor = rollout.floor;
    let hold = Duration::from_secs(strategy_fields.min_ready_seconds.into());
    let lasts = (youngest + hold).since(now);
    let message = YoungPodsGoFirst {
        ready_after,
        floor,
        lasts,
    };
    (lost > 0 && ready_after < floor && !lasts.is_zero()).then_some(message)
}
