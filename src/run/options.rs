//! The flags that every command takes.

use clap::builder::FalseyValueParser;
use clap::{Arg, ArgAction, ArgMatches, Args, ColorChoice, Command};
use std::path::PathBuf;

use super::config::Config;
use crate::kube::connect::flags::{self, ConnectionFlags};
use crate::model::{InvalidInput, Selector, check_name};

const HEADING: &str = "Global options";
const AS_GROUP: &str = "as-group";
const CONTEXTS: &str = "contexts";

#[derive(Args)]
#[command(next_help_heading = HEADING)]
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
    /// Write although the configuration file makes this context read-only
    #[arg(long, global = true)]
    pub allow_writes: bool,
    #[arg(skip)]
    pub contexts: Option<Vec<String>>,
    /// The name under which writes are recorded
    #[arg(
        long,
        global = true,
        value_name = "NAME",
        default_value = "rollout-top",
        value_parser = clap::builder::NonEmptyStringValueParser::new()
    )]
    pub field_manager: String,
    /// Do not record changes in labels on the object. revert then cannot put them back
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
    /// Record the dashboard, a watching status, wait or pace to this new file
    #[arg(long, global = true, value_name = "FILE")]
    pub record: Option<PathBuf>,
    #[command(flatten)]
    pub connection: ConnectionFlags,
    #[arg(skip)]
    pub config: Config,
}

impl Options {
    /// Gives each level its own. A global flag would keep the values of one level only.
    pub fn with_repeatable_flags(command: Command) -> Command {
        let flag = |name: &'static str| Arg::new(name).long(name).action(ArgAction::Append);
        let contexts = flag(CONTEXTS)
            .value_name("NAMES")
            .help("Several contexts at once, such as staging,prod-*. For the dashboard, status, wait and check")
            .help_heading(HEADING);
        let as_group = flag(AS_GROUP)
            .value_name("GROUP")
            .help("A group to impersonate; can be repeated")
            .help_heading(flags::HEADING);
        command
            .args([contexts, as_group])
            .mut_subcommands(Self::with_repeatable_flags)
    }

    pub fn take_repeatable_flags(&mut self, matches: &ArgMatches) {
        let values_of = |name: &str| {
            let levels = std::iter::successors(Some(matches), |level| Some(level.subcommand()?.1));
            let values = levels.filter_map(|level| level.get_many::<String>(name));
            Vec::from_iter(values.flatten().cloned())
        };
        self.connection.as_group = values_of(AS_GROUP);
        self.contexts = Some(values_of(CONTEXTS)).filter(|lists| !lists.is_empty());
    }

    /// To kubectl, an empty value is no value.
    pub fn drop_empty(&mut self) {
        self.connection.drop_empty();
        self.namespace.take_if(|name| name.is_empty());
        self.selector.take_if(|selector| selector.0.is_empty());
    }
}

/// To kubectl, an empty one is the context's.
pub fn parse_namespace(name: &str) -> Result<String, InvalidInput> {
    if !name.is_empty() {
        check_name(name)?;
    }
    Ok(name.into())
}

/// kubectl runs `kubectl-rollout_top` for `kubectl rollout-top`.
pub fn is_a_plugin() -> bool {
    let path = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    path.file_stem()
        .is_some_and(|stem| stem == "kubectl-rollout_top")
}
