//! rollout-top: a terminal dashboard for Kubernetes rollouts. docs/architecture.md is the map.

mod app;
mod causes;
mod change;
mod cli;
mod cluster;
mod demo;
#[cfg(test)]
mod fuzz;
mod model;
mod recording;
mod report;
mod run;
mod session;
mod view;
mod wire;

use crate::run::dispatch;

fn main() -> color_eyre::Result<std::process::ExitCode> {
    color_eyre::config::HookBuilder::default()
        .display_env_section(false)
        .install()?;
    dispatch::main()
}
