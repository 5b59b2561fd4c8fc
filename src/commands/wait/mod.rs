//! The `wait` command. `awaited.rs` judges one workload. `verdict.rs` sums those up, and picks the
//! exit code.

pub mod args;
pub mod awaited;
pub mod evidence;
pub mod gone_job;
mod rollbacks;
mod run;
#[cfg(test)]
mod tests;
mod undo;
pub mod verdict;
mod warnings;

use std::time::Duration;
use tokio::time::{sleep, timeout};

use super::pace::PacerLog;
use crate::cli::exit::{Exit, Failure};
use crate::cli::output::Output;
use crate::kube::watch::follow::Following;
use crate::kube::watch::resources::Watcher;
use crate::model::{Kind, Lifetime};
use crate::run::connection::Connection;
use crate::run::live::Live;
use crate::run::options::Options;
use crate::run::panic;
use crate::run::resume::resumer;
use crate::run::scope::Wanted;
use crate::run::signals::listen;
use args::{WaitArgs, with_fail_fast_hint};
use awaited::Terms;
use gone_job::{GoneJob, gone_job};
use run::Run;
use verdict::Wait;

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
    if arguments.undo_on_failure && connection.writer.is_none() {
        return Err(Exit::Usage.because("this run is read-only, so it cannot --undo-on-failure"));
    }
    let limit = arguments.time_limit();
    let time_is_up = sleep(limit);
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
    let wait = Wait::new(&live.session, gone_jobs, terms, output.format());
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
    if arguments.undo_on_failure {
        signals = listen()?;
    }
    let mut run = Run {
        connection,
        arguments,
        output,
        live,
        signals,
        wait,
        log: PacerLog::new(output.format()),
    };
    let ended = panic::catch(run.until_the_end(time_is_up)).await;
    resumer(connection, &mut run.live, &mut run.signals, output)
        .before_exit()
        .await;
    let (last_words, exit) = match ended {
        None => return Ok(Exit::Panicked),
        Some(Err(outcome)) => return outcome,
        Some(Ok(ending)) => ending,
    };
    output.print_all(&[last_words])?;
    Ok(exit)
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
