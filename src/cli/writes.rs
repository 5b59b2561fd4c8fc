//! The write commands: their names and flags.

use clap::{ArgGroup, Subcommand};
use std::time::Duration;

use super::flags::{OnWorkload, OnWorkloads, WriteFlags};
use super::policy::PolicyArgs;
use super::set::SetCommand;
use crate::change::changes::undo::ToRevision;
use crate::model::{InvalidInput, check_name, parse_cost, parse_count, parse_duration};

#[derive(Subcommand)]
pub enum WriteCommand {
    /// Set the replica count, naming the pods that will go
    Scale {
        #[command(flatten)]
        on: OnWorkloads,
        /// The new count
        #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = parse_count)]
        replicas: u32,
        /// Refuse unless this is the count now
        #[arg(long, value_name = "N", value_parser = parse_count)]
        current_replicas: Option<u32>,
        /// Under TerminationComplete, scale up without waiting for terminating pods
        #[arg(long)]
        at_once: bool,
    },
    /// Set or clear the deletion cost of pods
    #[command(
        group(ArgGroup::new("value").required(true)),
        group(ArgGroup::new("which").required(true))
    )]
    Cost {
        /// The pods, by name
        #[arg(value_name = "POD", group = "which")]
        pods: Vec<String>,
        /// Every pod on this node, in place of names
        #[arg(long, group = "which")]
        node: Option<String>,
        /// The cost; lower goes first
        #[arg(
            long,
            value_name = "N",
            group = "value",
            allow_negative_numbers = true,
            value_parser = parse_cost
        )]
        set: Option<i32>,
        /// Remove the cost
        #[arg(long, group = "value")]
        clear: bool,
        #[command(flatten)]
        flags: WriteFlags,
    },
    /// Remove these pods and scale down by as many
    Remove {
        /// The pods, by name
        #[arg(value_name = "POD", required = true)]
        pods: Vec<String>,
        #[command(flatten)]
        flags: WriteFlags,
    },
    /// Set the minimum and maximum of a workload's autoscaler
    #[command(visible_alias = "hpa", group(ArgGroup::new("bound").required(true).multiple(true)))]
    Bounds {
        #[command(flatten)]
        on: OnWorkload,
        /// The new minimum
        #[arg(long, value_name = "N", group = "bound", value_parser = parse_count)]
        min: Option<u32>,
        /// The new maximum
        #[arg(long, value_name = "N", group = "bound", value_parser = parse_count)]
        max: Option<u32>,
    },
    /// Switch when replacement pods start, or the strategy
    Policy(PolicyArgs),
    /// Roll back to the previous or a chosen revision
    Undo {
        #[command(flatten)]
        on: OnWorkloads,
        /// Return all that has rolled out within this time to what it ran before
        #[arg(long, value_name = "DURATION", conflicts_with = "to_revision", value_parser = parse_duration)]
        since: Option<Duration>,
        /// The revision to go back to; 0 is the previous, and serving the one with ready pods
        #[arg(long, value_name = "N|serving", default_value = "0", value_parser = parse_revision)]
        to_revision: ToRevision,
        /// If it is paused, resume it too
        #[arg(long)]
        resume: bool,
        /// Also lift an emulated TerminationComplete, so that the rollback is fast
        #[arg(long)]
        lift_policy: bool,
    },
    /// Pause a rollout
    Pause(OnWorkloads),
    /// Resume a paused rollout
    Resume(OnWorkloads),
    /// Replace every pod, as a new revision
    Restart(OnWorkloads),
    /// Put back the scales, bounds and pauses that still stand
    #[command(group(ArgGroup::new("which").required(true)))]
    Revert {
        /// The workloads: web, deploy/web, or deployment web api
        #[arg(value_name = "TARGET", group = "which")]
        targets: Vec<String>,
        /// Every workload on which one stands
        #[arg(long, group = "which")]
        all: bool,
        #[command(flatten)]
        flags: WriteFlags,
    },
    /// Evict pods and await their replacements, keeping the replica count
    #[command(group(ArgGroup::new("which").required(true)))]
    Replace {
        /// The pods, by name
        #[arg(value_name = "POD", group = "which")]
        pods: Vec<String>,
        /// Every pod on this node that can move, in place of names
        #[arg(
            long,
            group = "which",
            value_parser = |name: &str| check_name(name).map(str::to_owned)
        )]
        node: Option<String>,
        /// Cordon the node first
        #[arg(long, conflicts_with = "pods")]
        cordon: bool,
        /// Evict a ready pod although that leaves fewer than the floor
        #[arg(long)]
        under_floor: bool,
        #[command(flatten)]
        flags: WriteFlags,
    },
    /// Wake a controller that is backing off
    Nudge(OnWorkload),
    /// Set a container's image or resources
    #[command(subcommand)]
    Set(SetCommand),
    /// Set or remove annotations on a workload or on pods
    Annotate {
        /// A workload or pod/NAME, and then each KEY=VALUE, or KEY- to remove one
        #[arg(value_names = ["TARGET", "KEY=VALUE"], required = true, num_args = 1..)]
        words: Vec<String>,
        /// Replace a value that is there
        #[arg(long)]
        overwrite: bool,
        #[command(flatten)]
        flags: WriteFlags,
    },
}

fn parse_revision(text: &str) -> Result<ToRevision, InvalidInput> {
    if text == "serving" {
        return Ok(ToRevision::Serving);
    }
    Ok(match parse_count(text)? {
        0 => ToRevision::Previous,
        number => ToRevision::Number(number.into()),
    })
}
