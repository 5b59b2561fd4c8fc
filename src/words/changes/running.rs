//! A change under way, and how it ended.

use serde_json::Value;
use std::fmt::{self, Display, Formatter};

use super::plan::show_value;
use crate::change::plan::LeftOut;
use crate::change::runner::consent::Question;
use crate::change::runner::delivery::{Doubt, Obstacle};
use crate::change::runner::operation::Operation;
use crate::change::runner::record::{Activity, StepState};
use crate::change::step::Ending;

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
