//! The `wait` command. `awaited.rs` judges one workload. `verdict.rs` sums those up, and picks the
//! exit code.

pub mod args;
pub mod awaited;
pub mod evidence;
pub mod gone_job;
#[cfg(test)]
mod tests;
pub mod verdict;
mod warnings;

use futures::StreamExt;
use futures::future::join_all;
use std::collections::HashMap;
use std::time::Duration;
use tokio::time::{sleep, timeout};

use super::pace::PacerLog;
use crate::cli::exit::{Exit, Failure};
use crate::cli::output::{Output, PIPE_CLOSED, closed};
use crate::kube::watch::follow::Following;
use crate::kube::watch::resources::Watcher;
use crate::model::{Kind, Lifetime};
use crate::run::connection::Connection;
use crate::run::live::Live;
use crate::run::options::Options;
use crate::run::panic;
use crate::run::resume::{exit_or_suspend, resumer};
use crate::run::scope::Wanted;
use crate::run::signals::listen;
use args::{WaitArgs, with_fail_fast_hint};
use awaited::Terms;
use evidence::gather;
use gone_job::{GoneJob, gone_job};
use verdict::{Verdict, Wait};

/// So many failed workloads have their evidence read.
const DETAILS_LIMIT: usize = 10;

pub async fn run(arguments: &WaitArgs, options: &Options, output: Output) -> Result<Exit, Failure> {
    let wanted = Wanted {
        manifests: &arguments.filename,
        recursive: arguments.recursive,
        // A chosen Job that fails just before the wait begins must not pass for a success.
        finished_jobs: options.selector.is_some(),
        ..Wanted::targets(&arguments.targets)
    };
    let connection = Connection::open(options, wanted).await?;
    connection
        .run(output, async |it| wait(it, arguments, output).await)
        .await
}

async fn wait(
    connection: &Connection,
    arguments: &WaitArgs,
    output: Output,
) -> Result<Exit, Failure> {
    let limit = if arguments.timeout.is_zero() {
        Duration::MAX
    } else {
        arguments.timeout
    };
    let mut time_is_up = std::pin::pin!(sleep(limit));
    let loaded = timeout(limit, load(connection)).await;
    let (mut live, gone_jobs) = loaded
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
        is_strict: arguments.strict,
    };
    let mut wait = Wait::new(&live.session, gone_jobs, terms, output.format());
    if let Some(why) = wait.nothing_found(&connection.scope) {
        return Err(Exit::Failed.because(format!("nothing to wait for. {why}")));
    } else if revision.is_some() && live.session.model.shown(&connection.scope).count() > 1 {
        return Err(Exit::Usage.because("--revision takes exactly one workload"));
    }
    let mut signals = connection.signals_while_recording()?;
    if arguments.pace && connection.writer.is_none() {
        output.warn("warning: this run is read-only, so it cannot pace");
    } else if arguments.pace {
        signals = listen()?;
        let deployments = live
            .session
            .shown()
            .filter(|subject| subject.workload.kind.is_deployment());
        // Whoever asks for this says that the upgrade before it has ended.
        let orders = deployments.map(|it| (it.workload.uid, it.workload.helm_3_wrote));
        for (workload, helm_finished) in Vec::from_iter(orders) {
            live.session.runner.pacer.start(workload, helm_finished);
        }
    }
    let mut log = PacerLog::new(output.format());
    let mut closed = std::pin::pin!(closed());
    // The error is an end with no verdict.
    let waiting = async {
        loop {
            let mut lines = log.lines(&mut live.session);
            let verdict = wait.update(&live.session, &mut lines);
            if let Err(failure) = output.print_all(&lines) {
                break Err(Err(failure));
            } else if let Some(verdict) = verdict {
                break Ok(verdict);
            }
            tokio::select! {
                () = live.advance() => {}
                () = &mut closed => break Err(Ok(PIPE_CLOSED)),
                Some(signal) = signals.next() => {
                    let exit = exit_or_suspend(signal, connection, &mut live, &mut signals, output);
                    if let Some(exit) = exit.await {
                        break Err(Ok(exit));
                    }
                }
                () = &mut time_is_up => break Ok(wait.last_verdict(&live.session)),
            }
        }
    };
    let ended = panic::catch(waiting).await;
    resumer(connection, &mut live, &mut signals, output)
        .before_exit()
        .await;
    match ended.unwrap_or(Err(Ok(Exit::Panicked))) {
        Ok(verdict) => conclude(&wait, verdict, &live, connection, arguments.logs, output).await,
        Err(outcome) => outcome,
    }
}

async fn load(connection: &Connection) -> Result<(Live, Vec<GoneJob>), Failure> {
    let limit = Duration::from_secs(60);
    let live =
        Live::load_what_exists(connection, Watcher::Wait, Following::ListFirst, limit).await?;
    let mut gone_jobs = Vec::new();
    for target in live.missing_targets() {
        let failure = live.explain_missing(target);
        let can_have_expired = target.kind == Some(Kind::Job)
            && target.lifetime == Lifetime::Unknown
            && failure.exit == Exit::Failed;
        let Some(name) = target.name.as_ref().filter(|_| can_have_expired) else {
            return Err(failure);
        };
        let namespace = target
            .namespace
            .as_ref()
            .or(connection.scope.namespace.as_ref());
        gone_jobs.push(gone_job(connection, namespace, name, failure).await?);
    }
    Ok((live, gone_jobs))
}

async fn conclude(
    wait: &Wait,
    verdict: Verdict,
    live: &Live,
    connection: &Connection,
    with_logs: bool,
    output: Output,
) -> Result<Exit, Failure> {
    let troubled = wait.troubled(&live.session).take(DETAILS_LIMIT);
    let gathered = troubled.map(async |subject| {
        (
            subject.workload.uid,
            gather(connection, subject, with_logs).await,
        )
    });
    let details_by_uid = HashMap::from_iter(join_all(gathered).await);
    output.print_all(&[wait.conclusion(&verdict, &live.session, &details_by_uid)])?;
    Ok(verdict.exit())
}
