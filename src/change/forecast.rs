//! What a pacing promises for the rollout under way, or else for the next.

use std::time::Duration;

use super::PaceFields;
use crate::model::{Model, NativePolicy, Policy, Rollout, Strategy, Workload};
use crate::words::span;

#[derive(Clone, Debug, PartialEq)]
pub struct Forecast {
    pub worst_footprint: u32,
    pub budget: u32,
    pub fewest_ready: u32,
    /// Absent until a ready pod shows how long a start takes.
    pub duration: Option<Duration>,
    pub not_covered: &'static [&'static str],
    /// Why the worst footprint is above the budget although the policy waits.
    excess: Option<&'static str>,
}

impl Forecast {
    pub fn of(fields: &PaceFields, workload: &Workload, rollout: &Rollout, model: &Model) -> Self {
        let replicas = workload.desired;
        let step = fields.pacing.strategy.step(replicas);
        let policy = Policy::of(&fields.applied_to(workload), rollout.grace);
        let rolling = rollout.has_old_pods();
        let new = rollout.current().filter(|_| rolling).map(|current| current.pods).unwrap_or_default();
        let remaining = replicas.saturating_sub(new.active());
        let present = rollout.pods.footprint().max(replicas.saturating_add(rollout.pods.terminating));
        let unchecked = present.saturating_add(remaining);
        let budget = replicas.saturating_add(match policy {
            Policy::Emulated { surge_budget, .. } => surge_budget,
            _ => step.surge,
        });
        let (worst_footprint, not_covered): (u32, &[&str]) = match policy {
            Policy::TerminationStarted => (unchecked, &["terminating pods"]),
            Policy::TerminationComplete if fields.native == Some(NativePolicy::TerminationComplete) => {
                (present.max(budget), &["evictions"])
            }
            Policy::TerminationComplete => (present, &["evictions", "others' scale-ups"]),
            Policy::Emulated { short_hold: true, .. } => {
                (unchecked, &["slow-stopping pods", "evictions", "others' scale-ups"])
            }
            Policy::Emulated { .. } => {
                let wanted: u32 = rollout.revisions.iter().map(|revision| revision.desired).sum();
                let active = wanted.max(rollout.pods.active()).max(replicas.saturating_add(step.surge));
                let stepping =
                    active.saturating_add(rollout.pods.terminating).saturating_add(step.width().min(remaining));
                (stepping.min(unchecked), &["overdue pods", "evictions", "others' scale-ups"])
            }
        };
        let (fewest_ready, steps) = match fields.pacing.strategy {
            Strategy::Recreate => (new.ready, 1),
            _ => (
                (replicas - step.unavailable).min(rollout.pods.ready),
                replicas.saturating_sub(new.ready).div_ceil(step.width().max(1)),
            ),
        };
        let duration = rollout.typical_start(model).and_then(|start| {
            let hold = Duration::from_secs(fields.pacing.min_ready_seconds.into());
            let (each, once) = match policy {
                Policy::TerminationComplete => (start + hold + rollout.grace, Duration::ZERO),
                Policy::Emulated { .. } if step.surge == 0 => (start + hold, Duration::ZERO),
                _ => (start + hold, rollout.grace),
            };
            each.checked_mul(steps)?.checked_add(once)
        });
        let excess = match policy {
            Policy::TerminationStarted | Policy::Emulated { short_hold: true, .. } => None,
            _ if rolling || rollout.pods.terminating > 0 => Some("it inherits the step already under way"),
            _ => Some("these limits leave no room"),
        };
        Self { worst_footprint, budget, fewest_ready, duration, not_covered, excess }
    }

    /// Nothing, or ` (one over)`, to follow the worst footprint.
    pub fn excess_in_words(&self) -> String {
        match self.worst_footprint.saturating_sub(self.budget) {
            0 => String::new(),
            1 => " (one over)".into(),
            over => format!(" ({over} over)"),
        }
    }

    pub fn duration_in_words(&self) -> String {
        self.duration.map_or("unknown".into(), |duration| format!("about {}", span(duration)))
    }

    pub fn why_over(&self) -> Option<&'static str> {
        self.excess.filter(|_| self.worst_footprint > self.budget)
    }

    pub fn sentences(&self) -> [String; 2] {
        let why = self.why_over().map(|why| format!(": {why}")).unwrap_or_default();
        let (Self { budget, fewest_ready, .. }, not_covered) = (self, self.not_covered.join(", "));
        [
            format!(
                "Worst footprint {}{} against a budget of {budget}{why}.",
                self.worst_footprint,
                self.excess_in_words()
            ),
            format!("Fewest ready {fewest_ready}. Duration {}. Not covered: {not_covered}.", self.duration_in_words()),
        ]
    }
}
