//! The replacement policy that a workload's live fields add up to.

use std::fmt::{self, Display, Formatter};

use crate::model::objects::position::Position;
use crate::model::objects::strategy::{NativePolicy, Strategy};
use crate::model::objects::workload::Workload;

/// When replacement pods start, as the live fields have it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    TerminationStarted,
    /// By the native field, or because Recreate waits of its own accord.
    TerminationComplete,
    /// A narrow step and a pacer stand in for the native field.
    Emulated {
        /// The strategy before the switch, which gives the budget and the floor.
        original: Strategy,
    },
}

impl Policy {
    pub fn of(workload: &Workload) -> Self {
        match (workload.native_policy, workload.strategy_fields.strategy) {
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
            _ => Self::emulation(workload).unwrap_or(Self::TerminationStarted),
        }
    }

    /// The labels only say what was meant. It holds while the live step is as narrow as we left it.
    fn emulation(workload: &Workload) -> Option<Self> {
        let (original, applied) = workload.saved_strategy.read()?;
        let live = workload
            .saved_strategy
            .without_half_step(workload.strategy_fields);
        let live_step = live.strategy.step(workload.desired);
        let applied_step = applied.strategy.step(workload.desired);
        let holds = applied.strategy != Strategy::Recreate
            && live_step.surge <= applied_step.surge
            && live_step.unavailable <= applied_step.unavailable;
        holds.then_some(Self::Emulated {
            original: original.strategy,
        })
    }

    /// The strategy that the budget and the floor come from.
    pub fn limits(self, live: Strategy) -> Strategy {
        match self {
            Self::Emulated { original } => original,
            Self::TerminationStarted | Self::TerminationComplete => live,
        }
    }

    pub fn name(self) -> &'static str {
        if self == Self::TerminationStarted {
            "TerminationStarted"
        } else {
            "TerminationComplete"
        }
    }

    /// What a note of a switch holds.
    pub fn position(workload: &Workload) -> Position {
        let policy = Self::of(workload);
        let is_by_limits_alone = workload.kind.owns_pods_of_revisions();
        Position::Policy {
            strategy: if is_by_limits_alone {
                workload.written_strategy
            } else {
                policy.limits(workload.strategy_fields.strategy)
            },
            awaits_termination: !is_by_limits_alone && policy != Self::TerminationStarted,
        }
    }

    pub fn is_emulated(self) -> bool {
        matches!(self, Self::Emulated { .. })
    }
}

impl Display for Policy {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::TerminationStarted => "TerminationStarted",
            Self::TerminationComplete => "TerminationComplete",
            Self::Emulated { .. } => "TerminationComplete (emulated)",
        })
    }
}
