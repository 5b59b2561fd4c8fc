//! From the command line to the loop that serves it, and to an exit code.

use std::io::IsTerminal;
use std::process::ExitCode;

use super::connection::Connection;
use super::log_file::LogFile;
use super::output::{Output, after_printing};
use super::{dashboard, pace, read, wait, write};
use crate::cli::{Cli, Command, Exit, Failure, manual_page};
use crate::report::Format;

pub fn main() -> color_eyre::Result<ExitCode> {
    let cli = match Cli::read() {
        Ok(cli) => cli,
        Err(message) => return Ok(conclude(print_clap(&message), Output { ascii: false })),
    };
    let output = Output {
        ascii: cli.options.theme().ascii,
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
    let connect = |targets| Connection::open(cli, targets);
    match &cli.command {
        None | Some(Command::Demo) if std::io::stdout().is_terminal() => {
            dashboard::run(connect(&cli.targets).await?, cli.options.theme(), output).await
        }
        None | Some(Command::Demo) => {
            read::status(&connect(&cli.targets).await?, Format::Text, false, output).await
        }
        Some(Command::Status {
            targets,
            watch,
            output: format,
            ..
        }) => read::status(&connect(targets).await?, *format, *watch, output).await,
        Some(Command::Wait(arguments)) => {
            wait::run(&connect(&arguments.targets).await?, arguments, output).await
        }
        Some(Command::Pace(arguments)) => {
            pace::run(&connect(&arguments.targets).await?, arguments, output).await
        }
        Some(Command::History {
            target,
            since: Some(since),
            output: format,
            ..
        }) => read::changes(&connect(target).await?, *since, *format, output).await,
        Some(Command::Report {
            targets,
            since,
            output: format,
        }) => read::report(&connect(targets).await?, *since, *format, output).await,
        Some(Command::History {
            target,
            diff,
            output: format,
            ..
        }) => read::history(&connect(target).await?, diff.as_deref(), *format, output).await,
        Some(Command::Write(command)) => {
            command.check(cli.options.selector.is_some())?;
            write::run(&connect(command.targets()).await?, command, output).await
        }
        Some(Command::Completion { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Cli::described(), "rollout-top", &mut script);
            output.print(String::from_utf8_lossy(&script).trim_end())
        }
        Some(Command::Man) => output.print(&manual_page()?),
    }
}
