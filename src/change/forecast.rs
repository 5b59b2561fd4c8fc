//! What a pacing promises for the rollout under way, or else for the next.

use super::pace_fields::PaceFields;
use crate::model::{
    Cause, CauseId, Counts, Headroom, Model, NativePolicy, Policy, Rollout, Strategy, Text,
    Workload,
};
use std::time::Duration;

#[derive(Clone, Debug, PartialEq)]
pub struct Forecast {
    pub worst_footprint: u32,
    pub budget: u32,
    pub fewest_ready: u32,
    /// Absent until a ready pod shows how long a start takes.
    pub duration: Option<Duration>,
    /// What the rollout under way is stuck on. No pacing gets it past that in a known time.
    pub blocked_by: Option<CauseId>,
    pub not_covered: Vec<Uncovered>,
    /// The quota, if it admits fewer pods than the pacing would make.
    pub capped_by: Option<Text>,
    /// Why the worst footprint is above the budget although the policy waits.
    pub excess: Option<Excess>,
}

/// What can still take the footprint or the duration past the forecast.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Uncovered {
    TerminatingPods,
    SlowPods,
    OverduePods,
    Evictions,
    OthersScaleUps,
    /// The controller retries ever more rarely once a quota has refused it.
    Backoff,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Excess {
    StepUnderWay,
    PodsLeaving,
    ShortHold,
    NoRoom,
}

/// Under a quota, each wave of new pods waits for the last one's old pods to end.
struct Waves {
    replicas: u32,
    floor: u32,
    unready: u32,
    each: Option<Duration>,
}

impl Forecast {
    pub fn of(fields: &PaceFields, workload: &Workload, rollout: &Rollout, model: &Model) -> Self {
        let replicas = workload.desired;
        let step = fields.pacing.strategy.step(replicas);
        let policy = Policy::of(&fields.applied_to(workload), rollout.grace);
        let rolling = rollout.has_old_pods();
        let new = match rollout.current() {
            Some(current) if rolling => current.pods,
            _ => Counts::default(),
        };
        let remaining = replicas.saturating_sub(new.active());
        let present = rollout
            .pods
            .footprint()
            .max(replicas.saturating_add(rollout.pods.terminating));
        let unchecked = present.saturating_add(remaining);
        let budget = replicas.saturating_add(match policy {
            Policy::Emulated { surge_budget, .. } => surge_budget,
            _ => step.surge,
        });
        let (worst_footprint, not_covered): (u32, &[Uncovered]) = match policy {
            Policy::TerminationStarted => (unchecked, &[Uncovered::TerminatingPods]),
            Policy::TerminationComplete
                if fields.native == Some(NativePolicy::TerminationComplete) =>
            {
                (present.max(budget), &[Uncovered::Evictions])
            }
            Policy::TerminationComplete => {
                (present, &[Uncovered::Evictions, Uncovered::OthersScaleUps])
            }
            Policy::Emulated {
                short_hold: true, ..
            } => (
                unchecked,
                &[
                    Uncovered::SlowPods,
                    Uncovered::Evictions,
                    Uncovered::OthersScaleUps,
                ],
            ),
            Policy::Emulated { .. } => {
                let wanted = rollout.wanted();
                let active = wanted
                    .max(rollout.pods.active())
                    .max(replicas.saturating_add(step.surge));
                let stepping = active
                    .saturating_add(rollout.pods.terminating)
                    .saturating_add(step.width().min(remaining));
                (
                    stepping.min(unchecked),
                    &[
                        Uncovered::OverduePods,
                        Uncovered::Evictions,
                        Uncovered::OthersScaleUps,
                    ],
                )
            }
        };
        let (fewest_ready, steps) = match fields.pacing.strategy {
            Strategy::Recreate => (new.ready, 1),
            _ => (
                (replicas - step.unavailable).min(rollout.pods.ready),
                replicas
                    .saturating_sub(new.ready)
                    .div_ceil(step.width().max(1)),
            ),
        };
        let floor = match fields.pacing.strategy {
            Strategy::Recreate => 0,
            _ => replicas - step.unavailable,
        };
        let (start, headroom) = (
            rollout.typical_start(model),
            Headroom::as_last_refused(workload, model),
        );
        let hold = Duration::from_secs(fields.pacing.min_ready_seconds.into());
        let duration = start.and_then(|start| {
            let (each, once) = match policy {
                Policy::TerminationComplete => (start + hold + rollout.grace, Duration::ZERO),
                Policy::Emulated { .. } if step.surge == 0 => (start + hold, Duration::ZERO),
                _ => (start + hold, rollout.grace),
            };
            each.checked_mul(steps)?.checked_add(once)
        });
        let from_rest = replicas
            .saturating_add(step.surge)
            .saturating_add(step.width());
        let excess = match policy {
            Policy::TerminationStarted => None,
            Policy::Emulated {
                short_hold: true, ..
            } => Some(Excess::ShortHold),
            Policy::Emulated { .. } if worst_footprint <= from_rest => Some(Excess::NoRoom),
            _ if rolling => Some(Excess::StepUnderWay),
            _ => Some(Excess::PodsLeaving),
        };
        // A quota stands in the way only of a pacing that has no room in it.
        let is_rolling = rollout.is_rolling(workload);
        let is_of_the_quota = |cause: &Cause| matches!(cause.id, CauseId::Quota | CauseId::Backoff);
        let is_quota_known = headroom.is_some() && rollout.causes.iter().any(is_of_the_quota);
        let blocks = |cause: &&Cause| match cause.id {
            CauseId::Quota | CauseId::Deadline if is_quota_known => false,
            _ => cause.blocking,
        };
        let blocker = rollout
            .causes
            .iter()
            .find(|cause| is_rolling && blocks(cause));
        let mut forecast = Self {
            worst_footprint,
            budget,
            fewest_ready,
            duration,
            not_covered: not_covered.into(),
            capped_by: None,
            excess,
            blocked_by: blocker.map(|cause| cause.id),
        };
        if let Some(headroom) = headroom {
            let waves = Waves {
                replicas,
                floor,
                unready: replicas.saturating_sub(new.ready),
                each: start.map(|start| start + hold + rollout.grace),
            };
            forecast.keep_within(headroom, rollout.pods.footprint(), waves);
        }
        forecast
    }

    fn keep_within(&mut self, headroom: Headroom, footprint: u32, waves: Waves) {
        let capacity = headroom.capacity(footprint);
        if capacity >= self.worst_footprint {
            return;
        }
        self.worst_footprint = capacity.max(footprint);
        self.capped_by = Some(headroom.quota);
        self.not_covered
            .retain(|it| *it != Uncovered::TerminatingPods);
        self.not_covered.push(Uncovered::Backoff);
        let room = capacity.saturating_sub(waves.floor);
        if capacity < waves.replicas || room == 0 {
            self.blocked_by = Some(CauseId::Quota);
        } else if let Some(each) = waves.each {
            self.duration = self
                .duration
                .max(each.checked_mul(waves.unready.div_ceil(room)));
        }
    }

    pub fn why_over(&self) -> Option<Excess> {
        if self.worst_footprint > self.budget {
            self.excess
        } else {
            None
        }
    }
}
