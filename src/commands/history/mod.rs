//! The `history` command: a workload's revisions, or the difference between two.

pub mod since;

use clap::{ArgAction, Args};
use serde_json::json;
use std::time::Duration;

use crate::cli::exit::{Exit, Failure};
use crate::cli::output::{Format, Output, Printout, Style, VERSION, aligned};
use crate::kube::watch::follow::Following;
use crate::kube::watch::resources::Watcher;
use crate::model::{
    Kind, Resource, RevisionHistory, StoredRevision, Time, TrackRecords, age, clean, parse_count,
    parse_duration, template_diff,
};
use crate::plan::subject::Subject;
use crate::run::connection::Connection;
use crate::run::live::Live;
use crate::run::options::Options;
use crate::run::scope::Wanted;
use crate::session::Session;
use crate::session::reader::Attention;

#[derive(Args)]
pub struct HistoryArgs {
    /// The workload: web, deploy/web, or deployment web. With --since, any number of them
    #[arg(value_name = "TARGET", required_unless_present = "since")]
    pub target: Vec<String>,
    /// List every rollout that began within this time
    #[arg(long, value_name = "DURATION", conflicts_with = "diff", value_parser = parse_duration)]
    pub since: Option<Duration>,
    /// Show how the template changed between two revisions
    #[arg(long, num_args = 2, action = ArgAction::Set, value_names = ["FROM", "TO"])]
    pub diff: Option<Vec<i64>>,
    /// Show this revision's whole template; 0 lists them all
    #[arg(
        long,
        value_name = "N",
        conflicts_with_all = ["diff", "since"],
        value_parser = parse_count
    )]
    pub revision: Option<u32>,
    /// The output format
    #[arg(long, short, default_value = "text")]
    pub output: Style,
}

pub async fn run(
    arguments: &HistoryArgs,
    options: &Options,
    output: Output,
) -> Result<Exit, Failure> {
    let wanted = match arguments.since {
        Some(_) => Wanted::targets(&arguments.target),
        None => Wanted::named(&arguments.target),
    };
    let work = async |connection: &Connection| {
        let mut live = Live::load(connection, Watcher::History, Following::ListOnly).await?;
        if arguments.since.is_some() {
            live.attend_to(Attention::AllConfigMaps).await;
        }
        let session = live.session;
        let printout = match arguments.since {
            Some(since) => {
                since::recent_changes(connection, &session, since, output.format()).await
            }
            None => revisions(connection, &session, arguments, output.format()).await?,
        };
        output.print_all(&[printout])
    };
    Connection::open(options, wanted)
        .await?
        .run(output, work)
        .await
}

async fn revisions(
    connection: &Connection,
    session: &Session,
    arguments: &HistoryArgs,
    format: Format,
) -> Result<Printout, Failure> {
    let subject = session.chosen().only_workload()?;
    let history = connection.revision_history(subject.workload).await?;
    let printout = match (arguments.diff.as_deref(), arguments.revision) {
        (Some([.., from, to]), _) => history_diff(&history, *from, *to, format),
        (_, Some(number @ 1..)) => {
            history_revision(&history, subject.workload.kind, number.into(), format)
        }
        _ => Ok(history_list(&history, subject, format)),
    };
    printout.map_err(|why| Exit::Failed.because(why))
}

pub fn history_list(history: &RevisionHistory, subject: Subject, format: Format) -> Printout {
    let (records, now) = (
        TrackRecords::of(subject.rollout, subject.model),
        subject.now,
    );
    let rollout_starts = subject.rollout_starts();
    let revisions = history
        .revisions
        .iter()
        .map(|revision| (revision, revision.template == history.present.template));
    if format == Format::Json {
        let kind = revision_kind(subject.workload.kind);
        let revisions = revisions.map(|(revision, current)| {
            json!({"revision": revision.number, "kind": kind, "name": revision.name,
                "current": current,
                "trackRecord": records.get(revision.number).name(),
                "created": revision.created.rfc3339(),
                "began": rollout_starts.began(revision.number).map(Time::rfc3339),
                "images": revision.summary.images, "changeCause": revision.change_cause})
        });
        return Printout::Document(
            json!({"version": VERSION, "revisions": revisions.collect::<Vec<_>>()}),
        );
    }
    let rows = revisions.map(|(revision, current)| {
        let number = format!(
            "{}{}",
            revision.number,
            if current { " current" } else { "" }
        );
        [
            number,
            revision.name.to_string(),
            rollout_starts
                .began(revision.number)
                .map_or("unknown".into(), |began| age(now.since(began))),
            revision.summary.images.to_string(),
            records.get(revision.number).name().into(),
            revision.change_cause.to_string(),
        ]
    });
    let heading = ["REVISION", "NAME", "AGE", "IMAGE", "RECORD", "CHANGE CAUSE"].map(String::from);
    let rows = Vec::from_iter([heading].into_iter().chain(rows));
    Printout::Text(aligned(&rows).join("\n"))
}

fn revision_kind(kind: Kind) -> &'static str {
    match kind.revision_resource() {
        Resource::Of(kind) => kind.name(),
        _ => "ControllerRevision",
    }
}

fn stored(history: &RevisionHistory, number: i64) -> Result<&StoredRevision, String> {
    let found = history.revision(number);
    found.ok_or(format!("there is no revision {number} in its history"))
}

pub fn history_revision(
    history: &RevisionHistory,
    kind: Kind,
    number: i64,
    format: Format,
) -> Result<Printout, String> {
    let StoredRevision { name, template, .. } = stored(history, number)?;
    if format == Format::Json {
        let document = json!({"version": VERSION, "revision": number, "kind": revision_kind(kind),
            "name": name, "template": template});
        return Ok(Printout::Document(document));
    }
    let yaml = serde_saphyr::to_string(template).map_err(|error| error.to_string())?;
    let lines: Vec<_> = yaml.lines().map(clean).collect();
    let yaml = lines.join("\n");
    Ok(Printout::Text(format!(
        "# revision {number}, {name}\n{yaml}"
    )))
}

pub fn history_diff(
    history: &RevisionHistory,
    from: i64,
    to: i64,
    format: Format,
) -> Result<Printout, String> {
    let template = |number| stored(history, number).map(|revision| &revision.template);
    let lines: Vec<String> = template_diff(template(from)?, template(to)?)
        .iter()
        .map(ToString::to_string)
        .collect();
    Ok(match format {
        Format::Json => {
            Printout::Document(json!({"version": VERSION, "from": from, "to": to, "diff": lines}))
        }
        Format::Text if lines.is_empty() => Printout::Text("The templates are the same.".into()),
        Format::Text => Printout::Text(lines.join("\n")),
    })
}
