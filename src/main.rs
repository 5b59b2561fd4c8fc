//! rollout-top: a terminal dashboard for Kubernetes rollouts. docs/architecture.md is the map.

mod actions;
mod causes;
mod cli;
mod demo;
#[cfg(test)]
mod fuzz;
mod kube;
mod model;
mod plan;
mod recording;
mod report;
mod run;
mod runner;
mod session;
mod ui;

use run::dispatch;

fn main() -> color_eyre::Result<std::process::ExitCode> {
    color_eyre::config::HookBuilder::default()
        .display_env_section(false)
        .install()?;
    dispatch::main()
}
