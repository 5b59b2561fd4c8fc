//! `scale`, `s`, `+` and `-`: changing the replica count. Its arguments are here.

pub mod dialog;
pub mod plan;
pub mod result;

use clap::Args;

use super::shared::args::{Chosen, LookedUp, WriteArgs};
use crate::cli::exit::Failure;
use crate::cli::flags::{OnWorkloads, WriteFlags};
use crate::model::{Ability, parse_count};
use crate::plan::change::Intent;
use crate::plan::refusal::refuse;
use plan::Scale;

/// Set the replica count, naming the pods that will go
#[derive(Args)]
pub struct ScaleArgs {
    #[command(flatten)]
    on: OnWorkloads,
    /// The new count
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = parse_count)]
    replicas: u32,
    /// Refuse unless the workload has this many replicas now
    #[arg(long, value_name = "N", value_parser = parse_count)]
    current_replicas: Option<u32>,
    /// Under TerminationComplete, scale up without waiting for terminating pods
    #[arg(long)]
    at_once: bool,
}

impl WriteArgs for ScaleArgs {
    fn targets_and_flags(&self) -> (&[String], WriteFlags) {
        (&self.on.targets, self.on.flags)
    }

    fn ability_of_several(&self) -> Option<Ability> {
        Some(Ability::Scale)
    }

    fn intents(&self, chosen: Chosen, _: LookedUp) -> Result<Vec<Intent>, Failure> {
        let (to, at_once) = (self.replicas, self.at_once);
        chosen.for_each_workload(|subject| {
            let from = subject.workload.desired;
            match self.current_replicas {
                Some(expected) if expected != from => refuse(format!(
                    "not scaled to {to}: replicas is {from}, not {expected}"
                )),
                _ => Ok(Scale { from, to, at_once }),
            }
        })
    }
}
