//! The `pace` command.

use futures::StreamExt;

use super::connection::{Connection, rehearse};
use super::live::Live;
use super::output::{Output, PIPE_CLOSED, closed};
use super::panic;
use super::resume::Resumer;
use super::signals::{Signal, Signals, listen};
use crate::actions::policy::pacer_rule::choose;
use crate::cli::commands::PaceArgs;
use crate::cli::exit::{Exit, Failure};
use crate::kube::watch::follow::Following;
use crate::model::{Resource, Uid};
use crate::plan::Plan;
use crate::plan::subject::Subject;
use crate::report::pacing::PacerLog;
use crate::session::Session;

pub const OPTIONAL_WATCHES: [Resource; 2] = [Resource::Events, Resource::Quotas];

pub async fn run(
    connection: &Connection,
    arguments: &PaceArgs,
    output: Output,
) -> Result<Exit, Failure> {
    if connection.writer.is_none() && !arguments.flags.is_dry() {
        return Err(Exit::Failed.because("this run is read-only, so it cannot pace"));
    }
    let mut live = Live::load(
        connection,
        &OPTIONAL_WATCHES,
        Following::Watched,
        connection.api.timeout(),
    )
    .await?;
    let unswitched = live.session.shown().find(|subject| !needs_a_pacer(subject));
    if let (Some(subject), false) = (unswitched, arguments.all) {
        return Err(Exit::Failed.because(cannot_be_paced(subject)));
    }
    if arguments.flags.is_dry() {
        let (printed, plans) = dry_run(&live.session, output)?;
        rehearse(connection, &plans, arguments.flags.dry_run).await?;
        return Ok(printed);
    }
    let mut signals = listen()?;
    let outcome = panic::catch(pace(connection, &mut live, &mut signals, output)).await;
    resumer(connection, &mut live, &mut signals, output)
        .before_exit()
        .await;
    outcome.unwrap_or(Ok(Exit::Panicked))
}

async fn pace(
    connection: &Connection,
    live: &mut Live,
    signals: &mut Signals,
    output: Output,
) -> Result<Exit, Failure> {
    let mut log = PacerLog::new(output.format());
    let mut reader_gone = std::pin::pin!(closed());
    let mut seen = None;
    loop {
        let mut lines = Vec::new();
        if seen.replace(live.session.model.changes()) != Some(live.session.model.changes()) {
            for workload in start_on_the_rest(&mut live.session) {
                let message = "pacing it until interrupted";
                lines.push(log.line(&live.session, workload, "pacing", message));
            }
        }
        lines.extend(log.lines(&mut live.session));
        match output.print_lines(&lines) {
            Ok(Exit::Done) => {}
            ended => return ended,
        }
        tokio::select! {
            biased;
            Some(signal) = signals.next() => {
                if let Some(exit) = exit_or_suspend(signal, connection, live, signals, output).await {
                    return Ok(exit);
                }
            }
            () = &mut reader_gone => return Ok(PIPE_CLOSED),
            () = live.advance() => {}
        }
    }
}

pub fn resumer<'a>(
    connection: &'a Connection,
    live: &'a mut Live,
    signals: &'a mut Signals,
    output: Output,
) -> Resumer<'a> {
    Resumer {
        connection,
        session: &mut live.session,
        source: &mut live.source,
        signals,
        output,
    }
}

/// For a command that may be pacing. `None` once the shell has continued the process.
pub async fn exit_or_suspend(
    signal: Signal,
    connection: &Connection,
    live: &mut Live,
    signals: &mut Signals,
    output: Output,
) -> Option<Exit> {
    match signal {
        Signal::End(number) => Some(Exit::Signal(number)),
        #[cfg(unix)]
        Signal::Suspend => {
            resumer(connection, live, signals, output).suspend().await;
            // The watches stood still meanwhile.
            live.source.watch(&live.session.scope, &OPTIONAL_WATCHES);
            None
        }
    }
}

/// A pause that a pacer left must end even if the policy has gone since.
fn needs_a_pacer(subject: &Subject) -> bool {
    subject.rollout.policy.is_emulated() || subject.workload.pacer_pause.is_some()
}

/// Returns those that were not being paced yet.
pub fn start_on_the_rest(session: &mut Session) -> Vec<Uid> {
    let all = session
        .shown()
        .filter(needs_a_pacer)
        .map(|it| it.workload.uid);
    let rest = Vec::from_iter(all.filter(|uid| session.runner.pacer.of(*uid).is_none()));
    for workload in &rest {
        session.runner.pacer.start(*workload, None);
    }
    rest
}

fn cannot_be_paced(subject: Subject) -> String {
    let reference = subject.workload.reference();
    let mut message = format!(
        "{reference} does not have the emulated TerminationComplete, which is all that can be paced"
    );
    if subject.workload.kind.is_deployment() && subject.workload.native_policy.is_none() {
        let switch = subject.own_command(&["policy", &reference, "termination-complete"]);
        message += &format!(". To switch it: {switch}");
    }
    message
}

fn dry_run(session: &Session, output: Output) -> Result<(Exit, Vec<Plan>), Failure> {
    let log = PacerLog::new(output.format());
    let (mut lines, mut plans) = (Vec::new(), Vec::new());
    for subject in session.shown().filter(needs_a_pacer) {
        let choice = choose(subject, None);
        let mut steps = choice.steps.into_iter();
        let message = match steps.find_map(|step| Some((step, step.write(subject)?))) {
            Some((step, write)) => {
                let summary = step.describe(&write, subject);
                plans.push(Plan::new(subject, summary.clone(), vec![write]));
                format!("would now {summary}")
            }
            None => choice.waits_for.to_string(),
        };
        lines.push(log.line(session, subject.workload.uid, "dry-run", &message));
    }
    Ok((output.print_lines(&lines)?, plans))
}
