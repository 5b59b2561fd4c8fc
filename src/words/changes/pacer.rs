//! What the pacer does, and what it waits for.

use crate::change::{
    Forecast, Hindered, PaceFields, Paced, PacerFact, Standstill, Stride, StrideFact, Subject,
};
use crate::words::phrases::count_of;
use crate::words::time::span;
use std::fmt::{self, Display, Formatter};

impl Display for StrideFact {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Retire {
                revision,
                from,
                to,
                ready,
                footprint,
            } => {
                write!(
                    out,
                    "replicaset/{revision} {from} → {to}, with {ready} ready of {footprint}"
                )
            }
            Self::CloseSurge => write!(out, "half step: maxSurge 0, maxUnavailable 1"),
            Self::OpenSurge => write!(out, "back to maxSurge 1, maxUnavailable 0"),
        }
    }
}

impl Display for Hindered {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self(Stride::Nudge, why) => write!(out, "the controller cannot be nudged: {why}"),
            Self(_, why) => write!(out, "not paced, so it runs on the hold alone: {why}"),
        }
    }
}

impl Display for Standstill {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::NotLive => write!(out, "standing still while the view is stale"),
            Self::NotEmulated => write!(
                out,
                "not paced: it does not have the emulated TerminationComplete"
            ),
            Self::Edited => write!(
                out,
                "standing still: someone has edited the pacing since the switch"
            ),
            Self::HalfStep => write!(out, "standing still at another pacer's half step"),
            Self::Paused => write!(out, "standing still while it is paused"),
            Self::NoOldPods => write!(out, "no old pod is left to replace"),
            Self::Failing => write!(out, "standing still while new pods are in trouble"),
            Self::Controller => write!(out, "waiting for the controller"),
            Self::NewPods => write!(out, "waiting for new pods to be ready"),
            Self::Room(pods) => write!(out, "waiting for {} to leave", count_of(*pods, "pod")),
            Self::Quota => write!(out, "waiting for terminating pods to free the quota"),
        }
    }
}

impl Display for PacerFact {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Starts => write!(
                out,
                "While this runs, it is paced: a step waits for old pods to go, and not for the \
                 hold. The Deployment's own Available lags, and can turn False."
            ),
            Self::Stops => write!(out, "The pacing stops, and each step waits out the hold."),
            Self::CostOfAKill => write!(
                out,
                "Exact pacing sets maxSurge 0 and maxUnavailable 1 for a moment in each step. \
                 If it is killed or suspended just then, or the template or the count changes, \
                 the rollout can run one pod under its floor."
            ),
        }
    }
}

impl Paced {
    /// For the row. `None` where the rollout's own reason says more.
    pub fn why(&self, subject: Subject) -> Option<String> {
        let waiting = match (&self.refusal, self.standstill) {
            (Some(why), _) => return Some(format!("on the hold alone: {why}")),
            (_, Some(Standstill::NoOldPods | Standstill::NotEmulated)) => return None,
            (_, Some(Standstill::Failing | Standstill::Quota))
                if !subject.rollout.causes.is_empty() =>
            {
                return None;
            }
            (_, standstill) => standstill.unwrap_or(Standstill::Controller),
        };
        Some(match self.estimated_finish() {
            Some(finish) if finish > subject.now => {
                format!("{waiting}, about {} left", span(finish.since(subject.now)))
            }
            _ => waiting.to_string(),
        })
    }
}

impl Subject<'_> {
    /// For when the pacer stops mid-rollout.
    pub fn without_the_pacer(self) -> Option<String> {
        let Self {
            workload,
            rollout,
            model,
            ..
        } = self;
        let forecast = Forecast::of(&PaceFields::of(workload).mended(), workload, rollout, model);
        let limits = if PaceFields::of(workload).is_at_a_half_step() {
            "at a half step, and can run one pod under its floor"
        } else {
            "within its budget"
        };
        (rollout.policy.is_emulated() && rollout.has_old_pods()).then(|| {
            format!(
                "The rollout of {} goes on unpaced, {limits}. Time to finish: {}.",
                workload.reference(),
                forecast.duration_in_words()
            )
        })
    }
}
