//! The subcommands and their own flags.

use std::time::Duration;

use super::writes::WriteCommand;
use crate::cluster::parse_duration;
use crate::model::parse_count;
use crate::report::{Format, Goal};
use clap::{Args, Subcommand};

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
    /// List a workload's revisions, or compare two
    History {
        /// The workload: web, deploy/web, or deployment web
        #[arg(value_name = "TARGET", required = true)]
        target: Vec<String>,
        /// Show how the template changed between two revisions
        #[arg(long, num_args = 2, value_names = ["FROM", "TO"])]
        diff: Option<Vec<i64>>,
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
    #[arg(long, value_name = "DURATION", num_args = 0..=1, require_equals = true, default_missing_value = "10s", value_parser = parse_duration)]
    pub fail_fast: Option<Duration>,
    /// Fail unless this is the revision that is rolling out; 0 takes any
    #[arg(long, default_value = "0", value_parser = parse_count)]
    pub revision: u32,
    /// On failure, print the last lines of a failing container's log. They may hold secrets
    #[arg(long)]
    pub logs: bool,
    /// The output format; json prints one object per line
    #[arg(long, short, default_value = "text")]
    pub output: Format,
}
