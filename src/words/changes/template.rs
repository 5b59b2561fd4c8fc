//! The changes of a pod template.

use std::fmt::{self, Display, Formatter};

use crate::change::changes::new_revision::RolloutFact;
use crate::change::changes::restart::RestartFact;
use crate::change::changes::restore::RestoreFact;
use crate::change::changes::undo::UndoFact;
use crate::change::diff::DiffLine;
use crate::change::young_pods::YoungPodsGoFirst;
use crate::model::TrackRecord;
use crate::words::phrases::count_of;
use crate::words::time::span;

const LIFTS_HOLD: &str = "Its hold is lifted too, so that the rollback does not wait for it.";

impl Display for UndoFact {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Summary {
                reference,
                revision,
                images,
            } => {
                write!(out, "undo {reference} to revision {revision} ({images})")
            }
            Self::NoRevision {
                reference,
                asked: Some(number),
            } => {
                write!(out, "{reference} has no revision {number} in its history")
            }
            Self::NoRevision {
                reference,
                asked: None,
            } => {
                write!(out, "{reference} has no earlier revision to go back to")
            }
            Self::Paused { reference } => {
                write!(
                    out,
                    "{reference} is paused: resume it before an undo, or with it by --resume"
                )
            }
            Self::Resumes => write!(
                out,
                "It is resumed in the same write. kubectl must resume it first, which sets the \
                 present template rolling."
            ),
            Self::NoneServes { reference } => write!(
                out,
                "no revision of {reference} is serving: choose one by its number"
            ),
            Self::BadRevision {
                revision,
                record,
                serving,
            } => {
                let verb = match record {
                    TrackRecord::Failing => "is ",
                    TrackRecord::RolledBackFrom => "was ",
                    _ => "",
                };
                write!(out, "Revision {revision} {verb}{}.", record.name())?;
                serving.iter().try_for_each(|serving| {
                    write!(
                        out,
                        " Revision {serving} is serving (--to-revision serving)."
                    )
                })
            }
            Self::AlreadyMatches(revision) => {
                write!(out, "The template already matches revision {revision}.")
            }
            Self::LiftsHold => write!(out, "{LIFTS_HOLD}"),
            Self::LiftsPolicy => write!(
                out,
                "The emulated TerminationComplete is lifted too, so that the rollback is \
                 fast."
            ),
        }
    }
}

impl Display for RestartFact {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Summary { reference } => write!(out, "restart {reference}"),
            Self::Paused { reference } => {
                write!(out, "{reference} is paused: resume it before a restart")
            }
            Self::ReplacesAll => write!(out, "Every pod is replaced, as a new revision."),
            Self::ReplacesSome => write!(out, "This makes a new revision."),
        }
    }
}

impl Display for RestoreFact {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Summary {
                reference,
                revision: Some(number),
                images,
            } => {
                write!(out, "restore {reference} to revision {number} ({images})")
            }
            Self::Summary {
                reference,
                revision: None,
                images,
            } => {
                write!(
                    out,
                    "restore {reference} to the template that you replaced ({images})"
                )
            }
            Self::Paused { reference } => {
                write!(out, "{reference} is paused: resume it before a revert")
            }
            Self::LiftsHold => write!(out, "{LIFTS_HOLD}"),
            Self::Pauses => write!(out, "It is paused again too."),
            Self::Policy(policy) => write!(out, "The policy goes back to {policy} too."),
        }
    }
}

impl Display for RolloutFact {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Recreates => write!(
                out,
                "The strategy is Recreate: every pod stops before any starts."
            ),
            Self::OnDelete => write!(
                out,
                "The strategy is OnDelete: no pod changes until you delete it."
            ),
            Self::Partition(pods) => {
                write!(
                    out,
                    "The partition keeps the first {} as they are.",
                    count_of(*pods, "pod")
                )
            }
            Self::BrokenPods { delete } => write!(
                out,
                "A StatefulSet replaces nothing while a pod is not ready. Afterwards, \
                 run: {delete}"
            ),
            Self::Held { seconds } => write!(
                out,
                "The emulated TerminationComplete holds each step for {seconds}s."
            ),
            Self::NeedsPacer { pace } => write!(
                out,
                "It has the emulated TerminationComplete. If no pacer is running, keep the \
                 budget with: {pace}"
            ),
        }
    }
}

impl Display for DiffLine {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Same(line) => write!(out, "  {line}"),
            Self::Removed(line) => write!(out, "- {line}"),
            Self::Added(line) => write!(out, "+ {line}"),
            Self::Gap => write!(out, "  …"),
        }
    }
}

impl Display for YoungPodsGoFirst {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(
            out,
            "For {} more, a new template leaves {} ready, under the floor of {}: the controller \
             removes pods younger than minReadySeconds before failing ones. An undo to the serving \
             revision is safe.",
            span(self.lasts),
            self.ready_after,
            self.floor
        )
    }
}
