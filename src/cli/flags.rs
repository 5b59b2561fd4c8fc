//! What the write commands share.

use crate::report::Format;
use clap::Args;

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

#[derive(Args, Clone, Copy)]
pub struct WriteFlags {
    /// Show the plan and send nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Do not ask first
    #[arg(long, short)]
    pub yes: bool,
    /// The output format
    #[arg(long, short, default_value = "text")]
    pub output: Format,
}
