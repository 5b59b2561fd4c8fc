//! From a workload and its pods to its standing.

use super::clock::Clock;
use super::policy::Policy;
use super::revisions::summarize;
use super::rollout::{Rollout, State};
use crate::model::causes::find_causes;
use crate::model::objects::{Counts, Pod, Time, Workload};
use crate::model::store::Store;
use std::time::Duration;

impl Rollout {
    pub fn assess(workload: &Workload, store: &Store, now: Time) -> Self {
        let revisions = summarize(workload, store);
        let mut pods = Counts::default();
        revisions.iter().for_each(|revision| pods += revision.pods);
        let graces = revisions
            .iter()
            .filter_map(|revision| Some(store.revision(revision.uid)?.template.grace));
        let grace = graces.fold(workload.template.grace, Duration::max);
        let policy = Policy::of(workload, grace);
        let step = workload.pacing.strategy.step(workload.desired);
        let surge = match policy {
            Policy::Emulated { surge_budget, .. } => surge_budget,
            _ => step.surge,
        };
        let current = revisions.iter().find(|revision| revision.current);
        // The status and the pods come by different watches, so both must say so.
        let updated = match current {
            Some(current) => current.pods.ready >= workload.to_update(),
            None => workload.kind.knows_current_only_by_revisions(),
        };
        let available = workload.is_rolled_out()
            && updated
            && [pods.ready, pods.active()] == [workload.desired; 2];
        let (budget, floor) = match workload.job() {
            Some(job) => (job.parallelism, 0),
            None => (
                workload.desired.saturating_add(surge),
                workload.desired - step.unavailable,
            ),
        };
        let draining = revisions
            .iter()
            .filter(|revision| revision.pods.terminating > 0);
        let unsettled = draining.flat_map(|revision| store.pods.unsettled(revision.uid));
        let mut rollout = Self {
            uid: workload.uid,
            state: State::Pending,
            pods,
            budget,
            floor,
            policy,
            grace,
            last_due: unsettled.filter_map(Pod::due).max(),
            revisions,
            causes: Vec::new(),
            available,
            holds_until: None,
        };
        let clock = Clock::at(now);
        rollout.causes = find_causes(workload, &rollout, store, &clock);
        rollout.holds_until = clock.holds_until();
        rollout.state = rollout.judge(workload);
        rollout
    }

    fn judge(&self, workload: &Workload) -> State {
        let blocked = self.causes.iter().any(|cause| cause.blocking);
        if !workload.is_observed() {
            State::Pending
        } else if workload.paused {
            State::Paused
        } else if self.has_failed() {
            State::Failed
        } else if self.available {
            if self.pods.terminating > 0 {
                State::Draining
            } else {
                State::Complete
            }
        } else if !blocked {
            State::Progressing
        } else if self.is_rolling(workload) {
            State::Stalled
        } else {
            State::Degraded
        }
    }
}
