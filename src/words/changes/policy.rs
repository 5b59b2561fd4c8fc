//! A switch of the replacement policy or the strategy.

use std::fmt::{self, Display, Formatter};

use crate::change::changes::daemon_limits::DaemonLimitsFact;
use crate::change::changes::job_policy::JobPolicyFact;
use crate::change::changes::pace::PaceFact;
use crate::change::pace_fields::{ForeignEdit, NativeSupport, SwitchRefusal};
use crate::model::{APPLIED_LABEL, NativePolicy, ORIGINAL_LABEL};
use crate::words::time::span;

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
            Self::SurgeStaysWide => write!(
                out,
                "The surge stays wide until more new pods are ready, and a pacer then narrows it. \
                 Narrowing it now could cost serving pods."
            ),
            Self::Holds(hold) => write!(
                out,
                "Each new pod counts as available only after {}. A second release by another \
                 tool within that time can remove serving pods, under the floor.",
                span(*hold)
            ),
            Self::LiftsHold(hold) => write!(out, "This lifts its hold of {}.", span(*hold)),
            Self::Emulated {
                support,
                pace: Some(pace),
            } => write!(
                out,
                "Emulated: {support}. Only a running pacer keeps the budget: {pace}"
            ),
            Self::Emulated {
                support,
                pace: None,
            } => write!(
                out,
                "Emulated: {support}. While this dashboard runs, it keeps the budget by pausing \
                 the rollout between steps."
            ),
            Self::Helm3 => write!(
                out,
                "Helm 3 manages it, and its --wait takes a pause for success. So it is paced \
                 only once you say that Helm has finished."
            ),
            Self::PacerStops => write!(out, "This dashboard stops pacing it."),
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
            Self::WideStepUnderWay => write!(
                out,
                "a wider step is now under way, and narrowing it could cost serving pods. \
                 Switch the policy afresh"
            ),
            Self::HoldTooLong { deadline } => write!(
                out,
                "the hold must be shorter than its progressDeadlineSeconds of {deadline}, or its \
                 manifest could no longer be applied"
            ),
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

impl Display for DaemonLimitsFact {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Summary { reference, to } => write!(out, "set {reference} to {to}"),
            Self::OnDelete { reference } => {
                write!(out, "{reference} updates OnDelete, which has no limits")
            }
        }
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
