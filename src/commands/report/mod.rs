//! The `report` command: what happened, in Markdown.

mod failures;
pub mod handover;
pub mod markdown;
pub mod recorded;
mod summary;
mod timeline;

use clap::Args;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::cli::exit::{Exit, Failure};
use crate::cli::output::{Output, Style};
use crate::kube::fetch;
use crate::kube::watch::follow::Following;
use crate::kube::watch::resources::Watcher;
use crate::model::parse_duration;
use crate::run::connection::Connection;
use crate::run::live::Live;
use crate::run::options::Options;
use crate::run::recorded::play;
use crate::run::scope::Wanted;
use crate::session::reader::Attention;
use handover::Handover;
use recorded::Recorded;

#[derive(Args)]
pub struct ReportArgs {
    /// The workloads: web, deploy/web, or deployment web. Without one, all of them
    #[arg(value_name = "TARGET")]
    pub targets: Vec<String>,
    /// How far back to go
    #[arg(
        long,
        value_name = "DURATION",
        required_unless_present = "from",
        value_parser = parse_duration
    )]
    pub since: Option<Duration>,
    /// Report on this recording in place of the cluster
    #[arg(long, value_name = "FILE", conflicts_with = "since")]
    pub from: Option<PathBuf>,
    /// The output format
    #[arg(long, short, default_value = "text")]
    pub output: Style,
}

pub async fn run(
    arguments: &ReportArgs,
    options: &Options,
    output: Output,
) -> Result<Exit, Failure> {
    let wanted = Wanted::targets(&arguments.targets);
    if let Some(file) = &arguments.from {
        return from_recording(options, wanted, file, output);
    }
    let since = arguments.since.unwrap_or_default();
    let work = async |it: &Connection| from_cluster(it, since, output).await;
    Connection::open(options, wanted)
        .await?
        .run(output, work)
        .await
}

async fn from_cluster(
    connection: &Connection,
    since: Duration,
    output: Output,
) -> Result<Exit, Failure> {
    let (live, events) = tokio::join!(
        Live::load(connection, Watcher::Report, Following::ListOnly),
        fetch::remembered_events(&connection.api, connection.scope.namespace.as_deref()),
    );
    let mut live = live?;
    live.attend_to(Attention::AllConfigMaps).await;
    let session = live.session;
    let handover = Handover {
        session: &session,
        since: session.now - since,
        events: events.map_err(|error| error.text()),
        recorded: None,
    };
    handover.print(output)
}

fn from_recording(
    options: &Options,
    wanted: Wanted,
    file: &Path,
    output: Output,
) -> Result<Exit, Failure> {
    let (player, session) = play(options, wanted, file, None)?;
    let (start, end) = player.span();
    let recorded = Recorded {
        start,
        end,
        is_whole: player.is_whole(),
        has_moved: player.has_moved,
        measures: &player.measures,
        writes: &player.writes,
    };
    let handover = Handover {
        session: &session,
        since: recorded.since(),
        events: Ok(session.model.events().cloned().collect()),
        recorded: Some(recorded),
    };
    handover.print(output)
}
