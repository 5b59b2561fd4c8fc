//! A change under way, and how it ended.

use serde_json::Value;
use std::fmt::{self, Display, Formatter};

use super::plan::show_value;
use crate::change::plan::LeftOut;
use crate::change::runner::consent::Question;
use crate::change::runner::delivery::{Doubt, LINK_PATIENCE, Obstacle};
use crate::change::runner::operation::Operation;
use crate::change::runner::queue::Irreversible;
use crate::change::runner::record::{Activity, RunFact, StepState};
use crate::change::step::{Debt, Ending};
use crate::change::write::Write;
use crate::words::phrases::{count_of, name_list};

/// So many of the writes that were not sent are named.
const UNSENT_LIMIT: usize = 50;

impl Display for RunFact {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Stored(write) => write!(out, "{write}"),
            Self::FoundStored(write) => {
                write!(out, "{write} (the answer was lost; a fresh read shows it)")
            }
            Self::CleanedUp(write) => write!(out, "cleaned up: {write}"),
            Self::NotDone(write, why) => write!(out, "not done: {write}: {why}"),
            Self::Unknown(write, why) => write!(out, "outcome unknown: {write}: {why}"),
            Self::Unanswered(write) => write!(
                out,
                "outcome unknown: {write}: it was sent, and the answer not awaited"
            ),
            Self::NotSent(writes) => {
                let writes: Vec<String> = writes.iter().map(ToString::to_string).collect();
                write!(out, "not sent: {}", name_list(&writes, UNSENT_LIMIT))
            }
            Self::Stopped => write!(out, "stopped before the end"),
            Self::Omitted(Write::Announce(..), why) => write!(out, "no Event was posted: {why}"),
            Self::Omitted(Write::Disown(..), why) => {
                write!(out, "its fields are still ours: {why}")
            }
            Self::Omitted(_, why) => write!(out, "the note was not written: {why}"),
            Self::NotStarted => write!(out, "not started"),
            Self::NotLive => write!(out, "the view is no longer live, so this went no further"),
            Self::LinkStayedDown => {
                write!(
                    out,
                    "the link was down for {} s, so this went no further",
                    LINK_PATIENCE.as_secs()
                )
            }
            Self::Unconfirmed(writes) => {
                write!(
                    out,
                    "the server stored {} that the watch has not shown",
                    count_of(*writes, "write")
                )
            }
            Self::EvictedOnly => {
                write!(out, "the last eviction was not followed by its scale-down")
            }
            Self::LeftBehind(Debt { write, command }) => {
                write!(out, "not cleaned up: {write}. To do it, run: {command}")
            }
        }
    }
}

impl Display for Obstacle {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Gone => write!(out, "it no longer exists"),
            Self::Replaced => write!(out, "it has been replaced by another of the same name"),
            Self::Conflict {
                field,
                now: Value::Object(_),
            } => {
                write!(out, "someone else changed the {} meanwhile", field.name())
            }
            Self::Conflict { field, now } => {
                write!(
                    out,
                    "someone else changed {} to {} meanwhile",
                    field.name(),
                    show_value(now)
                )
            }
            Self::AlreadyDone => write!(out, "it has just been done already"),
            Self::Refused(why) => write!(out, "{why}"),
        }
    }
}

impl Display for Doubt {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Altered { field, stored } => {
                write!(
                    out,
                    "the server accepted it, and stored {} as {}",
                    field.name(),
                    show_value(stored)
                )
            }
            Self::NotShown {
                lost,
                instead: None,
            } => {
                write!(
                    out,
                    "{lost}. A fresh read does not show it. It was not sent again"
                )
            }
            Self::NotShown {
                lost,
                instead: Some(instead),
            } => {
                write!(
                    out,
                    "{lost}. A fresh read does not show it: {instead}. It was not sent again"
                )
            }
            Self::Overridden(field) => write!(
                out,
                "the server accepted it, and admission put {} back to {}",
                field.dotted_path(),
                show_value(&field.disclosed()[1])
            ),
            Self::Unchecked(lost) => write!(out, "{lost}"),
            Self::Unreadable { lost, why } => write!(
                out,
                "{lost}. A fresh read failed ({why}). It was not sent again"
            ),
        }
    }
}

impl Display for Activity<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Queued => write!(out, "waiting for its turn"),
            Self::Sending(write) => write!(out, "sending {write}"),
            Self::Confirming => write!(out, "waiting for the cluster to show it"),
            Self::AwaitingLink => write!(out, "waiting for the link to come back"),
            Self::Deciding(decision) => write!(out, "{decision}"),
        }
    }
}

impl Display for Question {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Apply => write!(out, "Apply? [y/N]"),
            Self::Name(name) => write!(out, "Type {name} to confirm:"),
        }
    }
}

impl Display for Irreversible {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::NoChange => write!(out, "You have no change to revert."),
            Self::UnderWay => write!(
                out,
                "Your last change is still under way. Wait for it, or press K to stop it."
            ),
            Self::InDoubt => write!(
                out,
                "The outcome of your last change is unknown, so there is nothing exact to \
                 put back."
            ),
        }
    }
}

impl StepState {
    pub fn mark(self) -> char {
        match self {
            Self::Done => '✓',
            Self::Omitted => '–',
            Self::Failed => '✗',
        }
    }
}

impl Operation {
    pub fn standing(&self) -> &'static str {
        match self.ending() {
            None => "pending",
            Some(Ending::Done) if self.plan.left_out == Some(LeftOut::Skipped) => "skipped",
            Some(Ending::Done) => "done",
            Some(Ending::Stopped) => "stopped",
            Some(Ending::TimedOut) => "timed out",
            Some(Ending::Failed) if self.record.stored.is_empty() => "not done",
            Some(Ending::Failed) => "done in part",
            Some(Ending::Unknown) => "outcome unknown",
        }
    }
}
