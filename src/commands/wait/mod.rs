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
mod together;
mod undo;
pub mod verdict;
mod warnings;

use std::time::Duration;
use tokio::time::{sleep, timeout};

use super::contexts::{self, Outcome};
use super::pace::PacerLog;
use crate::cli::exit::{Exit, Failure};
use crate::cli::output::{Format, Output, Printout};
use crate::kube::watch::follow::Following;
use crate::kube::watch::resources::Watcher;
use crate::model::{Kind, Lifetime};
use crate::run::connection::Connection;
use crate::run::contexts::chosen_contexts;
use crate::run::live::Live;
use crate::run::options::Options;
use crate::run::panic;
use crate::run::resume::resumer;
use crate::run::scope::{ScopeRequest, Wanted};
use crate::run::signals::listen;
use args::{WaitArgs, with_fail_fast_hint};
use awaited::Terms;
use gone_job::{GoneJob, gone_job};
use run::Run;
use together::Together;
use verdict::Wait;

pub async fn run(arguments: &WaitArgs, options: &Options, output: Output) -> Result<Exit, Failure> {
    let wanted = Wanted {
        manifests: &arguments.manifests.filename,
        recursive: arguments.manifests.recursive,
        // A chosen Job that fails just before the wait begins must not pass for a success.
        finished_jobs: options.selector.is_some(),
        ..Wanted::targets(&arguments.targets)
    };
    let request = ScopeRequest::read(options, wanted)?;
    if let Some(contexts) = chosen_contexts(options)? {
        return wait_in_each(&contexts, request, arguments, options, output).await;
    }
    let connection = Connection::open_for(options, request).await?;
    let work = async |connection: &Connection| {
        let (last_words, exit) = wait(connection, arguments, &Together::default(), output).await?;
        output.print_all(last_words.as_slice())?;
        Ok(exit)
    };
    connection.run(output, work).await
}

/// Returns what is left to print, unless it was cut short.
async fn wait(
    connection: &Connection,
    arguments: &WaitArgs,
    together: &Together,
    output: Output,
) -> Result<(Option<Printout>, Exit), Failure> {
    let unfinished = together.unfinished();
    if let (true, Err(why)) = (arguments.undo_on_failure, connection.writer()) {
        return Err(Exit::Usage.because(format!("cannot --undo-on-failure: {why}")));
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
    if let (true, Err(why)) = (arguments.pace, connection.writer()) {
        output.warn(&format!("warning: cannot pace: {why}"));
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
    let ended = panic::catch(run.until_all_have_ended(time_is_up, together, unfinished)).await;
    resumer(connection, &mut run.live, &mut run.signals, output)
        .before_exit()
        .await;
    match ended {
        None => Ok((None, Exit::Panicked)),
        Some(Err(outcome)) => Ok((None, outcome?)),
        Some(Ok((last_words, exit))) => Ok((Some(last_words), exit)),
    }
}

/// Each runs to its own end, whatever becomes of the others.
async fn wait_in_each(
    contexts: &[String],
    request: ScopeRequest<'_>,
    arguments: &WaitArgs,
    options: &Options,
    output: Output,
) -> Result<Exit, Failure> {
    if arguments.pace || arguments.undo_on_failure {
        return Err(
            Exit::Usage.because("--pace and --undo-on-failure write, so they take one --context")
        );
    }
    let together = Together::default();
    let work = async |connection: &Connection, output: Output| {
        Ok(
            match wait(connection, arguments, &together, output).await? {
                (Some(Printout::Event(result) | Printout::Document(result)), exit) => {
                    (Some(result), exit)
                }
                (text, exit) => output.print_all(text.as_slice()).map(|_| (None, exit))?,
            },
        )
    };
    let outcomes: Vec<Outcome> =
        contexts::in_each(contexts, request, options, output, work).await?;
    let exit = contexts::worst(&outcomes);
    let message = contexts::summary(&outcomes, arguments.goal.name());
    if let Exit::Signal(_) | Exit::Panicked = exit {
        return Ok(exit);
    } else if output.format() == Format::Text {
        output.print(&message)?;
        return Ok(exit);
    }
    let mut result = contexts::merged(&outcomes);
    result["event"] = "result".into();
    result["result"] = contexts::result_name(exit).into();
    result["message"] = message.into();
    output.print_event(&result)?;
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
