//! The whole command line. Its commands and flags are a promise: add to them, and never rename or
//! remove one.

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use std::path::PathBuf;

use crate::actions::WriteCommand;
use crate::cli::output::Style;
use crate::cli::switches;
use crate::commands::check::CheckArgs;
use crate::commands::history::HistoryArgs;
use crate::commands::pace::PaceArgs;
use crate::commands::report::ReportArgs;
use crate::commands::status::StatusArgs;
use crate::commands::wait::args::WaitArgs;
use crate::model::clean;
use crate::run::config::Config;
use crate::run::options::{Options, is_a_plugin};

/// Commands that open a workload of that name when they stand alone.
const ALSO_NAMES: [&str; 10] = [
    "check", "replay", "report", "revert", "pace", "replace", "nudge", "set", "annotate", "suspend",
];

const EXAMPLES: &str = "\
Examples:
  PROGRAM demo                             try it with no cluster
  PROGRAM -n shop                          the dashboard; press ? for the keys
  PROGRAM --contexts '*'                   several clusters at once: names and patterns, with commas
  PROGRAM status -A -o json                every workload, once
  PROGRAM check -f k8s                     before a deploy: can it finish, and at what cost
  PROGRAM wait deploy/web --timeout 5m     in a pipeline, until the old pods are gone
  PROGRAM wait -f k8s --record run.jsonl   the same for manifests, with a recording
  PROGRAM replay run.jsonl                 replay that recording in the dashboard
  PROGRAM scale web --replicas 4 --dry-run which pods would go
  PROGRAM remove web-7d9f-x2x4k            remove this pod, and scale down by one
  PROGRAM undo web --to-revision serving   roll back to the revision that has ready pods
  PROGRAM undo web --suspend               roll back, and stop Argo CD or Flux from undoing that
  PROGRAM history --since 1h               what has changed, when, and by whom
  PROGRAM undo --since 30m                 roll back every release of the last 30 minutes
  PROGRAM policy web termination-complete  make replacements wait for terminating pods
  PROGRAM wait web --pace                  wait, and keep the rollout within its pod limit

Exit codes: 0 done, 1 failed or refused, 2 usage, 3 timeout, 4 cannot read the cluster.";

/// A live dashboard for Kubernetes rollouts that counts terminating pods too
#[derive(Parser)]
#[command(
    name = "rollout-top",
    version,
    max_term_width = 110,
    disable_help_subcommand = true,
    args_override_self = true
)]
pub struct Cli {
    /// Show only this workload: web, deploy/web, or deployment web
    #[arg(value_name = "TARGET")]
    pub targets: Vec<String>,
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub options: Options,
}

impl Cli {
    /// The error is what to print instead: help, the version or a usage error.
    pub fn read() -> Result<Self, clap::Error> {
        Self::read_by(Self::described()).or_else(|error| Self::as_a_workloads_name().ok_or(error))
    }

    /// A command that lacks its arguments may be the name of a workload, which was there first.
    fn as_a_workloads_name() -> Option<Self> {
        let hide = |command: clap::Command, name: &&str| {
            command.mut_subcommand(name, |found| found.name(" "))
        };
        let mut each = ALSO_NAMES
            .iter()
            .map(|name| (name, hide(Self::described(), name)));
        each.find_map(|(name, command)| {
            let cli = Self::read_by(command).ok()?;
            (cli.targets.last()? == name).then_some(cli)
        })
    }

    /// For when the workload that it was taken for cannot be shown.
    pub fn hint_at_the_command(&self) -> Option<String> {
        let name = self
            .targets
            .last()
            .filter(|it| ALSO_NAMES.contains(&it.as_str()))?;
        Some(format!(
            "The command {name} needs more arguments: see {name} --help"
        ))
    }

    fn read_by(mut command: clap::Command) -> Result<Self, clap::Error> {
        let words = switches::without_values(&command, std::env::args_os());
        let matches = command.try_get_matches_from_mut(words)?;
        let mut cli = Self::from_arg_matches(&matches)?;
        cli.options.take_repeatable_flags(&matches);
        cli.options.drop_empty();
        cli.options.config = Config::load();
        if let (Some(stray), Some(_)) = (cli.targets.first(), &cli.command) {
            let message = format!(
                "the command comes before its target, not after \"{}\"",
                clean(stray)
            );
            return Err(command.error(clap::error::ErrorKind::ArgumentConflict, message));
        }
        Ok(cli)
    }

    /// With the name that it was called by.
    pub fn described() -> clap::Command {
        let program = if is_a_plugin() {
            "kubectl rollout-top"
        } else {
            "rollout-top"
        };
        Options::with_repeatable_flags(Self::command())
            .bin_name(program)
            .after_help(EXAMPLES.replace("PROGRAM", program))
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// The dashboard on a built-in simulated cluster
    Demo,
    /// Print each rollout's state
    Status(StatusArgs),
    /// Say what applying manifests, or a restart, would do. It changes nothing
    Check(CheckArgs),
    /// Wait until rollouts are complete and their old pods are gone
    Wait(WaitArgs),
    /// Pause rollouts between steps, to keep terminating pods within the limit
    Pace(PaceArgs),
    /// List a workload's revisions, compare two, or list what has changed lately
    History(HistoryArgs),
    /// Write an incident report in Markdown
    Report(ReportArgs),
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

impl Command {
    pub fn style(&self) -> Style {
        match self {
            Self::Status(StatusArgs { output, .. })
            | Self::Check(CheckArgs { output, .. })
            | Self::History(HistoryArgs { output, .. })
            | Self::Report(ReportArgs { output, .. })
            | Self::Wait(WaitArgs { output, .. }) => *output,
            Self::Pace(arguments) => arguments.flags.output,
            Self::Write(command) => command.args().targets_and_flags().1.output,
            Self::Demo | Self::Replay { .. } | Self::Completion { .. } | Self::Man => Style::Text,
        }
    }

    pub fn takes_contexts(&self) -> bool {
        matches!(
            self,
            Self::Status(StatusArgs { from: None, .. }) | Self::Wait(_) | Self::Check(_)
        )
    }

    /// Whether it stays to watch a cluster.
    pub fn can_record(&self) -> bool {
        matches!(
            self,
            Self::Demo
                | Self::Wait(_)
                | Self::Pace(_)
                | Self::Status(StatusArgs { watch: true, .. })
        )
    }
}
