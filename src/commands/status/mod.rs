//! The `status` command: every rollout's state, once or as it changes.

pub mod json;
mod load;
mod several;
pub mod text;
pub mod watch;

use clap::Args;
use futures::StreamExt;
use std::future::ready;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use super::contexts;
use crate::cli::exit::{Exit, Failure};
use crate::cli::output::{self, Format, Output, PIPE_CLOSED, Style};
use crate::kube::watch::follow::Following;
use crate::model::Health;
use crate::recording::Moment;
use crate::run::connection::Connection;
use crate::run::contexts::chosen_contexts;
use crate::run::options::Options;
use crate::run::recorded::play;
use crate::run::scope::{ScopeRequest, Wanted};
use crate::session::Session;
use json::status_json;
use load::load;
use text::status_text;
use watch::follow;

#[derive(Args)]
pub struct StatusArgs {
    /// The workloads: web, deploy/web, or deployment web. Without one, all of them
    #[arg(value_name = "TARGET")]
    pub targets: Vec<String>,
    /// Show finished Jobs too
    #[arg(long)]
    pub finished: bool,
    /// Keep printing as things change
    #[arg(long, short)]
    pub watch: bool,
    /// Read this recording in place of the cluster
    #[arg(long, value_name = "FILE", conflicts_with = "watch")]
    pub from: Option<PathBuf>,
    /// When in the recording: 14:03:20Z, an RFC 3339 time, or +90s. By default, its end
    #[arg(long, value_name = "TIME", requires = "from")]
    pub at: Option<Moment>,
    /// The output format
    #[arg(long, short, default_value = "text")]
    pub output: Style,
}

pub async fn run(
    arguments: &StatusArgs,
    options: &Options,
    output: Output,
) -> Result<Exit, Failure> {
    let wanted = Wanted {
        finished_jobs: arguments.finished,
        ..Wanted::targets(&arguments.targets)
    };
    if let Some(file) = &arguments.from {
        return from_recording(options, wanted, file, arguments.at, output);
    }
    from_clusters(options, wanted, arguments.watch, output).await
}

pub async fn from_clusters(
    options: &Options,
    wanted: Wanted<'_>,
    watch: bool,
    output: Output,
) -> Result<Exit, Failure> {
    let request = ScopeRequest::read(options, wanted)?;
    let Some(chosen) = chosen_contexts(options)? else {
        let connection = Connection::open_for(options, request).await?;
        let work = async |it: &Connection| from_cluster(it, watch, output).await;
        return connection.run(output, work).await;
    };
    if !watch {
        return several::status_of_each(&chosen, request, options, output).await;
    }
    let work = async |it: &Connection, output| Ok((None, from_cluster(it, true, output).await?));
    let outcomes = contexts::in_each(&chosen, request, options, output, work).await?;
    Ok(contexts::worst(&outcomes))
}

pub async fn from_cluster(
    connection: &Connection,
    watch: bool,
    output: Output,
) -> Result<Exit, Failure> {
    let format = output.format();
    let following = if watch {
        Following::Watched
    } else {
        Following::ListOnly
    };
    let live = load(connection, following).await?;
    if format == Format::Text && output.context.is_none() && std::io::stdout().is_terminal() {
        let (context, place) = (connection.context(), connection.scope.place());
        output.print(&format!("Context {context}, {place}"))?;
    }
    let exit = if watch && format == Format::Json {
        Exit::Done
    } else {
        print_status(&live.session, output)?
    };
    if !watch || exit != Exit::Done {
        return Ok(exit);
    }
    let signals = connection.signals_while_recording()?;
    let mut ends = signals.filter_map(|signal| ready(signal.exit_or_suspend()));
    tokio::select! {
        Some(exit) = ends.next() => Ok(exit),
        exit = follow(live, output) => exit,
        () = output::closed() => Ok(PIPE_CLOSED),
    }
}

fn print_status(session: &Session, output: Output) -> Result<Exit, Failure> {
    match output.format() {
        Format::Json => output.print_document(&status_json(session)),
        Format::Text => output.print(&status_text(session, output.style == Style::Wide)),
    }
}

pub fn from_recording(
    options: &Options,
    wanted: Wanted,
    file: &Path,
    at: Option<Moment>,
    output: Output,
) -> Result<Exit, Failure> {
    let (mut player, mut session) = play(options, wanted, file, at)?;
    let now = session.now.rfc3339_with_millis();
    let trouble = session.model.health().trouble();
    let has_been_whole = !player.measures.changes.is_empty();
    let note = match (session.model.health(), trouble) {
        (_, None) => format!("As recorded at {now}."),
        (Health::Stale { since, why }, _) if has_been_whole => {
            format!(
                "At {now} the recording has a gap: {why}. This is as of {}.",
                since.time_of_day()
            )
        }
        (_, Some(why)) => {
            let mut message = format!("at {now} the recorder had no whole picture: {why}");
            if player.play_to_next_change(&mut session).is_ok() && session.world().is_live() {
                message += &format!(". It has from {}", session.now.rfc3339_with_millis());
            }
            return Err(Exit::Unreadable.because(message));
        }
    };
    // Text has no field to say so, and must not pass for live where errors are not shown.
    if output.format() == Format::Text && !session.world().is_live() {
        output.print(&note)?;
    } else {
        output.warn(&note);
    }
    print_status(&session, output)
}
