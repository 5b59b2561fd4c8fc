//! The `wait` command.

use futures::StreamExt;
use futures::future::join_all;
use std::collections::HashMap;
use std::time::Duration;
use tokio::time::{Instant, sleep, timeout};

use super::connection::Connection;
use super::live::{Live, TICK};
use super::output::{Output, PIPE_CLOSED, closed};
use super::signals::listen;
use super::{pace, panic};
use crate::cli::commands::WaitArgs;
use crate::cli::exit::{Exit, Failure};
use crate::kube::error::ApiError;
use crate::kube::fetch;
use crate::kube::watch::follow::Following;
use crate::model::{Kind, Lifetime, Text, parse_duration};
use crate::plan::subject::Subject;
use crate::report::awaited::Terms;
use crate::report::evidence::Dossier;
use crate::report::gone_job::GoneJob;
use crate::report::pacing::PacerLog;
use crate::report::wait::{Verdict, Wait};
use crate::session::failure_details;

/// So many failed workloads have their evidence read.
const DOSSIER_LIMIT: usize = 10;
const EVIDENCE_PATIENCE: Duration = Duration::from_secs(3);

pub async fn run(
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
            if let Err(failure) = output.print_lines(&lines) {
                break Err(Err(failure));
            } else if let Some(verdict) = verdict {
                break Ok(verdict);
            }
            tokio::select! {
                () = live.advance() => {}
                () = &mut closed => break Err(Ok(PIPE_CLOSED)),
                Some(signal) = signals.next() => {
                    let exit = pace::exit_or_suspend(signal, connection, &mut live, &mut signals, output);
                    if let Some(exit) = exit.await {
                        break Err(Ok(exit));
                    }
                }
                () = &mut time_is_up => {
                    let trouble = live.session.model.health().trouble();
                    break Ok(trouble.map_or(Verdict::TimedOut, |why| Verdict::Unreadable(why.into())));
                }
            }
        }
    };
    let ended = panic::catch(waiting).await;
    pace::resumer(connection, &mut live, &mut signals, output)
        .before_exit()
        .await;
    match ended.unwrap_or(Err(Ok(Exit::Panicked))) {
        Ok(verdict) => conclude(&wait, verdict, &live, connection, arguments.logs, output).await,
        Err(outcome) => outcome,
    }
}

async fn load(connection: &Connection) -> Result<(Live, Vec<GoneJob>), Failure> {
    let (watches, patience) = (&pace::OPTIONAL_WATCHES, Duration::from_secs(60));
    let live = Live::load_what_exists(connection, watches, Following::ListFirst, patience).await?;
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

async fn gone_job(
    connection: &Connection,
    namespace: Option<&Text>,
    name: &str,
    missing: Failure,
) -> Result<GoneJob, Failure> {
    let began = Instant::now();
    let missing = missing.message;
    loop {
        let events = fetch::events_of_job(&connection.api, namespace.map(Text::as_str), name).await;
        let events = events.map_err(|error| {
            Exit::Failed.because(format!("{missing}, and its Events cannot be read: {error}"))
        })?;
        if let Some(job) = GoneJob::judge(format!("job/{name}"), &events) {
            return Ok(job);
        } else if events.is_empty() || began.elapsed() > EVIDENCE_PATIENCE {
            return Err(Exit::Failed.because(format!("{missing}, and no Event says that it ended")));
        }
        // The last Event can come after the deletion.
        sleep(TICK * 3).await;
    }
}

async fn conclude(
    wait: &Wait,
    verdict: Verdict,
    live: &Live,
    connection: &Connection,
    with_logs: bool,
    output: Output,
) -> Result<Exit, Failure> {
    let troubled = wait.troubled(&live.session).take(DOSSIER_LIMIT);
    let gathered = troubled.map(async |subject| {
        (
            subject.workload.uid,
            gather(connection, subject, with_logs).await,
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
    let witness = failure_details::witness(subject);
    let log = async {
        let (Some(witness), true) = (&witness, with_log) else {
            return None;
        };
        Some(
            match timeout(EVIDENCE_PATIENCE, fetch::log_tail(&connection.api, witness)).await {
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
        .and_then(|history| failure_details::template_change(subject, &history.ok()?));
    let mut causes = subject.rollout.causes.iter();
    Dossier {
        witness,
        message: causes.find_map(|cause| {
            failure_details::application_text(subject, cause).filter(|_| with_log)
        }),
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
