//! The replacement policy that a workload's live fields add up to.

use crate::model::objects::{NativePolicy, Pacing, Strategy, Workload};
use std::time::Duration;

/// When replacement pods start, as the live fields have it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    TerminationStarted,
    /// By the native field, or because Recreate waits of its own accord.
    TerminationComplete,
    /// A narrow step and a long `minReadySeconds` stand in for the native field.
    Emulated {
        /// The surge of the original strategy, which the narrow step is meant to stay within.
        surge_budget: u32,
        /// The hold does not outlast the grace period, so slow pods can still pass the budget.
        short_hold: bool,
    },
}

impl Policy {
    /// `grace` is the longest grace period among the workload's pods.
    pub fn of(workload: &Workload, grace: Duration) -> Self {
        match (workload.native_policy, workload.pacing.strategy) {
            // A pod's name or node is its own until it has gone.
            (_, strategy)
                if workload.kind.owns_pods_of_revisions()
                    && strategy.step(workload.desired).surge == 0 =>
            {
                Self::TerminationComplete
            }
            (Some(NativePolicy::TerminationComplete), _) | (None, Strategy::Recreate) => {
                Self::TerminationComplete
            }
            (Some(NativePolicy::TerminationStarted), Strategy::Recreate) => {
                Self::TerminationStarted
            }
            _ => Self::emulation(workload, grace).unwrap_or(Self::TerminationStarted),
        }
    }

    /// The labels only say what was meant. It holds while the live step and hold are as tight as we
    /// left them.
    fn emulation(workload: &Workload, grace: Duration) -> Option<Self> {
        let (original, applied) = workload.saved_pacing.read()?;
        let (live, replicas) = (workload.pacing, workload.desired);
        let excess = |pacing: Pacing| {
            let step = pacing.strategy.step(replicas);
            step.width().saturating_add(step.surge)
        };
        let surge_budget = original.strategy.step(replicas).surge;
        let short_hold = u64::from(live.min_ready_seconds) <= grace.as_secs();
        let holds = applied.strategy != Strategy::Recreate
            && excess(live) <= excess(applied).max(surge_budget)
            && (!short_hold || live.min_ready_seconds >= applied.min_ready_seconds);
        holds.then_some(Self::Emulated {
            surge_budget,
            short_hold,
        })
    }

    pub fn name(self) -> &'static str {
        if self == Self::TerminationStarted {
            "TerminationStarted"
        } else {
            "TerminationComplete"
        }
    }

    pub fn is_emulated(self) -> bool {
        matches!(self, Self::Emulated { .. })
    }
}
