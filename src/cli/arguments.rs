//! The whole command line, and the flags that every command takes.

use clap::builder::FalseyValueParser;
use clap::{Args, ColorChoice, CommandFactory, FromArgMatches, Parser};
use std::io::IsTerminal;
use std::path::PathBuf;

use super::commands::Command;
use super::switches;
use crate::kube::connect::flags::ConnectionFlags;
use crate::model::{InvalidInput, Selector, check_name, clean};
use crate::ui::theme::{Palette, Theme};

/// Commands that open a workload of that name when they stand alone.
const ALSO_NAMES: [&str; 8] = [
    "replay", "report", "revert", "pace", "replace", "nudge", "set", "annotate",
];

const EXAMPLES: &str = "\
Examples:
  PROGRAM demo                             try it with no cluster
  PROGRAM -n shop                          the dashboard; press ? for the keys
  PROGRAM status -A -o json                every workload, once
  PROGRAM wait deploy/web --timeout 5m     in a pipeline, until the old pods are gone
  PROGRAM wait -f k8s --record run.jsonl   the same for manifests, with a recording
  PROGRAM replay run.jsonl                 that recording, in the dashboard
  PROGRAM scale web --replicas 4 --dry-run which pods would go
  PROGRAM remove web-7d9f-x2x4k            remove this pod, and scale down by one
  PROGRAM undo web --to-revision serving   back to the revision that has ready pods
  PROGRAM history --since 1h               what has changed, when, and by whom
  PROGRAM undo --since 30m                 all of that, back to what it ran before
  PROGRAM policy web termination-complete  make replacements wait for terminating pods
  PROGRAM wait web --pace                  and for no longer than they take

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
    #[command(flatten)]
    pub connection: ConnectionFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub struct Options {
    /// The namespace, in place of the context's
    #[arg(
        long,
        short,
        global = true,
        value_parser = parse_namespace
    )]
    pub namespace: Option<String>,
    /// Every namespace
    #[arg(long, short = 'A', global = true)]
    pub all_namespaces: bool,
    /// Only workloads with these labels
    #[arg(long, short = 'l', global = true)]
    pub selector: Option<Selector>,
    /// Never write to the cluster
    #[arg(
        long,
        visible_alias = "readonly",
        global = true,
        env = "ROLLOUT_TOP_READ_ONLY",
        hide_env_values = true,
        value_parser = FalseyValueParser::new()
    )]
    pub read_only: bool,
    /// The name under which writes are recorded
    #[arg(
        long,
        global = true,
        value_name = "NAME",
        default_value = "rollout-top",
        value_parser = clap::builder::NonEmptyStringValueParser::new()
    )]
    pub field_manager: String,
    /// Leave no note of a scale, new bounds or a pause on the object
    #[arg(long, global = true)]
    pub no_note: bool,
    /// When to use colour; auto obeys NO_COLOR
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    pub color: ColorChoice,
    /// Draw with ASCII only, as under LC_ALL=C
    #[arg(
        long,
        global = true,
        env = "ROLLOUT_TOP_ASCII",
        hide_env_values = true,
        value_parser = FalseyValueParser::new()
    )]
    pub ascii: bool,
    /// Append requests and link changes to this file, for a bug report
    #[arg(long, global = true, value_name = "FILE")]
    pub log_file: Option<PathBuf>,
    /// Record what is seen and written to this new file, for replay, status and report
    #[arg(long, global = true, value_name = "FILE")]
    pub record: Option<PathBuf>,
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

    fn read_by(mut command: clap::Command) -> Result<Self, clap::Error> {
        let words = switches::without_values(&command, std::env::args_os());
        let matches = command.try_get_matches_from_mut(words)?;
        let mut cli = Self::from_arg_matches(&matches)?;
        cli.connection.take_groups(&matches);
        cli.connection.drop_empty();
        cli.options.namespace.take_if(|name| name.is_empty());
        cli.options
            .selector
            .take_if(|selector| selector.0.is_empty());
        if let (Some(stray), Some(_)) = (cli.targets.first(), &cli.command) {
            let message = format!(
                "the command comes before its target, not after \"{}\"",
                clean(stray)
            );
            return Err(command.error(clap::error::ErrorKind::ArgumentConflict, message));
        }
        Ok(cli)
    }

    /// kubectl runs `kubectl-rollout_top` for `kubectl rollout-top`.
    pub fn is_a_plugin() -> bool {
        let path = PathBuf::from(std::env::args_os().next().unwrap_or_default());
        path.file_stem()
            .is_some_and(|stem| stem == "kubectl-rollout_top")
    }

    /// With the name that it was called by.
    pub fn described() -> clap::Command {
        let program = if Self::is_a_plugin() {
            "kubectl rollout-top"
        } else {
            "rollout-top"
        };
        ConnectionFlags::with_groups(Self::command())
            .bin_name(program)
            .after_help(EXAMPLES.replace("PROGRAM", program))
    }
}

/// To kubectl, an empty one is the context's.
fn parse_namespace(name: &str) -> Result<String, InvalidInput> {
    if !name.is_empty() {
        check_name(name)?;
    }
    Ok(name.into())
}

impl Options {
    pub fn theme(&self) -> Theme {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let color = match self.color {
            ColorChoice::Auto => {
                variable("NO_COLOR").is_none()
                    && variable("TERM").is_none_or(|terminal| terminal != "dumb")
            }
            choice => choice == ColorChoice::Always,
        };
        let locale = ["LC_ALL", "LC_CTYPE", "LANG"]
            .into_iter()
            .find_map(variable);
        let plain_locale = locale.is_some_and(|locale| locale == "C" || locale == "POSIX")
            && std::io::stdout().is_terminal();
        let is_basic = variable("TERM").is_some_and(|terminal| {
            ["linux", "ansi", "vt100", "vt220"].contains(&&*terminal)
                || terminal.ends_with("16color")
        });
        let palette = match (color, is_basic) {
            (false, _) => Palette::NoColor,
            (true, true) => Palette::Sixteen,
            (true, false) => Palette::Full,
        };
        Theme {
            palette,
            ascii: self.ascii || plain_locale,
        }
    }
}
