//! The commands that only read: `status`, `history` and `report`.

use futures::StreamExt;
use std::collections::HashMap;
use std::future::ready;
use std::time::Duration;

use super::connection::Connection;
use super::live::Live;
use super::output::{self, Output, PIPE_CLOSED};
use crate::cli::exit::{Exit, Failure};
use crate::cli::flags::Style;
use crate::kube::fetch;
use crate::kube::watch::follow::Following;
use crate::model::{Ability, Resource, Uid};
use crate::plan::subject::Subject;
use crate::report::format::Format;
use crate::report::handover::Handover;
use crate::report::{changes, history, json, status};
use crate::session::Session;

pub async fn status(connection: &Connection, watch: bool, output: Output) -> Result<Exit, Failure> {
    let format = output.format();
    let live = Live::load(
        connection,
        &[Resource::Autoscalers, Resource::Events, Resource::Quotas],
        if watch {
            Following::Watched
        } else {
            Following::ListOnly
        },
        connection.api.timeout(),
    )
    .await?;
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
        exit = follow(live, connection, output) => exit,
        () = output::closed() => Ok(PIPE_CLOSED),
    }
}

pub fn print_status(session: &Session, output: Output) -> Result<Exit, Failure> {
    output.print(&match output.format() {
        Format::Json => {
            serde_json::to_string_pretty(&json::status_json(session)).unwrap_or_default()
        }
        Format::Text => status::status_text(session, output.style == Style::Wide),
    })
}

/// Text is a line for each workload that changes. JSON is the whole document again, on one line.
async fn follow(mut live: Live, connection: &Connection, output: Output) -> Result<Exit, Failure> {
    let standings = |live: &Live| -> HashMap<Uid, (String, String)> {
        let scope = &connection.scope;
        let rollouts = live.session.model.rollouts();
        rollouts
            .map(|(workload, rollout)| {
                (
                    workload.uid,
                    (
                        workload.label(scope),
                        status::standing_line(workload, rollout, scope),
                    ),
                )
            })
            .collect()
    };
    let (mut shown, mut document, mut was_live, mut seen) =
        (standings(&live), String::new(), true, None);
    loop {
        let trouble = live.session.model.health().trouble();
        let mut lines = Vec::new();
        if seen.replace(live.session.model.changes()) == Some(live.session.model.changes()) {
            live.advance().await;
            continue;
        } else if output.format() == Format::Json {
            let latest =
                serde_json::to_string(&json::status_json(&live.session)).unwrap_or_default();
            lines.extend((latest != document).then(|| latest.clone()));
            document = latest;
        } else {
            if std::mem::replace(&mut was_live, trouble.is_none()) != trouble.is_none() {
                lines.push(
                    trouble
                        .as_ref()
                        .map_or("live again".into(), |why| format!("stale: {why}")),
                );
            }
            if trouble.is_none() {
                let before = std::mem::replace(&mut shown, standings(&live));
                let changed = shown
                    .iter()
                    .filter(|(uid, standing)| before.get(uid) != Some(standing))
                    .map(|(_, (_, line))| line.clone());
                let deleted = before
                    .iter()
                    .filter(|(uid, _)| !shown.contains_key(uid))
                    .map(|(_, (name, _))| format!("{name} deleted"));
                lines.extend(
                    changed
                        .chain(deleted)
                        .collect::<std::collections::BTreeSet<_>>(),
                );
            }
            lines
                .iter_mut()
                .for_each(|line| *line = format!("{} {line}", live.session.now.time_of_day()));
        }
        if !lines.is_empty() && output.print(&lines.join("\n"))? == PIPE_CLOSED {
            return Ok(PIPE_CLOSED);
        }
    }
}

pub async fn history(
    connection: &Connection,
    diff: Option<&[i64]>,
    revision: Option<u32>,
    output: Output,
) -> Result<Exit, Failure> {
    let live = Live::load(
        connection,
        &[],
        Following::ListOnly,
        connection.api.timeout(),
    )
    .await?;
    let subject = live.session.chosen().only_workload()?;
    let history = connection.revision_history(subject.workload).await?;
    let format = output.format();
    let text = match (diff, revision) {
        (Some([.., from, to]), _) => history::history_diff(&history, *from, *to, format),
        (_, Some(number @ 1..)) => {
            history::history_revision(&history, subject.workload.kind, number.into(), format)
        }
        _ => Ok(history::history_list(&history, subject, format)),
    };
    output.print(&text.map_err(|why| Exit::Failed.because(why))?)
}

pub async fn changes(
    connection: &Connection,
    since: Duration,
    output: Output,
) -> Result<Exit, Failure> {
    let session = Live::load(
        connection,
        &[],
        Following::ListOnly,
        connection.api.timeout(),
    )
    .await?
    .session;
    let since = session.now - since;
    let has_a_diff = |subject: &Subject| {
        let is_updated = subject
            .onsets()
            .since(since)
            .any(|onset| onset.replaced.is_some());
        is_updated && subject.workload.kind.can(Ability::History)
    };
    let changed = session
        .shown()
        .filter(has_a_diff)
        .map(|subject| subject.workload);
    let histories = connection.revision_histories(changed).await;
    output.print(&changes::changes(
        &session,
        since,
        &histories,
        output.format(),
    ))
}

pub async fn report(
    connection: &Connection,
    since: Duration,
    output: Output,
) -> Result<Exit, Failure> {
    let optional = [Resource::Autoscalers, Resource::Events, Resource::Quotas];
    let (live, events) = tokio::join!(
        Live::load(
            connection,
            &optional,
            Following::ListOnly,
            connection.api.timeout()
        ),
        fetch::remembered_events(&connection.api, connection.scope.namespace.as_deref()),
    );
    let session = live?.session;
    let handover = Handover {
        session: &session,
        since: session.now - since,
        events: events.map_err(|error| error.text()),
        recorded: None,
    };
    output.print(&handover.render(output.format()))
}
