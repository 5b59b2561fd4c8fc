//! A switch of the replacement policy or the strategy.

use crate::change::{
    ForeignEdit, HoldTooLong, JobPolicyFact, NativeSupport, PaceFact, SwitchRefusal,
};
use crate::model::{APPLIED_LABEL, NativePolicy, ORIGINAL_LABEL};
use crate::words::phrases::count_of;
use crate::words::time::span;
use std::fmt;
use std::fmt::{Display, Formatter};

impl Display for PaceFact {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Summary {
                reference,
                strategy,
                policy,
            } => write!(out, "set {reference} to {strategy}, {policy}"),
            Self::RecreateStopsAll { mid_rollout: true } => {
                write!(out, "Mid-rollout, this stops every old pod at once.")
            }
            Self::RecreateStopsAll { mid_rollout: false } => {
                write!(
                    out,
                    "The next rollout stops every pod before it starts any."
                )
            }
            Self::Narrowed { budget, step } => {
                let ((surge, unavailable), (step_surge, step_unavailable)) =
                    (budget.limits(), step.limits());
                write!(
                    out,
                    "The budget is +{surge} −{unavailable}. \
                     To keep to it, the step is +{step_surge} −{step_unavailable}."
                )
            }
            Self::YoungPods(pods) => write!(
                out,
                "{} younger than the hold will count as unavailable, and keep serving.",
                count_of(*pods, "pod")
            ),
            Self::Emulated {
                support,
                hold,
                outlasted_by,
            } => {
                write!(
                    out,
                    "Emulated: {support}. The step is narrowed, \
                     and each new pod counts as available only after {}.",
                    span(*hold)
                )?;
                let Some(grace) = outlasted_by else {
                    return Ok(());
                };
                write!(
                    out,
                    " That does not outlast the grace period of {}, so slow pods can pass the \
                 budget.",
                    span(*grace)
                )
            }
        }
    }
}

impl Display for NativeSupport {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Kept => write!(out, "this cluster has podReplacementPolicy"),
            Self::UnknownField => write!(out, "this cluster has no podReplacementPolicy"),
            Self::Dropped => write!(out, "this cluster has podReplacementPolicy switched off"),
            Self::NotAsked => write!(
                out,
                "whether this cluster has podReplacementPolicy is unknown (this run is \
                 read-only)"
            ),
            Self::Undetermined(why) => write!(
                out,
                "whether this cluster has podReplacementPolicy is unknown ({why})"
            ),
        }
    }
}

impl Display for SwitchRefusal {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::UnreadableLabels => write!(
                out,
                "the labels {ORIGINAL_LABEL} and {APPLIED_LABEL} cannot be read, perhaps \
                 because a newer release wrote them"
            ),
            Self::Edited(edit) => write!(out, "{edit}. Choose --keep-edits or --overwrite"),
            Self::RecreateHasNoLimits => write!(out, "Recreate has no maxSurge or maxUnavailable"),
            Self::RecreateAlwaysWaits => write!(
                out,
                "Recreate always waits for the old pods on this cluster: switch to \
                 rolling-update instead"
            ),
            Self::BothLimitsZero => write!(out, "maxSurge and maxUnavailable cannot both be 0"),
            Self::UnavailableAbove100 => write!(out, "maxUnavailable cannot be above 100%"),
        }
    }
}

impl Display for ForeignEdit {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(
            out,
            "someone has edited the pacing since the switch: it set {}, and it is now \
                 {}",
            self.applied, self.now
        )
    }
}

impl Display for HoldTooLong {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "the hold is longer than minReadySeconds can be")
    }
}

impl Display for JobPolicyFact {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Summary { reference, to } => write!(out, "set {reference} to {}", to.name()),
            Self::NoField => write!(
                out,
                "this Job has no podReplacementPolicy, which takes Kubernetes 1.29 or \
                 later"
            ),
            Self::Finished { reference } => write!(out, "{reference} has finished"),
            Self::HasFailurePolicy => write!(
                out,
                "a Job with a podFailurePolicy always waits for its pods to end"
            ),
            Self::Effect(NativePolicy::TerminationComplete) => {
                write!(
                    out,
                    "A replacement starts only once the pod that it replaces has ended."
                )
            }
            Self::Effect(NativePolicy::TerminationStarted) => {
                write!(
                    out,
                    "A replacement starts as soon as a pod begins terminating."
                )
            }
        }
    }
}
