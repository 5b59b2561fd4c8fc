//! From the command line to the loop that serves it, and to an exit code.

use std::io::IsTerminal;
use std::process::ExitCode;

use super::connection::Connection;
use super::log_file::LogFile;
use super::output::{Output, after_printing};
use super::{pace, panic, read, recorded, wait, write};
use crate::cli::arguments::Cli;
use crate::cli::commands::Command;
use crate::cli::exit::{Exit, Failure};
use crate::cli::manual::manual_page;
use crate::kube::connect::oidc::tokens_are_saved;
use crate::ui::event_loop::{dashboard, replay};

pub fn main() -> color_eyre::Result<ExitCode> {
    panic::install_hook();
    let cli = match Cli::read() {
        Ok(cli) => cli,
        Err(message) => return Ok(conclude(print_clap(&message), Output::default())),
    };
    let output = Output {
        ascii: cli.options.theme().ascii,
        style: cli.command.as_ref().map(Command::style).unwrap_or_default(),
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
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let outcome = tokio::task::LocalSet::new().block_on(&runtime, dispatch(&cli, output));
    // A name lookup that hangs must not hold up the exit.
    runtime.shutdown_background();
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
    let has_a_screen = std::io::stdout().is_terminal();
    if cli.options.record.is_some() && !cli.command.as_ref().is_none_or(Command::can_record) {
        let why = "--record goes with the dashboard, status --watch, wait and pace";
        return Err(Exit::Usage.because(why));
    }
    let Some(command) = &cli.command else {
        return show(cli, &cli.targets, has_a_screen, output).await;
    };
    match command {
        Command::Demo => show(cli, &[], has_a_screen, output).await,
        Command::Status {
            targets,
            from: Some(file),
            at,
            ..
        } => recorded::status(cli, targets, file, *at, output),
        Command::Status { targets, watch, .. } => {
            connected(cli, targets, output, async |it| {
                read::status(it, *watch, output).await
            })
            .await
        }
        Command::Wait(arguments) => {
            let run = async |it: &Connection| wait::run(it, arguments, output).await;
            connected(cli, &arguments.targets, output, run).await
        }
        Command::Pace(arguments) => {
            let run = async |it: &Connection| pace::run(it, arguments, output).await;
            connected(cli, &arguments.targets, output, run).await
        }
        Command::History {
            target,
            since: Some(since),
            ..
        } => {
            connected(cli, target, output, async |it| {
                read::changes(it, *since, output).await
            })
            .await
        }
        Command::History {
            target,
            diff,
            revision,
            ..
        } => {
            let run =
                async |it: &Connection| read::history(it, diff.as_deref(), *revision, output).await;
            connected(cli, target, output, run).await
        }
        Command::Report {
            targets,
            from: Some(file),
            ..
        } => recorded::report(cli, targets, file, output),
        Command::Report { targets, since, .. } => {
            let since = since.unwrap_or_default();
            connected(cli, targets, output, async |it| {
                read::report(it, since, output).await
            })
            .await
        }
        Command::Replay { file } if has_a_screen => replay::run(cli, file).await,
        Command::Replay { file } => recorded::status(cli, &[], file, None, output),
        Command::Write(command) => {
            let command = command.args();
            command.check(cli.options.selector.is_some())?;
            let run = async |it: &Connection| write::run(it, command, output).await;
            connected(cli, command.targets_and_flags().0, output, run).await
        }
        Command::Completion { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Cli::described(), "rollout-top", &mut script);
            output.print(String::from_utf8_lossy(&script).trim_end())
        }
        Command::Man => output.print(&manual_page()?),
    }
}

async fn show(
    cli: &Cli,
    targets: &[String],
    has_a_screen: bool,
    output: Output,
) -> Result<Exit, Failure> {
    let run = async |connection: &Connection| {
        if has_a_screen {
            dashboard::run(connection, cli.options.theme(), output).await
        } else {
            read::status(connection, false, output).await
        }
    };
    connected(cli, targets, output, run).await
}

async fn connected(
    cli: &Cli,
    targets: &[String],
    output: Output,
    run: impl AsyncFnOnce(&Connection) -> Result<Exit, Failure>,
) -> Result<Exit, Failure> {
    let connection = Connection::open(cli, targets).await?;
    let outcome = run(&connection).await;
    tokens_are_saved().await;
    if let Some(why) = connection.close() {
        output.warn(&format!("warning: {why}"));
    }
    if let Some(warning) = connection.api.login_warning() {
        output.warn(warning);
    }
    outcome
}
