//! What the pacer does, and what it waits for.

use std::fmt::{self, Display, Formatter};

use crate::change::changes::await_pacer::AwaitPacer;
use crate::change::hold::AwaitController;
use crate::change::pacer_rule::WaitReason;
use crate::change::runner::pacer::Paced;
use crate::change::subject::Subject;
use crate::words::phrases::count_of;

impl Display for WaitReason {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::NotLive => write!(out, "not paced while the view is stale"),
            Self::NoPolicy => write!(
                out,
                "not paced: it does not have the emulated TerminationComplete"
            ),
            Self::PausedByAPerson => write!(out, "not paced while someone else has it paused"),
            Self::Helm3 => write!(
                out,
                "not paced: Helm 3 may be waiting, and would take a pause for success"
            ),
            Self::UnderTheFloor => {
                write!(out, "not paced while broken pods keep it under its floor")
            }
            Self::NoRollout => write!(out, "no old pod is left to replace"),
            Self::NewPods => write!(out, "waiting for new pods to be ready"),
            Self::Room(pods) => write!(out, "waiting for {} to stop", count_of(*pods, "pod")),
            Self::WideStep => write!(out, "waiting for new pods, to narrow the surge"),
            Self::Controller => write!(out, "waiting for the controller"),
        }
    }
}

impl Display for AwaitPacer {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "waiting for the pacer that has paused it")
    }
}

impl Display for AwaitController {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Counts => write!(out, "waiting for the old pods to count as available"),
            Self::Template => write!(out, "waiting for the controller to see the new template"),
        }
    }
}

impl Paced {
    /// For the row. `None` where the rollout's own reason says more.
    pub fn why(&self, subject: Subject) -> Option<String> {
        let Subject {
            workload,
            rollout,
            model,
            now,
            ..
        } = subject;
        match (&self.refusal, self.waits_for?) {
            _ if !rollout.causes.is_empty() || !rollout.has_old_pods() => None,
            (Some(why), _) => Some(format!("not paced: {why}")),
            (_, WaitReason::NoRollout | WaitReason::NoPolicy | WaitReason::PausedByAPerson) => None,
            (_, reason) if reason.leaves_it_unpaced() => Some(reason.to_string()),
            (_, reason) => Some(match rollout.time_left(workload, model, true, now) {
                Some(left) => format!("{left} left, {reason}"),
                None => reason.to_string(),
            }),
        }
    }
}

impl Subject<'_> {
    /// For when the pacer stops mid-rollout.
    pub fn without_the_pacer(self) -> Option<String> {
        (self.rollout.policy.is_emulated() && self.rollout.has_old_pods()).then(|| {
            format!(
                "The rollout of {} goes on unpaced, and can pass its budget.",
                self.workload.reference()
            )
        })
    }
}
