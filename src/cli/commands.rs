//! The subcommands and their own flags.

use clap::{ArgAction, ArgGroup, Args, Subcommand};
use std::path::PathBuf;
use std::time::Duration;

use super::flags::{Style, WriteFlags};
use crate::actions::WriteCommand;
use crate::model::{parse_count, parse_duration};
use crate::recording::Moment;
use crate::report::awaited::Goal;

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
        /// Read this recording in place of the cluster
        #[arg(long, value_name = "FILE", conflicts_with = "watch")]
        from: Option<PathBuf>,
        /// When in the recording: 14:03:20Z, an RFC 3339 time, or +90s. By default, its end
        #[arg(long, value_name = "TIME", requires = "from")]
        at: Option<Moment>,
        /// The output format
        #[arg(long, short, default_value = "text")]
        output: Style,
    },
    /// Wait until rollouts are complete and their old pods are gone
    Wait(WaitArgs),
    /// Keep emulated TerminationComplete rollouts within their budget, by pausing them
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
        #[arg(long, num_args = 2, action = ArgAction::Set, value_names = ["FROM", "TO"])]
        diff: Option<Vec<i64>>,
        /// Show this revision's whole template; 0 lists them all
        #[arg(long, value_name = "N", conflicts_with_all = ["diff", "since"], value_parser = parse_count)]
        revision: Option<u32>,
        /// The output format
        #[arg(long, short, default_value = "text")]
        output: Style,
    },
    /// Write up what happened, in Markdown
    Report {
        /// The workloads: web, deploy/web, or deployment web. Without one, all of them
        #[arg(value_name = "TARGET")]
        targets: Vec<String>,
        /// How far back to go
        #[arg(
            long,
            value_name = "DURATION",
            required_unless_present = "from",
            value_parser = parse_duration
        )]
        since: Option<Duration>,
        /// Write up this recording, with what only it knows
        #[arg(long, value_name = "FILE", conflicts_with = "since")]
        from: Option<PathBuf>,
        /// The output format
        #[arg(long, short, default_value = "text")]
        output: Style,
    },
    /// The dashboard on a recording, with no cluster
    Replay {
        /// What --record wrote
        file: PathBuf,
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
    /// The workloads in these manifests: a file, a folder, or - for standard input
    #[arg(
        long,
        short,
        value_name = "FILE",
        value_delimiter = ',',
        conflicts_with = "targets"
    )]
    pub filename: Vec<PathBuf>,
    /// Read the folders within a folder too
    #[arg(long, short = 'R', requires = "filename")]
    pub recursive: bool,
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
    /// Pace what has the emulated TerminationComplete. Any helm upgrade must have ended
    #[arg(long)]
    pub pace: bool,
    /// On failure, print the last lines of a failing container's log. They may hold secrets
    #[arg(long)]
    pub logs: bool,
    /// The output format; json prints one object per line
    #[arg(long, short, default_value = "text")]
    pub output: Style,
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
    #[command(flatten)]
    pub flags: WriteFlags,
}

impl Command {
    pub fn style(&self) -> Style {
        match self {
            Self::Status { output, .. }
            | Self::History { output, .. }
            | Self::Report { output, .. }
            | Self::Wait(WaitArgs { output, .. }) => *output,
            Self::Pace(arguments) => arguments.flags.output,
            Self::Write(command) => command.args().targets_and_flags().1.output,
            Self::Demo | Self::Replay { .. } | Self::Completion { .. } | Self::Man => Style::Text,
        }
    }

    /// Whether it stays to watch a cluster.
    pub fn can_record(&self) -> bool {
        matches!(
            self,
            Self::Demo | Self::Wait(_) | Self::Pace(_) | Self::Status { watch: true, .. }
        )
    }
}
