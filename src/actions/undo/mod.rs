//! `undo` and `u`: going back to an earlier revision. `plan.rs` has what is sent and said,
//! `dialog.rs` the dialogs, and this file the arguments.

pub mod dialog;
pub mod plan;
pub mod stay;

use clap::Args;
use std::rc::Rc;
use std::time::Duration;

use super::shared::args::{Chosen, LookedUp, Lookup, WriteArgs, expect_targets};
use crate::cli::exit::Failure;
use crate::cli::flags::{OnWorkloads, WriteFlags};
use crate::model::{Ability, InvalidInput, parse_count, parse_duration};
use crate::plan::change::Intent;
use crate::plan::subject::Subject;
use plan::{ToRevision, Undo, UndoOptions};
use stay::Safeguard;

pub fn parse_revision(text: &str) -> Result<ToRevision, InvalidInput> {
    if text == "serving" {
        return Ok(ToRevision::Serving);
    }
    Ok(match parse_count(text)? {
        0 => ToRevision::Previous,
        number => ToRevision::Number(number.into()),
    })
}

/// Roll back to the previous or a chosen revision
#[derive(Args)]
pub struct UndoArgs {
    #[command(flatten)]
    on: OnWorkloads,
    /// Roll back every workload that has rolled out within this time
    #[arg(
        long,
        value_name = "DURATION",
        conflicts_with = "to_revision",
        value_parser = parse_duration
    )]
    since: Option<Duration>,
    /// The revision to go back to; 0 is the previous, and serving the one with ready pods
    #[arg(long, value_name = "N|serving", default_value = "0", value_parser = parse_revision)]
    to_revision: ToRevision,
    /// If it is paused, resume it too
    #[arg(long)]
    resume: bool,
    /// Also switch off an emulated TerminationComplete, so that the rollback is fast
    #[arg(long)]
    lift_policy: bool,
    /// First stop Argo CD or Flux from putting it back, and then see that it stays
    #[arg(long)]
    suspend: bool,
    /// Pause the Deployment after the rollback, where Argo CD or Flux cannot be suspended
    #[arg(long, conflicts_with_all = ["suspend", "resume"])]
    pause: bool,
}

impl WriteArgs for UndoArgs {
    fn targets_and_flags(&self) -> (&[String], WriteFlags) {
        (&self.on.targets, self.on.flags)
    }

    fn ability_of_several(&self) -> Option<Ability> {
        Some(Ability::History)
    }

    fn check(&self, has_selector: bool) -> Result<(), Failure> {
        expect_targets(self, has_selector || self.since.is_some())
    }

    fn is_a_batch(&self, chosen: Chosen) -> bool {
        self.since.is_some() || chosen.is_a_batch()
    }

    fn nothing_to_do(&self) -> &'static str {
        "Nothing has rolled out in that time."
    }

    fn lookup<'a>(&self, chosen: Chosen<'a>) -> Result<Option<Lookup<'a>>, Failure> {
        if !self.is_a_batch(chosen) {
            return Ok(Some(Lookup::History(chosen.only_workload()?.workload)));
        }
        let since = self.since.map(|since| chosen.world.now - since);
        let mut subjects = chosen.each_workload()?;
        subjects.retain(|subject| {
            let has_rolled_out =
                |since| matches!(subject.rollout_starts().before(since), Ok(Some(_)));
            subject.workload.kind.can(Ability::History) && since.is_none_or(has_rolled_out)
        });
        let workloads = subjects.iter().map(|subject| subject.workload);
        Ok(Some(Lookup::Histories(workloads.collect())))
    }

    fn intents(&self, chosen: Chosen, looked_up: LookedUp) -> Result<Vec<Intent>, Failure> {
        let options = UndoOptions {
            lifts_policy: self.lift_policy,
            resumes: self.resume,
            safeguard: match (self.suspend, self.pause) {
                (true, _) => Safeguard::Suspend,
                (_, true) => Safeguard::Pause,
                _ => Safeguard::None,
            },
        };
        let undos = self.undos(chosen, looked_up, options)?;
        Ok(options.safeguard.around(undos, chosen.world))
    }
}

impl UndoArgs {
    fn undos(
        &self,
        chosen: Chosen,
        looked_up: LookedUp,
        options: UndoOptions,
    ) -> Result<Vec<Intent>, Failure> {
        if !self.is_a_batch(chosen) {
            let (subject, history) = (chosen.only_workload()?, Rc::new(looked_up.history));
            return chosen.for_the_workload(Undo::new(
                subject,
                history,
                self.to_revision,
                options,
            )?);
        }
        let histories = &looked_up.histories;
        let undo = |subject: Subject| match self.since {
            Some(since) => {
                let earlier = subject
                    .rollout_starts()
                    .before(subject.now - since)
                    .transpose()?;
                Some(Undo::back_to(subject, earlier, histories, options))
            }
            None => Some(Undo::among_others(
                subject,
                self.to_revision,
                histories,
                options,
            )),
        };
        Ok(chosen
            .each_workload()?
            .into_iter()
            .filter_map(undo)
            .collect())
    }
}
