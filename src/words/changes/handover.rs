//! Changes to several workloads, what is left on record of a change, and the next deploy.

use std::fmt::{self, Display, Formatter};

use crate::change::changes::left_out::OmitFact;
use crate::change::changes::revert::RevertFact;
use crate::change::dossier::HistoryUnread;
use crate::change::field_diff::FieldDiff;
use crate::change::next_apply::NextApply;
use crate::change::plan::LeftOut;
use crate::change::sequel::{Announcement, Note};
use crate::model::{Position, StandingChange, Text, Time, Untraceable};
use crate::words::phrases::name_list;
use crate::words::time::age;

impl Display for OmitFact {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let verb = match self.omit.how {
            LeftOut::Skipped => "skip",
            LeftOut::Refused => "cannot change",
        };
        write!(out, "{verb} {}: {}", self.reference, self.omit.why)
    }
}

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

impl Display for HistoryUnread {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "cannot read the history: {}", self.0)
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

impl Display for RevertFact {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Summary { reference } => write!(out, "revert {reference}"),
            Self::NothingStands => write!(
                out,
                "No scale or pause of it stands. Its values stay, even those that a later manifest \
                 drops."
            ),
            Self::Disowns(manager) => write!(out, "No field of it stays owned by {manager}."),
        }
    }
}

impl Display for NextApply {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Conflicts {
                manager,
                field,
                revert,
            } => write!(
                out,
                "{manager} applies it server-side. If its manifest differs in {field}, the next \
                 apply fails on a conflict with us. Give that --force-conflicts, or first run: \
                 {revert}"
            ),
            Self::Keeps { fields, is_helm } => {
                let mut names: Vec<String> = fields.iter().map(part_name).collect();
                names.dedup();
                let way = if *is_helm {
                    "use helm rollback"
                } else {
                    "apply the old manifest"
                };
                write!(
                    out,
                    "This brings back {}. Later applies never set that, and so will not remove \
                     it. To avoid that, {way} instead.",
                    name_list(&names, 4)
                )
            }
        }
    }
}

fn part_name(field: &FieldDiff) -> String {
    let path: Vec<&str> = field.path.iter().map(Text::as_str).collect();
    match *path {
        [_, "containers" | "initContainers", name] => format!("container {name}"),
        [_, "containers" | "initContainers", _, "env", name, ..] => format!("env {name}"),
        [_, "containers" | "initContainers", name, part, ..] => format!("{part} of {name}"),
        [_, "volumes" | "labels" | "annotations", name, ..] => {
            format!("{} {name}", path[1].trim_end_matches('s'))
        }
        [_, part, ..] | [part] => part.into(),
        [] => String::new(),
    }
}
