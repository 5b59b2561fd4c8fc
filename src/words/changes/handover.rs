//! Changes to several workloads, what is left on record of a change, and the next deploy.

use std::fmt::{self, Display, Formatter};

use crate::change::sequel::{Announcement, Note};
use crate::model::{Position, StandingChange, Time, Untraceable};
use crate::words::time::age;

impl Display for Untraceable {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::CreatedSince => write!(out, "it was created since, and so ran nothing before"),
            Self::HistoryGone => write!(out, "what it ran before is gone from its history"),
            Self::Followed(number) => write!(
                out,
                "that would undo revision {number} too, which came later"
            ),
            Self::Undated(number) => write!(
                out,
                "the cluster does not say when it was rolled back to revision {number}"
            ),
        }
    }
}

impl Display for Position {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Replicas(count) => write!(out, "{count}"),
            Self::Bounds { min, max } => write!(out, "{min}–{max}"),
            Self::Paused(paused) => write!(out, "{paused}"),
        }
    }
}

/// `bounds 3–6 → 10–20`.
fn movement(from: Position, to: Position) -> String {
    match to {
        Position::Paused(true) => "paused".into(),
        _ => format!("{} {from} → {to}", to.dial().name()),
    }
}

impl StandingChange {
    pub fn what(&self) -> String {
        movement(self.from, self.to)
    }

    pub fn with_age(&self, now: Time) -> String {
        format!("{}, {} ago", self.what(), age(now.since(self.at)))
    }

    pub fn in_full(&self, now: Time) -> String {
        format!(
            "{}, by {}",
            self.with_age(now),
            self.by.as_deref().unwrap_or("unknown")
        )
    }
}

impl Display for Note {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        if self.from == self.to {
            write!(out, "The note of an earlier change is removed.")
        } else {
            write!(
                out,
                "Noted in its labels, for a revert: {}{}.",
                movement(self.from, self.to),
                if self.continues {
                    ", with the change that already stands"
                } else {
                    ""
                }
            )
        }
    }
}

impl Display for Announcement {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{}", self.summary)?;
        if !self.is_whole {
            write!(out, " (done in part)")?;
        }
        self.user
            .iter()
            .try_for_each(|user| write!(out, ", by {user}"))
    }
}
