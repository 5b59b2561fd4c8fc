//! The note of a change that is meant to be put back.

use std::fmt::{self, Display, Formatter};

use super::subject::{Author, Subject};
use super::write::{FieldChange, PAUSED, Receipt, Write};
use crate::model::{
    ANNOTATION_NOTE, ObjectRef, Position, Resource, Text, Time, UnrevertedChange, movement,
    note_labels,
};

/// From where it stood before the first of a series of changes. Back there, the note is removed.
#[derive(Clone, Debug)]
pub struct Note {
    object: ObjectRef,
    from: Position,
    to: Position,
    /// The change that stands already, and that this one continues.
    earlier: Option<UnrevertedChange>,
    /// Where the note of an annotation is kept.
    annotation: Text,
}

impl Note {
    /// On the workload, unless it is of the autoscaler's bounds. `others` are of the same plan.
    pub fn new(subject: Subject, now: Position, to: Position, others: &[Self]) -> Option<Self> {
        let Subject {
            workload, model, ..
        } = subject;
        let earlier = model
            .unreverted_changes(workload)
            .find(|change| change.to == now);
        let old_note = model
            .notes(workload)
            .find(|it| it.change.to.field() == to.field());
        let is_to_be_put_back = subject.author.leaves_notes && to.is_worth_putting_back();
        // Left in place, an old note could come to fit again.
        if now == to || (!is_to_be_put_back && old_note.is_none()) {
            return None;
        }
        let is_free = |key: &Text| {
            workload.notes.iter().all(|it| it.key != *key)
                && others.iter().all(|it| it.annotation != *key)
        };
        let free = (1..)
            .map(|number| Text::from(format!("{ANNOTATION_NOTE}{number}")))
            .find(is_free);
        Some(Self {
            object: match to {
                Position::Bounds { .. } => model.autoscaler_of(workload)?.object(),
                _ => workload.object(),
            },
            from: match earlier {
                _ if !is_to_be_put_back => to.clone(),
                Some(earlier) => earlier.from.clone(),
                None => now,
            },
            to,
            earlier: earlier.cloned(),
            annotation: old_note.map(|noted| noted.key.clone()).or(free)?,
        })
    }

    /// For a change that is itself the putting back of one whose note no longer stands.
    pub fn removal(subject: Subject, to: Position) -> Option<Self> {
        let mut notes = subject.workload.notes.iter();
        let old_note = notes.find(|it| it.change.to.field() == to.field())?;
        Some(Self {
            object: subject.workload.object(),
            from: to.clone(),
            to,
            earlier: None,
            annotation: old_note.key.clone(),
        })
    }

    /// Of a scale, new bounds or a pause, whichever plan makes it.
    pub fn of_writes(subject: Subject, writes: &[Write]) -> Option<Self> {
        let (now, to) = writes.iter().find_map(|write| moved_by(write, subject))?;
        Self::new(subject, now, to, &[])
    }

    pub(super) fn write(&self, stored: &[Receipt], author: &Author, now: Time) -> Option<Write> {
        let mut writes = stored.iter().map(|receipt| &receipt.write);
        let to = match self.to {
            // A scale in several writes can have stopped short.
            Position::Replicas(_) => Position::Replicas(writes.rev().find_map(Write::replicas)?),
            Position::Cordon { .. } | Position::Suspended(_) => self.to.clone(),
            _ => writes
                .find(|it| it.object().uid == self.object.uid)
                .map(|_| self.to.clone())?,
        };
        Some(self.arrived_at(to, author, now))
    }

    /// For a change that is to be on record before its plan has ended.
    pub fn write_now(&self, subject: Subject) -> Write {
        self.arrived_at(self.to.clone(), subject.author, subject.now)
    }

    fn arrived_at(&self, to: Position, author: &Author, now: Time) -> Write {
        let is_kept = to != self.from && author.leaves_notes;
        let change = match &self.earlier {
            Some(earlier) if earlier.to == to => earlier.clone(),
            _ => UnrevertedChange {
                from: self.from.clone(),
                to,
                at: Some(now),
                by: author.user.clone(),
            },
        };
        let fields = match change.to_annotation() {
            Some(note) => {
                let path = ["metadata", "annotations", &self.annotation];
                vec![FieldChange::unconditional(&path, is_kept.then_some(note))]
            }
            None => {
                let labels = note_labels(&change.to.field())
                    .into_iter()
                    .zip(change.to_labels());
                let field = |(key, value): (String, Option<String>)| {
                    FieldChange::of_label(&key, value.filter(|_| is_kept))
                };
                labels.map(field).collect()
            }
        };
        Write::Patch(self.object.clone(), fields)
    }
}

impl Display for Note {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        if self.from == self.to {
            return write!(
                out,
                "The record of an earlier change is removed from its labels."
            );
        }
        let place = match self.to {
            Position::Annotation { .. } => "annotations",
            _ => "labels",
        };
        let earlier = if self.earlier.is_some() {
            ", with the change that already stands"
        } else {
            ""
        };
        let what = movement(&self.from, &self.to);
        write!(
            out,
            "The change is recorded in its {place}, so that anyone can revert it: {what}{earlier}."
        )
    }
}

fn moved_by(write: &Write, subject: Subject) -> Option<(Position, Position)> {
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
    (now != to).then_some((now, to))
}
