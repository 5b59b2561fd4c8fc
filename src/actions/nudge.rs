//! Waking a controller that is backing off. Any change to the object does, and a Deployment's
//! annotations are copied to its current ReplicaSet.

use clap::Args;
use std::rc::Rc;

use super::shared::args::{Chosen, LookedUp, WriteArgs};
use super::shared::form::{Fixed, Opened, Selection};
use crate::causes::CauseId;
use crate::cli::exit::Failure;
use crate::cli::flags::{OnWorkload, WriteFlags};
use crate::model::{Ability, Time};
use crate::plan::Plan;
use crate::plan::change::{Change, Intent};
use crate::plan::refusal::{ChangedMeanwhile, Refusal};
use crate::plan::subject::Subject;
use crate::plan::write::{FieldChange, Receipt};

/// Its value only has to be new. Nothing reads it.
const NUDGED_AT: &str = "rollout-top/nudged-at";

#[derive(Debug)]
pub struct Nudge {
    pub at: Time,
}

impl Nudge {
    pub fn field(&self) -> FieldChange {
        let path = ["metadata", "annotations", NUDGED_AT];
        FieldChange::unconditional(&path, self.at.rfc3339_with_millis())
    }
}

impl Change for Nudge {
    fn ability(&self) -> Ability {
        Ability::Nudge
    }

    fn stale(&self, _: Subject) -> Option<ChangedMeanwhile> {
        None
    }

    fn plan(&self, subject: Subject) -> Result<Plan, Refusal> {
        let (reference, at) = (subject.workload.reference(), self.at.rfc3339_with_millis());
        let assignment = format!("{NUDGED_AT}={at}");
        let command = subject.command(&["annotate", "--overwrite", &reference, &assignment]);
        let field = self.field();
        let mut plan = Plan::patching(subject, format!("nudge {reference}"), vec![field]);
        plan.commands.push(command);
        plan.note("The annotation makes its controller try again now. No pod restarts.");
        if subject
            .rollout
            .causes
            .iter()
            .any(|cause| cause.id == CauseId::Quota)
        {
            plan.note("The quota may still be full, and then the new pods are refused again.");
        }
        Ok(plan)
    }

    fn inverse(&self, _: &[Receipt]) -> Option<Rc<dyn Change>> {
        None
    }
}

pub fn nudge(on: &Selection) -> Opened {
    Fixed::open("Nudge", on, Nudge { at: on.subject.now })
}

/// Make a controller try again now, after a quota has refused its pods
#[derive(Args)]
pub struct NudgeArgs {
    #[command(flatten)]
    on: OnWorkload,
}

impl WriteArgs for NudgeArgs {
    fn targets_and_flags(&self) -> (&[String], WriteFlags) {
        (&self.on.target, self.on.flags)
    }

    fn intents(&self, chosen: Chosen, _: LookedUp) -> Result<Vec<Intent>, Failure> {
        chosen.for_the_workload(Nudge {
            at: chosen.world.now,
        })
    }
}
