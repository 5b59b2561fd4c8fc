//! The flags that several commands share.

use clap::{Args, ValueEnum};
use std::path::PathBuf;

use super::output::Style;

#[derive(Args)]
pub struct OnWorkload {
    /// The workload: web, deploy/web, or deployment web
    #[arg(value_name = "TARGET", required = true)]
    pub target: Vec<String>,
    #[command(flatten)]
    pub flags: WriteFlags,
}

#[derive(Args)]
pub struct OnWorkloads {
    /// The workloads: web, deploy/web, or deployment web api. -l can stand in for them
    #[arg(value_name = "TARGET")]
    pub targets: Vec<String>,
    #[command(flatten)]
    pub flags: WriteFlags,
}

#[derive(Args)]
pub struct ManifestFlags {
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
}

#[derive(Args, Clone, Copy)]
pub struct WriteFlags {
    /// Show the plan and change nothing; server also has the cluster check each write
    #[arg(
        long,
        value_name = "WHERE",
        num_args = 0..=1,
        require_equals = true,
        default_value = "none",
        default_missing_value = "client"
    )]
    pub dry_run: DryRun,
    /// Do not ask first
    #[arg(long, short)]
    pub yes: bool,
    /// The output format
    #[arg(long, short, default_value = "text")]
    pub output: Style,
}

impl WriteFlags {
    pub fn is_dry(self) -> bool {
        self.dry_run != DryRun::None
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum DryRun {
    #[value(alias = "false")]
    None,
    #[value(alias = "true")]
    Client,
    Server,
}
