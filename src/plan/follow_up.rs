//! What follows a change, for whoever comes next: a note on the object, and an Event.

use std::fmt::{self, Display, Formatter};

use super::subject::{Author, Subject};
use super::write::{FieldChange, PAUSED, Receipt, Write};
use crate::model::{ObjectRef, Position, Resource, Text, Time, UnrevertedChange, movement};

#[derive(Clone, Debug, Default)]
pub struct FollowUp {
    pub note: Option<Note>,
    /// The object on which no field is to stay ours.
    pub disowned: Option<ObjectRef>,
}

/// From where it stood before the first of a series of changes. Back there, the note is removed.
#[derive(Clone, Debug)]
pub struct Note {
    object: ObjectRef,
    pub from: Position,
    pub to: Position,
    /// Whether `from` is older than this change.
    pub continues: bool,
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

impl Note {
    pub fn of(subject: Subject, writes: &[Write]) -> Option<Self> {
        let (object, now, to) = writes.iter().find_map(|write| moved_by(write, subject))?;
        let mut unreverted = subject.model.unreverted_changes(subject.workload);
        let earlier = unreverted.find(|change| change.to == now);
        let from = earlier.map_or(now, |earlier| earlier.from);
        // Nobody resumes in order to pause again.
        let is_to_be_put_back = subject.author.leaves_notes && to != Position::Paused(false);
        if is_to_be_put_back {
            return Some(Self {
                object,
                from,
                to,
                continues: earlier.is_some(),
            });
        }
        // Left in place, an old note could come to fit again.
        let mut notes = subject.model.notes(subject.workload);
        let has_a_note = notes.any(|noted| noted.change.to.field() == to.field());
        has_a_note.then_some(Self {
            object,
            from: to,
            to,
            continues: false,
        })
    }

    /// A scale in several writes can have stopped short.
    fn write(&self, stored: &[Receipt], author: &Author, now: Time) -> Option<Write> {
        let mut writes = stored.iter().map(|receipt| &receipt.write);
        let last = writes.rfind(|write| write.object().uid == self.object.uid)?;
        let to = last.replicas().map_or(self.to, Position::Replicas);
        let change = UnrevertedChange {
            from: self.from,
            to,
            at: now,
            by: author.user.clone(),
        };
        let values = if to == self.from || !author.leaves_notes {
            [None, None]
        } else {
            change.to_labels()
        };
        let labels = to.field().labels().into_iter().zip(values);
        let fields = labels
            .map(|(key, value)| FieldChange::unconditional(&["metadata", "labels", &key], value));
        Some(Write::Patch(self.object.clone(), fields.collect()))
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

fn moved_by(write: &Write, subject: Subject) -> Option<(ObjectRef, Position, Position)> {
    let (workload, object) = (subject.workload, write.object());
    let (now, to) = if object.resource == Resource::Autoscalers {
        let autoscaler = subject.model.autoscaler_of(workload)?;
        let (min, max) = (autoscaler.min, autoscaler.max);
        let written = |key: &str| {
            let field = write.fields().iter().find(|field| field.key() == key)?;
            u32::try_from(field.to.as_u64()?).ok()
        };
        let to = Position::Bounds {
            min: written("minReplicas").unwrap_or(min),
            max: written("maxReplicas").unwrap_or(max),
        };
        (Position::Bounds { min, max }, to)
    } else if object.uid != workload.uid {
        return None;
    } else if let Some(replicas) = write.replicas() {
        (
            Position::Replicas(workload.desired),
            Position::Replicas(replicas),
        )
    } else {
        let field = write.fields().iter().find(|field| field.path == PAUSED)?;
        (
            Position::Paused(workload.paused),
            Position::Paused(field.to == true),
        )
    };
    (now != to).then(|| (object.clone(), now, to))
}

impl FollowUp {
    pub fn writes(&self, stored: &[Receipt], author: &Author, now: Time) -> Vec<Write> {
        let note = self
            .note
            .as_ref()
            .and_then(|note| note.write(stored, author, now));
        let disown = |object| Write::Disown(object, author.field_manager.clone());
        note.into_iter()
            .chain(self.disowned.clone().map(disown))
            .collect()
    }
}
