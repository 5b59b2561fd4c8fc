//! What follows a change, for whoever comes next: notes on the object, and Events.

use std::fmt::{self, Display, Formatter};

use super::note::Note;
use super::subject::{Author, Subject};
use super::write::{FieldChange, Receipt, Write};
use crate::model::{CauseRecord, ObjectRef, OwnRollout, Text, Time};

/// So many rollouts of ours stay noted on a workload.
const OWN_ROLLOUTS_LIMIT: usize = 3;

#[derive(Clone, Debug, Default)]
pub struct FollowUp {
    pub notes: Vec<Note>,
    pub rollout: Option<RolloutNote>,
    /// The cause that a new template is to end. Its evidence goes with its pods.
    pub cause: Option<CauseRecord>,
    /// The object on which no field is to stay ours.
    pub disowned: Option<ObjectRef>,
}

#[derive(Clone, Debug)]
pub struct RolloutNote {
    workload: ObjectRef,
    number: i64,
    is_undo: bool,
    /// The numbers of the notes that make room for it.
    dropped: Vec<i64>,
}

/// An Event's message.
#[derive(Debug)]
pub struct Announcement {
    pub summary: String,
    pub user: Option<Text>,
    pub is_whole: bool,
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

impl RolloutNote {
    /// For the workload's next revision.
    pub fn of(subject: Subject, is_undo: bool) -> Option<Self> {
        let workload = subject.workload;
        let mut dropped = Vec::from_iter(workload.own_rollouts.iter().map(|it| it.number));
        dropped.sort_unstable();
        dropped.truncate(dropped.len().saturating_sub(OWN_ROLLOUTS_LIMIT - 1));
        Some(Self {
            workload: workload.object(),
            number: subject.rollout_starts().latest()?.number + 1,
            is_undo,
            dropped,
        })
    }

    fn write(&self, author: &Author, now: Time) -> Write {
        let rollout = OwnRollout {
            number: self.number,
            is_undo: self.is_undo,
            at: now,
            by: author.user.clone(),
        };
        let dropped = self.dropped.iter().filter(|number| **number != self.number);
        let dropped = dropped.flat_map(|number| OwnRollout::labels(*number));
        let added = OwnRollout::labels(self.number)
            .into_iter()
            .zip(rollout.to_labels());
        let labels = dropped.map(|key| (key, None)).chain(added);
        let fields = labels.map(|(key, value)| FieldChange::of_label(&key, value));
        Write::Patch(self.workload.clone(), fields.collect())
    }
}

impl FollowUp {
    pub fn writes(&self, stored: &[Receipt], author: &Author, now: Time) -> Vec<Write> {
        let notes = self
            .notes
            .iter()
            .filter_map(|it| it.write(stored, author, now));
        let has_rolled = stored.iter().any(|it| it.write.touches_template());
        let rollout = self
            .rollout
            .as_ref()
            .filter(|_| has_rolled && author.leaves_notes);
        let disown = |object| Write::Disown(object, author.field_manager.clone());
        notes
            .chain(rollout.map(|rollout| rollout.write(author, now)))
            .chain(self.disowned.clone().map(disown))
            .collect()
    }
}
