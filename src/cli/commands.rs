//! The subcommands and their own flags.

use std::time::Duration;

use super::writes::WriteCommand;
use crate::cluster::parse_duration;
use crate::model::parse_count;
use crate::report::{Format, Goal};
use clap::{ArgGroup, Args, Subcommand};

#[derive(Subcommand)]
pub enum Command {
    /// The dashboard on a built-in simulated cluster
    Demo,
    /// Print each rollout's state
    Status {
        /// The workloads: web, deploy/web, or deployment web. Without one, all of them
        #[arg(value_name = "TARGET")]
        targets: Vec<String>,
        /// Show finished Jobs too
        #[arg(long)]
        finished: bool,
        /// Go on printing as things change
        #[arg(long, short)]
        watch: bool,
        /// The output format
        #[arg(long, short, default_value = "text")]
        output: Format,
    },
    /// Wait until rollouts are complete and their old pods are gone
    Wait(WaitArgs),
    /// Step emulated TerminationComplete rollouts as fast as their pods exit
    Pace(PaceArgs),
    /// List a workload's revisions, compare two, or list what has changed lately
    History {
        /// The workload: web, deploy/web, or deployment web. With --since, any number of them
        #[arg(value_name = "TARGET", required_unless_present = "since")]
        target: Vec<String>,
        /// List every rollout that began within this time
        #[arg(long, value_name = "DURATION", conflicts_with = "diff", value_parser = parse_duration)]
        since: Option<Duration>,
        /// Show how the template changed between two revisions
        #[arg(long, num_args = 2, value_names = ["FROM", "TO"])]
        diff: Option<Vec<i64>>,
        /// The output format
        #[arg(long, short, default_value = "text")]
        output: Format,
    },
    /// Write up what happened, in Markdown
    Report {
        /// The workloads: web, deploy/web, or deployment web. Without one, all of them
        #[arg(value_name = "TARGET")]
        targets: Vec<String>,
        /// How far back to go
        #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
        since: Duration,
        /// The output format
        #[arg(long, short, default_value = "text")]
        output: Format,
    },
    #[command(flatten)]
    Write(WriteCommand),
    /// Print a completion script for a shell
    Completion { shell: clap_complete::Shell },
    /// Print the manual page, in roff
    Man,
}

#[derive(Args)]
pub struct WaitArgs {
    /// The workloads: web, deploy/web, or deployment web. Without one, all of them
    #[arg(value_name = "TARGET")]
    pub targets: Vec<String>,
    /// Give up after this long; 0 waits for ever
    #[arg(long, value_name = "DURATION", default_value = "0", value_parser = parse_duration)]
    pub timeout: Duration,
    /// What to wait for
    #[arg(long = "for", value_name = "GOAL", default_value = "complete")]
    pub goal: Goal,
    /// Fail once a cause has blocked a rollout for this long [default: 10s]
    #[arg(
        long,
        value_name = "DURATION",
        num_args = 0..=1,
        require_equals = true,
        default_missing_value = "10s",
        value_parser = parse_duration
    )]
    pub fail_fast: Option<Duration>,
    /// Fail unless this is the revision that is rolling out; 0 takes any
    #[arg(long, default_value = "0", value_parser = parse_count)]
    pub revision: u32,
    /// Pace what has the emulated TerminationComplete
    #[arg(long)]
    pub pace: bool,
    /// Keep a surge of one to one, by half steps that are not safe to kill
    #[arg(long, requires = "pace")]
    pub exact: bool,
    /// On failure, print the last lines of a failing container's log. They may hold secrets
    #[arg(long)]
    pub logs: bool,
    /// The output format; json prints one object per line
    #[arg(long, short, default_value = "text")]
    pub output: Format,
}

#[derive(Args)]
#[command(group(ArgGroup::new("which").required(true)))]
pub struct PaceArgs {
    /// The Deployments: web, deploy/web, or deployment web
    #[arg(value_name = "TARGET", group = "which")]
    pub targets: Vec<String>,
    /// Every Deployment that has the emulated policy, now or later
    #[arg(long, group = "which")]
    pub all: bool,
    /// Keep a surge of one to one, by half steps that are not safe to kill
    #[arg(long)]
    pub exact: bool,
    /// Show the next step and send nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Taken as by every write. Pacing never asks
    #[arg(long, short)]
    yes: bool,
    /// The output format; json prints one object per line
    #[arg(long, short, default_value = "text")]
    pub output: Format,
}
