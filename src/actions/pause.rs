//! Pausing and resuming a rollout, as kubectl does.

use clap::Args;
use std::rc::Rc;

use super::policy::pacer_step::without_pacer_labels;
use super::shared::args::{Chosen, LookedUp, WriteArgs};
use super::shared::failing_revision::warn_if_the_template_fails;
use super::shared::form::{Fixed, Opened, Selection};
use super::shared::new_revision::warn_of_an_outage;
use crate::cli::exit::Failure;
use crate::cli::flags::{OnWorkloads, WriteFlags};
use crate::model::{Ability, Prediction, Strategy, Workload};
use crate::plan::Plan;
use crate::plan::change::{Change, Intent};
use crate::plan::impact::Impact;
use crate::plan::refusal::{ChangedMeanwhile, Found, Refusal};
use crate::plan::subject::Subject;
use crate::plan::warning::WarningId;
use crate::plan::write::{FieldChange, PAUSED, Receipt};

#[derive(Debug)]
pub struct SetPaused(pub bool);

impl Change for SetPaused {
    fn ability(&self) -> Ability {
        Ability::Pause
    }

    fn stale(&self, subject: Subject) -> Option<ChangedMeanwhile> {
        let (reference, paused) = (subject.workload.reference(), subject.workload.paused);
        let ends_a_pacers_pause = !self.0 && subject.workload.pacer_pause.is_some();
        (paused == self.0 && !ends_a_pacers_pause)
            .then(|| subject.spec_moved(Found::Paused { reference, paused }, true))
    }

    fn plan(&self, subject: Subject) -> Result<Plan, Refusal> {
        let Subject {
            workload, rollout, ..
        } = subject;
        let (reference, paused) = (workload.reference(), self.0);
        let verb = if paused { "pause" } else { "resume" };
        let command = subject.command(&["rollout", verb, &reference]);
        let mut fields = vec![FieldChange::new(&PAUSED, !paused, paused)];
        // A pacer may pause or resume it at any moment, and a person's word wins.
        if rollout.policy.is_emulated() || workload.has_pacer_labels {
            fields = vec![FieldChange::unconditional(&PAUSED, paused)];
            fields.extend(without_pacer_labels());
        }
        let command = if workload.has_pacer_labels {
            subject.patch_command(&reference, &fields)
        } else {
            command
        };
        let mut plan = Plan::patching(subject, format!("{verb} {reference}"), fields);
        plan.commands.push(command);
        if !paused {
            let resumed = Workload {
                paused,
                ..workload.clone()
            };
            plan.impact = match workload.job() {
                Some(job) => Some(Impact::of_scale(
                    subject,
                    job.parallelism,
                    &Prediction::default(),
                )),
                None => Impact::of_going_on(subject, &resumed),
            };
            let ports = rollout.services.ports();
            let lost = ports.filter(|it| it.own.serving > 0 && it.loss.is_some());
            warn_of_an_outage(lost, &mut plan);
            warn_if_the_template_fails(subject, &mut plan);
            plan.note("The rollout goes on, with every template change made while it was paused.");
            return Ok(plan);
        }
        plan.note("The rollout stops where it is, until it is resumed.");
        let is_between_revisions = rollout.pods.terminating > 0 && rollout.pods.active() == 0;
        let mut warning = String::from(
            "A pause stops only the rollout. Scaling goes on and lost pods are replaced. A \
             restart has to wait for a resume.",
        );
        if workload.strategy_fields.strategy == Strategy::Recreate && is_between_revisions {
            warning += &format!(
                " Pausing this Recreate now starts {} pods at once, perhaps of the old version.",
                workload.desired
            );
        } else if rollout.has_old_pods() {
            warning += " In mid-rollout, the controller also adds pods up to replicas + maxSurge, \
                 old ones included.";
        }
        plan.warn(WarningId::Paused, warning);
        Ok(plan)
    }

    fn inverse(&self, _: &[Receipt]) -> Option<Rc<dyn Change>> {
        Some(Rc::new(Self(!self.0)))
    }
}

pub fn pause(on: &Selection) -> Opened {
    let is_paused = on.subject.workload.paused || on.subject.rollout.is_left_paused();
    Fixed::open(
        if is_paused { "Resume" } else { "Pause" },
        on,
        SetPaused(!is_paused),
    )
}

/// Pause a rollout
#[derive(Args)]
pub struct PauseArgs {
    #[command(flatten)]
    on: OnWorkloads,
}

impl WriteArgs for PauseArgs {
    fn targets_and_flags(&self) -> (&[String], WriteFlags) {
        (&self.on.targets, self.on.flags)
    }

    fn ability_of_several(&self) -> Option<Ability> {
        Some(Ability::Pause)
    }

    fn intents(&self, chosen: Chosen, _: LookedUp) -> Result<Vec<Intent>, Failure> {
        chosen.for_each_workload(|_| Ok(SetPaused(true)))
    }
}

/// Resume a paused rollout
#[derive(Args)]
pub struct ResumeArgs {
    #[command(flatten)]
    on: OnWorkloads,
}

impl WriteArgs for ResumeArgs {
    fn targets_and_flags(&self) -> (&[String], WriteFlags) {
        (&self.on.targets, self.on.flags)
    }

    fn ability_of_several(&self) -> Option<Ability> {
        Some(Ability::Pause)
    }

    fn intents(&self, chosen: Chosen, _: LookedUp) -> Result<Vec<Intent>, Failure> {
        chosen.for_each_workload(|_| Ok(SetPaused(false)))
    }
}
