//! rollout-top: a terminal dashboard for Kubernetes rollouts. docs/architecture.md is the map.

mod actions;
mod causes;
mod cli;
mod command_line;
mod commands;
mod demo;
#[cfg(test)]
mod fuzz;
mod kube;
mod model;
mod plan;
mod recording;
mod run;
mod runner;
mod session;
mod ui;

use std::io::IsTerminal;
use std::process::ExitCode;

use crate::cli::exit::{Exit, Failure};
use crate::cli::output::{Output, after_printing};
use crate::command_line::{Cli, Command};
use crate::commands::manual::manual_page;
use crate::commands::{check, history, pace, report, status, wait, write};
use crate::run::connection::Connection;
use crate::run::log_file::LogFile;
use crate::run::options::Options;
use crate::run::panic;
use crate::run::runtime::run_to_the_end;
use crate::run::scope::Wanted;
use crate::ui::event_loop::terminal::theme;
use crate::ui::event_loop::{dashboard, replay};

fn main() -> color_eyre::Result<ExitCode> {
    color_eyre::config::HookBuilder::default()
        .display_env_section(false)
        .install()?;
    panic::install_hook();
    let cli = match Cli::read() {
        Ok(cli) => cli,
        Err(message) => return Ok(conclude(print_clap(&message), Output::default())),
    };
    let output = Output {
        ascii: theme(&cli.options).ascii,
        style: cli.command.as_ref().map(Command::style).unwrap_or_default(),
        context: None,
    };
    let log = match cli
        .options
        .log_file
        .as_deref()
        .map(LogFile::start)
        .transpose()
    {
        Ok(log) => log,
        Err(failure) => return Ok(conclude(Err(failure), output)),
    };
    let outcome = run_to_the_end(dispatch(&cli, output))?;
    if let Some(warning) = log.and_then(|log| log.warning()) {
        output.warn(&warning);
    }
    Ok(conclude(outcome, output))
}

/// Help, the version, or a usage error.
fn print_clap(message: &clap::Error) -> Result<Exit, Failure> {
    let printed = message.print();
    if message.use_stderr() {
        Ok(Exit::Usage)
    } else {
        after_printing(printed)
    }
}

fn conclude(outcome: Result<Exit, Failure>, output: Output) -> ExitCode {
    let exit = outcome.unwrap_or_else(|failure| {
        output.warn(&format!("error: {}", failure.message));
        failure.exit
    });
    exit.finish()
}

async fn dispatch(cli: &Cli, output: Output) -> Result<Exit, Failure> {
    let options = &cli.options;
    if options.record.is_some() && !cli.command.as_ref().is_none_or(Command::can_record) {
        let why = "--record goes with the dashboard, status --watch, wait and pace";
        return Err(Exit::Usage.because(why));
    }
    if options.contexts.is_some() && !cli.command.as_ref().is_none_or(Command::takes_contexts) {
        let why =
            "--contexts goes with the dashboard, status, wait and check. This takes one --context";
        return Err(Exit::Usage.because(why));
    } else if options.contexts.is_some() && options.record.is_some() {
        return Err(
            Exit::Usage.because("a recording holds one cluster, so --record takes one --context")
        );
    }
    if let Some(fault) = &options.config.fault {
        output.warn(&format!("warning: {fault}"));
    }
    let Some(command) = &cli.command else {
        let wanted = Wanted::targets(&cli.targets);
        let shown = match std::io::stdout().is_terminal() {
            true => dashboard::open(options, wanted, output).await,
            false => status::from_clusters(options, wanted, false, output).await,
        };
        return shown.map_err(|failure| match cli.hint_at_the_command() {
            Some(hint) => failure.exit.because(format!("{}. {hint}", failure.message)),
            None => failure,
        });
    };
    match command {
        Command::Demo => demo(options, output).await,
        Command::Status(arguments) => status::run(arguments, options, output).await,
        Command::Wait(arguments) => wait::run(arguments, options, output).await,
        Command::Check(arguments) => check::run(arguments, options, output).await,
        Command::Pace(arguments) => pace::run(arguments, options, output).await,
        Command::History(arguments) => history::run(arguments, options, output).await,
        Command::Report(arguments) => report::run(arguments, options, output).await,
        Command::Replay { file } if std::io::stdout().is_terminal() => {
            replay::run(options, file).await
        }
        Command::Replay { file } => {
            status::from_recording(options, Wanted::default(), file, None, output)
        }
        Command::Write(command) => write::run(command.args(), options, output).await,
        Command::Completion { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Cli::described(), "rollout-top", &mut script);
            output.print(String::from_utf8_lossy(&script).trim_end())
        }
        Command::Man => output.print(&manual_page(&Cli::described())?),
    }
}

/// The dashboard, or `status` where there is no terminal to draw on.
async fn demo(options: &Options, output: Output) -> Result<Exit, Failure> {
    let connection = Connection::to_the_demo(options)?;
    if std::io::stdout().is_terminal() {
        return dashboard::run(vec![connection], options, output).await;
    }
    let work = async |it: &Connection| status::from_cluster(it, false, output).await;
    connection.run(output, work).await
}
