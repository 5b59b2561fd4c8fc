//! Putting back the very template that a write of ours replaced.
//!
//! "The previous revision" would not do: each rollback renumbers them, and
//! anyone's release adds one.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::new_revision::{LIFTS_HOLD, prepare_rollout, template_moved, undo_command};
use crate::actions::policy::plan::SetPolicy;
use crate::model::{Ability, Policy, TemplateState};
use crate::plan::Plan;
use crate::plan::change::Change;
use crate::plan::refusal::{ChangedMeanwhile, Refusal, refuse};
use crate::plan::subject::Subject;
use crate::plan::write::{FieldChange, PAUSED, Receipt, TEMPLATE, is_controllers_annotation};

#[derive(Debug)]
pub struct Restore {
    /// As our write left it.
    from: Rc<TemplateState>,
    to: Rc<TemplateState>,
    pace: Option<SetPolicy>,
    /// Whether the same write resumed it.
    pauses: bool,
}

impl Restore {
    /// `pace` is the switch that was made in the same write.
    pub fn taking_back(stored: &[Receipt], pace: Option<&SetPolicy>) -> Option<Rc<dyn Change>> {
        let Receipt {
            write, templates, ..
        } = stored.iter().find(|receipt| receipt.templates.is_some())?;
        let (before, after) = templates.clone()?;
        let resumed = |field: &FieldChange| field.path == PAUSED && field.to == false;
        Some(Rc::new(Self {
            from: after,
            to: before,
            pace: pace.map(SetPolicy::reversed),
            pauses: write.fields().iter().any(resumed),
        }))
    }

    /// Key by key, so that what others have added since stays.
    fn annotations(&self) -> Vec<FieldChange> {
        let (from, to) = (&self.from.annotations, &self.to.annotations);
        let keys: BTreeSet<&String> = from.keys().chain(to.keys()).collect();
        let keys = keys
            .into_iter()
            .filter(|key| !is_controllers_annotation(key));
        keys.map(|key| {
            FieldChange::new(
                &["metadata", "annotations", key],
                from.get(key),
                to.get(key),
            )
        })
        .collect()
    }

    fn revision(&self, subject: Subject) -> Option<i64> {
        let revisions = subject.model.existing_revisions_of(subject.workload.uid);
        let same = revisions
            .filter(|revision| revision.template.fingerprint == self.to.summary.fingerprint);
        same.filter_map(|revision| revision.number).max()
    }
}

impl Change for Restore {
    fn ability(&self) -> Ability {
        Ability::History
    }

    fn stale(&self, subject: Subject) -> Option<ChangedMeanwhile> {
        let template = template_moved(subject, &self.from, Some(&self.to.summary));
        template.or_else(|| self.pace.as_ref()?.stale(subject))
    }

    fn plan(&self, subject: Subject) -> Result<Plan, Refusal> {
        let (workload, reference) = (subject.workload, subject.workload.reference());
        if workload.paused {
            return refuse(format!("{reference} is paused: resume it before a revert"));
        }
        let mut fields = vec![FieldChange::new(
            &TEMPLATE,
            &self.from.template,
            &self.to.template,
        )];
        fields.extend(self.annotations());
        let pace = self
            .pace
            .clone()
            .or_else(|| SetPolicy::lifting_the_hold(subject));
        fields.extend(pace.iter().flat_map(SetPolicy::fields));
        fields.extend(self.pauses.then(|| FieldChange::new(&PAUSED, false, true)));
        let revision = self.revision(subject);
        let images = &self.to.summary.images;
        let summary = match revision {
            Some(number) => format!("restore {reference} to revision {number} ({images})"),
            None => format!("restore {reference} to the template that you replaced ({images})"),
        };
        let mut plan = Plan::patching(subject, summary, fields);
        plan.show_templates(&self.from.template, &self.to.template);
        let mut after = workload.clone();
        if let Some(pace) = &pace {
            pace.expect_a_safe_step(subject)?;
            after = pace.to.applied_to(workload);
            pace.leave_a_note(subject, &mut plan);
            plan.note(match self.pace {
                Some(_) => format!(
                    "The policy goes back to {policy} too.",
                    policy = Policy::of(&after)
                ),
                None => LIFTS_HOLD.into(),
            });
            plan.commands
                .push(subject.patch_command(&reference, &pace.fields()));
        }
        if self.pauses {
            plan.note("It is paused again too.");
        }
        match revision {
            // kubectl would start to roll it out before it could pause.
            Some(_) if self.pauses => plan.commands.clear(),
            Some(revision) => plan.commands.push(undo_command(subject, revision)),
            // A patch would have to spell out the template, secrets and all.
            None => plan.commands.clear(),
        }
        after.template = self.to.summary.clone();
        let has_commands = !plan.commands.is_empty();
        prepare_rollout(subject, &after, revision, &mut plan);
        plan.commands.retain(|_| has_commands);
        Ok(plan)
    }

    fn inverse(&self, stored: &[Receipt]) -> Option<Rc<dyn Change>> {
        Self::taking_back(stored, self.pace.as_ref())
    }
}
