//! rollout-top: a terminal dashboard for Kubernetes rollouts. docs/architecture.md is the map.

mod app;
mod causes;
mod change;
mod cli;
mod demo;
#[cfg(test)]
mod fuzz;
mod kube;
mod model;
mod recording;
mod report;
mod run;
mod session;
mod view;

use crate::run::dispatch;

fn main() -> color_eyre::Result<std::process::ExitCode> {
    color_eyre::config::HookBuilder::default()
        .display_env_section(false)
        .install()?;
    dispatch::main()
}
