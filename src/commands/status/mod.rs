//! The `status` command: every rollout's state, once or as it changes.

pub mod json;
pub mod text;
pub mod watch;

use clap::Args;
use futures::StreamExt;
use std::future::ready;
use std::path::{Path, PathBuf};

use crate::cli::exit::{Exit, Failure};
use crate::cli::output::{self, Format, Output, PIPE_CLOSED, Style};
use crate::kube::watch::follow::Following;
use crate::kube::watch::resources::Watcher;
use crate::model::Health;
use crate::recording::Moment;
use crate::run::connection::Connection;
use crate::run::live::{Live, OPTIONAL_TIMEOUT};
use crate::run::options::Options;
use crate::run::recorded::play;
use crate::run::scope::Wanted;
use crate::session::Session;
use crate::session::reader::Attention;
use json::status_json;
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
    let connection = Connection::open(options, wanted).await?;
    let work = async |it: &Connection| from_cluster(it, arguments.watch, output).await;
    connection.run(output, work).await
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
    let mut live = Live::load(connection, Watcher::Status, following).await?;
    let named = live
        .session
        .shown()
        .filter(|_| connection.scope.names_each());
    let named = named.map(|subject| subject.workload.uid).collect();
    live.attend_to(Attention::Workloads(named)).await;
    live.watch_nodes(OPTIONAL_TIMEOUT).await;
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
