//! The flags that every command takes.

use clap::builder::FalseyValueParser;
use clap::{Args, ColorChoice};
use std::path::PathBuf;

use super::config::Config;
use crate::kube::connect::flags::ConnectionFlags;
use crate::model::{InvalidInput, Selector, check_name};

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
    /// Write although the configuration file makes this context read-only
    #[arg(long, global = true)]
    pub allow_writes: bool,
    /// Several contexts at once, such as staging,prod-*. For the dashboard, status, wait and check
    #[arg(long, global = true, value_name = "NAMES")]
    pub contexts: Option<String>,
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
    /// Record what is seen and written to this new file, for replay, status and report
    #[arg(long, global = true, value_name = "FILE")]
    pub record: Option<PathBuf>,
    #[command(flatten)]
    pub connection: ConnectionFlags,
    #[arg(skip)]
    pub config: Config,
}

impl Options {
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
