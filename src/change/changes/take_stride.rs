//! One stride of the pacer, as a change.

use super::nudge::Nudge;
use crate::change::fact::{Refusal, refuse};
use crate::change::intent::Change;
use crate::change::moved::Moved;
use crate::change::pace_fields::PaceFields;
use crate::change::plan::Plan;
use crate::change::step::Debt;
use crate::change::stride::Stride;
use crate::change::subject::{Subject, Unchangeable};
use crate::change::write::{Receipt, Write};
use crate::model::{Ability, ObjectRef, Text};
use std::rc::Rc;

#[derive(Debug)]
pub enum StrideFact {
    Retire {
        revision: Text,
        from: u32,
        to: u32,
        ready: u32,
        footprint: u32,
    },
    CloseSurge,
    OpenSurge,
}

impl Change for Stride {
    fn ability(&self) -> Ability {
        Ability::Policy
    }

    /// It is sent in the moment that it is decided, and only to the version that it was decided on.
    fn stale(&self, _: Subject) -> Option<Moved> {
        None
    }

    fn plan(&self, subject: Subject) -> Result<Plan, Refusal> {
        let Subject {
            workload,
            rollout,
            model,
            now,
            ..
        } = subject;
        let as_it_is = ObjectRef {
            as_of: Some(workload.version),
            ..workload.object()
        };
        let (fact, write) = match *self {
            Self::Nudge => return Nudge { at: now }.plan(subject),
            // A later half step of another pacer's would look the same.
            Self::OpenSurge => (
                StrideFact::OpenSurge,
                Write::Patch(as_it_is, mending(subject).write.fields().into()),
            ),
            Self::CloseSurge => {
                let whole = PaceFields::of(workload);
                (
                    StrideFact::CloseSurge,
                    Write::Patch(as_it_is, whole.changes_to(&whole.half_stepped())),
                )
            }
            Self::Retire { revision, pods } => {
                let Some(set) = model.revision(revision) else {
                    return refuse(Unchangeable::Gone);
                };
                let object = ObjectRef {
                    resource: set.resource,
                    namespace: workload.namespace.clone(),
                    name: set.name.clone(),
                    uid: set.uid,
                    as_of: Some(set.version),
                };
                let (from, to) = (set.desired, set.desired - pods);
                let (ready, footprint) = (rollout.pods.ready, rollout.pods.footprint());
                let fact = StrideFact::Retire {
                    revision: set.name.clone(),
                    from,
                    to,
                    ready,
                    footprint,
                };
                (fact, Write::scale(object, from, to))
            }
        };
        Ok(Plan::new(subject, fact, vec![write]))
    }

    fn inverse(&self, _: &[Receipt]) -> Option<Rc<dyn Change>> {
        None
    }
}

/// What takes a half step back.
pub fn mending(subject: Subject) -> Debt {
    let whole = PaceFields::of(subject.workload).mended();
    let mut fields = whole.half_stepped().changes_to(&whole);
    fields.retain(|field| field.is_change());
    Debt {
        command: subject.patch_command(&subject.workload.reference(), &fields),
        write: Write::Patch(subject.workload.object(), fields),
    }
}
