//! Going back to an earlier revision, as `kubectl rollout undo` does.

use super::new_revision::{describe_rollout, template_moved, undo_command};
use super::pace::SetPace;
use super::restore::Restore;
use crate::change::diff::template_diff;
use crate::change::fact::{Refusal, refuse};
use crate::change::intent::Change;
use crate::change::moved::Moved;
use crate::change::plan::Plan;
use crate::change::subject::Subject;
use crate::change::write::{ANNOTATIONS, FieldChange, Receipt, TEMPLATE};
use crate::model::{Ability, RevisionHistory, StoredRevision, Text};
use serde_json::Value;
use std::collections::BTreeMap;
use std::rc::Rc;

/// An undo keeps these from the Deployment, and takes every other annotation
/// from the ReplicaSet.
const KEPT_ANNOTATIONS: [&str; 6] = [
    "kubectl.kubernetes.io/last-applied-configuration",
    "deployment.kubernetes.io/revision",
    "deployment.kubernetes.io/revision-history",
    "deployment.kubernetes.io/desired-replicas",
    "deployment.kubernetes.io/max-replicas",
    "deprecated.deployment.rollback.to",
];

#[derive(Debug)]
pub struct Undo {
    history: Rc<RevisionHistory>,
    to_revision: Option<i64>,
    lifting: Option<SetPace>,
}

#[derive(Debug)]
pub enum UndoFact {
    Summary {
        reference: String,
        revision: i64,
        images: Text,
    },
    NoRevision {
        reference: String,
        asked: Option<i64>,
    },
    Paused {
        reference: String,
    },
    AlreadyMatches(i64),
    LiftsPolicy,
}

impl Undo {
    /// `lift` also ends an emulated policy, so that the rollback is fast.
    pub fn new(
        subject: Subject,
        history: Rc<RevisionHistory>,
        to_revision: Option<i64>,
        lift: bool,
    ) -> Self {
        let lifts = lift && subject.rollout.policy.is_emulated();
        let lifting = lifts.then(|| SetPace::lifting(subject.workload));
        Self {
            history,
            to_revision,
            lifting,
        }
    }

    fn target(&self) -> Option<&StoredRevision> {
        match self.to_revision {
            Some(number) => self.history.revision(number),
            None => self.history.previous(),
        }
    }

    fn annotations(&self, target: &StoredRevision) -> FieldChange {
        let present = &self.history.present.annotations;
        let is_kept = |key: &str| KEPT_ANNOTATIONS.contains(&key);
        let kept = present.iter().filter(|(key, _)| is_kept(key));
        let restored = target.annotations.iter().filter(|(key, _)| !is_kept(key));
        let annotations: BTreeMap<&String, &Value> = kept.chain(restored).collect();
        FieldChange::new(&ANNOTATIONS, present, annotations)
    }
}

impl Change for Undo {
    fn ability(&self) -> Ability {
        Ability::History
    }

    fn stale(&self, subject: Subject) -> Option<Moved> {
        let template = template_moved(subject, &self.history.present, None);
        template.or_else(|| self.lifting.as_ref()?.stale(subject))
    }

    fn plan(&self, subject: Subject) -> Result<Plan, Refusal> {
        let (reference, present) = (subject.workload.reference(), &self.history.present.template);
        let Some(target) = self.target() else {
            return refuse(UndoFact::NoRevision {
                reference,
                asked: self.to_revision,
            });
        };
        if subject.workload.paused {
            return refuse(UndoFact::Paused { reference });
        }
        let summary = UndoFact::Summary {
            reference: reference.clone(),
            revision: target.number,
            images: target.images.clone(),
        };
        if target.template == *present {
            let mut plan = Plan::new(subject, summary, Vec::new());
            plan.note(UndoFact::AlreadyMatches(target.number));
            return Ok(plan);
        }
        let mut fields = vec![FieldChange::new(&TEMPLATE, present, &target.template)];
        if subject.workload.kind.is_deployment() {
            fields.push(self.annotations(target));
        }
        fields.extend(self.lifting.iter().flat_map(SetPace::fields));
        let mut plan = Plan::patching(subject, summary, fields);
        plan.diff = template_diff(present, &target.template);
        if let Some(lifting) = &self.lifting {
            plan.commands
                .push(subject.patch_command(&reference, &lifting.fields()));
            plan.note(UndoFact::LiftsPolicy);
        } else {
            describe_rollout(subject, &mut plan);
        }
        plan.commands.push(undo_command(subject, target.number));
        Ok(plan)
    }

    fn inverse(&self, stored: &[Receipt]) -> Option<Rc<dyn Change>> {
        Restore::taking_back(stored, self.lifting.as_ref())
    }
}
