//! The `wait` command.

use std::collections::HashMap;
use std::time::Duration;

use futures::future::join_all;
use tokio::time::{sleep, timeout};

use super::connection::Connection;
use super::live::Live;
use super::output::{Output, PIPE_CLOSED, closed};
use crate::change::Subject;
use crate::cli::{Exit, Failure, WaitArgs};
use crate::cluster::{ApiError, parse_duration};
use crate::model::Resource;
use crate::report::{Dossier, Terms, Verdict, Wait};

/// So many failed workloads have their evidence read.
const DOSSIER_LIMIT: usize = 10;
const EVIDENCE_PATIENCE: Duration = Duration::from_secs(3);

pub async fn run(
    connection: &Connection,
    arguments: &WaitArgs,
    output: Output,
) -> Result<Exit, Failure> {
    let output = output.for_format(arguments.output);
    let limit = if arguments.timeout.is_zero() {
        Duration::MAX
    } else {
        arguments.timeout
    };
    let mut time_is_up = std::pin::pin!(sleep(limit));
    let loaded = timeout(
        limit,
        Live::load(
            connection,
            &[Resource::Events, Resource::Quotas],
            Duration::from_secs(60),
        ),
    )
    .await;
    let mut live = loaded
        .map_err(|_| {
            Exit::Unreadable.because(format!(
                "timed out before {} could be read",
                connection.address
            ))
        })?
        .map_err(|failure| with_fail_fast_hint(failure, arguments))?;
    let revision = (arguments.revision > 0).then_some(arguments.revision.into());
    let terms = Terms {
        goal: arguments.goal,
        revision,
        fail_fast: arguments.fail_fast,
    };
    let mut wait = Wait::new(&live.session, terms, arguments.output);
    if let Some(why) = wait.nothing_found(&connection.scope) {
        return Err(Exit::Failed.because(format!("nothing to wait for. {why}")));
    } else if revision.is_some() && live.session.model.shown(&connection.scope).count() > 1 {
        return Err(Exit::Usage.because("--revision takes exactly one workload"));
    }
    let mut closed = std::pin::pin!(closed());
    let verdict = loop {
        let mut lines = Vec::new();
        let verdict = wait.update(&live.session, &mut lines);
        if !lines.is_empty() {
            output.print(&lines.join("\n"))?;
        }
        if let Some(verdict) = verdict {
            break verdict;
        }
        tokio::select! {
            () = live.advance() => {}
            () = &mut closed => return Ok(PIPE_CLOSED),
            () = &mut time_is_up => {
                let trouble = live.session.model.health().trouble();
                break trouble.map_or(Verdict::TimedOut, |why| Verdict::Unreadable(why.into()));
            }
        }
    };
    let troubled = wait.troubled(&live.session).take(DOSSIER_LIMIT);
    let gathered = troubled.map(async |subject| {
        (
            subject.workload.uid,
            gather(connection, subject, arguments.logs).await,
        )
    });
    let dossiers = HashMap::from_iter(join_all(gathered).await);
    output.print(&wait.conclusion(&verdict, &live.session, &dossiers))?;
    Ok(match verdict {
        Verdict::Reached => Exit::Done,
        Verdict::Failed(_) => Exit::Failed,
        Verdict::TimedOut => Exit::TimedOut,
        Verdict::Unreadable(_) | Verdict::Blind => Exit::Unreadable,
    })
}

/// The verdict is in, so this is not worth a long wait.
async fn gather(connection: &Connection, subject: Subject<'_>, with_log: bool) -> Dossier {
    let witness = subject.witness();
    let log = async {
        let (Some(witness), true) = (&witness, with_log) else {
            return None;
        };
        Some(
            match timeout(EVIDENCE_PATIENCE, connection.api.log_tail(witness)).await {
                Ok(answer) => answer.map_err(|error| error.text()),
                Err(_) => Err(ApiError::TimedOut(EVIDENCE_PATIENCE).text()),
            },
        )
    };
    let history = timeout(
        EVIDENCE_PATIENCE,
        connection.revision_history(subject.workload),
    );
    let (log, history) = tokio::join!(log, history);
    let release = history
        .ok()
        .and_then(|history| subject.release(&history.ok()?));
    Dossier {
        witness,
        log,
        release,
    }
}

/// `--fail-fast 30s` reads as a flag with no value, and a target.
fn with_fail_fast_hint(mut failure: Failure, arguments: &WaitArgs) -> Failure {
    if arguments.fail_fast.is_some()
        && failure.exit == Exit::Failed
        && let Some(duration) = arguments
            .targets
            .iter()
            .find(|word| parse_duration(word).is_ok())
    {
        failure.message += &format!(". For a duration, write --fail-fast={duration}");
    }
    failure
}
