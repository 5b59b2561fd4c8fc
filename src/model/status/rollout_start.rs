//! The start of one rollout: what it changed, when, and who made it.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use crate::model::objects::manager::FieldManager;
use crate::model::objects::own_rollout::OwnRollout;
use crate::model::objects::revision::Revision;
use crate::model::objects::template_diff::{FieldDiff, changed_fields, digest, outline};
use crate::model::objects::time::{Time, age};

/// What began within this time is of interest to whoever has just arrived.
pub const RECENT: Duration = Duration::from_secs(2 * 3_600);
/// The cluster's times are in whole seconds.
pub const ROUNDING: Duration = Duration::from_secs(1);

/// The start of one rollout.
#[derive(Clone, Copy, Debug)]
pub struct RolloutStart<'a> {
    pub number: i64,
    pub revision: &'a Revision,
    /// What it replaced, if the cluster still has that.
    pub replaced: Option<&'a Revision>,
    /// Whether its revision has run before.
    pub is_a_return: bool,
    /// Whether that was to take a later release back, as opposed to trying this one again.
    pub is_rollback: bool,
    pub ours: Option<&'a OwnRollout>,
    /// `None` where the cluster does not say.
    pub at: Option<Time>,
    /// It is certain to have begun within these.
    pub earliest: Time,
    pub latest: Time,
    pub by: Option<&'a FieldManager>,
}

/// Why a workload cannot go back to what it ran at some time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Untraceable {
    CreatedSince,
    HistoryGone,
    /// This rollback may have been before it or after.
    Undated(i64),
    /// This later rollout was not among those to be undone.
    Followed(i64),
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

impl<'a> RolloutStart<'a> {
    pub fn what_ran_before(&self) -> Result<&'a Revision, Untraceable> {
        match self.replaced {
            Some(revision) => Ok(revision),
            None if self.is_first() => Err(Untraceable::CreatedSince),
            None => Err(Untraceable::HistoryGone),
        }
    }

    pub fn is_first(&self) -> bool {
        self.number == 1
    }

    /// A revision inherits the annotation from the one before, unless someone sets it anew.
    pub fn change_cause(&self) -> Option<&str> {
        let cause = &self.revision.change_cause;
        let is_inherited = self
            .replaced
            .is_some_and(|replaced| replaced.change_cause == *cause);
        if cause.is_empty() || is_inherited || self.is_a_return {
            return None;
        }
        Some(cause)
    }

    /// Times are rounded down, so one in the same second may be later.
    pub fn may_be_since(&self, time: Time) -> bool {
        self.latest + ROUNDING > time
    }

    /// From what the model keeps of the two templates.
    pub fn fields(&self) -> Vec<FieldDiff> {
        let after = outline(&self.revision.template);
        let changed = |before: &Revision| changed_fields(&outline(&before.template), &after);
        self.replaced.map(changed).unwrap_or_default()
    }

    pub fn digest(&self) -> String {
        self.digest_of(&self.fields())
    }

    pub fn digest_of(&self, fields: &[FieldDiff]) -> String {
        let template = &self.revision.template;
        let digest = match digest(fields, template.containers.len()) {
            _ if self.is_first() => format!("created with {}", template.images),
            _ if self.replaced.is_none() => {
                format!("{}, in place of a revision that is gone", template.images)
            }
            digest if digest.is_empty() => "other settings".into(),
            digest => digest,
        };
        if self.is_rollback {
            format!("rolled back: {digest}")
        } else if self.is_a_return {
            format!("deployed again: {digest}")
        } else {
            digest
        }
    }

    /// `10m ago`.
    pub fn when(&self, now: Time) -> String {
        match self.at {
            Some(at) => format!("{} ago", age(now.since(at))),
            None => "time unknown".into(),
        }
    }

    /// With who made it, and why.
    pub fn in_full(&self) -> String {
        let cause = self.change_cause().map(|cause| format!(": {cause}"));
        format!(
            "{}, by {}{}",
            self.digest(),
            self.who(),
            cause.unwrap_or_default()
        )
    }

    pub fn who(&self) -> &str {
        let user = self.ours.and_then(|ours| ours.by.as_deref());
        user.or(self.manager()).unwrap_or("unknown")
    }

    pub fn manager(&self) -> Option<&str> {
        let name = self.by.map(|manager| manager.name.as_str());
        name.or(self.ours.map(|_| "rollout-top"))
    }
}
