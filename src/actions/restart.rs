//! Replacing every pod, as `kubectl rollout restart` does.

use clap::Args;
use std::rc::Rc;

use super::shared::args::{Chosen, LookedUp, WriteArgs};
use super::shared::failing_revision::warn_if_the_template_fails;
use super::shared::form::{Fixed, Opened, Selection};
use super::shared::new_revision::prepare_rollout;
use super::shared::restore::Restore;
use crate::cli::exit::Failure;
use crate::cli::flags::{OnWorkloads, WriteFlags};
use crate::model::{Ability, RESTARTED_AT, Time};
use crate::plan::Plan;
use crate::plan::change::{Change, Intent};
use crate::plan::refusal::{ChangedMeanwhile, Refusal, refuse};
use crate::plan::subject::Subject;
use crate::plan::write::{FieldChange, Receipt};

const STAMP: [&str; 5] = ["spec", "template", "metadata", "annotations", RESTARTED_AT];

#[derive(Debug)]
pub struct Restart {
    pub at: Time,
}

impl Change for Restart {
    fn ability(&self) -> Ability {
        Ability::Restart
    }

    /// It means the same whatever the template is.
    fn stale(&self, _: Subject) -> Option<ChangedMeanwhile> {
        None
    }

    fn plan(&self, subject: Subject) -> Result<Plan, Refusal> {
        let (workload, reference) = (subject.workload, subject.workload.reference());
        if workload.paused {
            return refuse(format!("{reference} is paused: resume it before a restart"));
        }
        let command = subject.command(&["rollout", "restart", &reference]);
        let field = FieldChange::unconditional(&STAMP, self.at.rfc3339());
        let mut plan = Plan::patching(subject, format!("restart {reference}"), vec![field]);
        plan.commands.push(command);
        let spares_some = workload.updates_on_delete() || workload.to_update() < workload.desired;
        plan.note(if spares_some {
            "This makes a new revision."
        } else {
            "Every pod is replaced, as a new revision."
        });
        warn_if_the_template_fails(subject, &mut plan);
        prepare_rollout(subject, subject.workload, None, &mut plan);
        Ok(plan)
    }

    fn inverse(&self, stored: &[Receipt]) -> Option<Rc<dyn Change>> {
        Restore::taking_back(stored, None)
    }
}

pub fn restart(on: &Selection) -> Opened {
    Fixed::open("Restart", on, Restart { at: on.subject.now })
}

/// Replace every pod, as a new revision
#[derive(Args)]
pub struct RestartArgs {
    #[command(flatten)]
    on: OnWorkloads,
}

impl WriteArgs for RestartArgs {
    fn targets_and_flags(&self) -> (&[String], WriteFlags) {
        (&self.on.targets, self.on.flags)
    }

    fn ability_of_several(&self) -> Option<Ability> {
        Some(Ability::Restart)
    }

    fn intents(&self, chosen: Chosen, _: LookedUp) -> Result<Vec<Intent>, Failure> {
        chosen.for_each_workload(|subject| Ok(Restart { at: subject.now }))
    }
}
