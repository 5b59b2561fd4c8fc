//! The `pace` command, and how any run stops its pacer.

use futures::StreamExt;

use super::connection::{Connection, rehearse};
use super::live::Live;
use super::output::{Output, PIPE_CLOSED, closed};
use super::signals::{Signals, listen};
use crate::change::{Intent, PacerFact, PacerMode, Plan, Subject, next_stride};
use crate::cli::{Exit, Failure, PaceArgs};
use crate::cluster::Following;
use crate::model::{Resource, Uid};
use crate::report::{Format, PacerLog};
use crate::session::Session;

pub async fn run(
    connection: &Connection,
    arguments: &PaceArgs,
    output: Output,
) -> Result<Exit, Failure> {
    if connection.writer.is_none() && !arguments.flags.is_dry() {
        return Err(
            Exit::Failed.because("this run is read-only, so rollouts run on their hold alone")
        );
    }
    let optional = [Resource::Events, Resource::Quotas];
    let mut live = Live::load(
        connection,
        &optional,
        Following::Watched,
        connection.api.timeout(),
    )
    .await?;
    let unswitched = live
        .session
        .shown()
        .find(|subject| !subject.rollout.policy.is_emulated());
    if let (Some(subject), false) = (unswitched, arguments.all) {
        return Err(Exit::Failed.because(cannot_be_paced(subject)));
    }
    let mode = announce(arguments.exact, output);
    let mut log = PacerLog::new(output.format());
    if arguments.flags.is_dry() {
        let (printed, plans) = dry_run(&live, mode, &log, output)?;
        rehearse(connection, &plans, arguments.flags.dry_run).await?;
        return Ok(printed);
    }

    let mut signals = listen()?;
    let mut reader_gone = std::pin::pin!(closed());
    let mut seen = None;
    let outcome = loop {
        let mut lines = Vec::new();
        if seen.replace(live.session.model.changes()) != Some(live.session.model.changes()) {
            for workload in start_on_the_rest(&mut live.session, mode) {
                lines.push(log.line(
                    &live.session,
                    workload,
                    "pacing",
                    "pacing it until interrupted",
                ));
            }
        }
        lines.extend(log.lines(&mut live.session));
        match output.print_lines(&lines) {
            Ok(Exit::Done) => {}
            ended => break ended,
        }
        tokio::select! {
            biased;
            Some(signal) = signals.next() => if let Some(exit) = signal.exit_or_suspend() {
                break Ok(exit);
            },
            () = &mut reader_gone => break Ok(PIPE_CLOSED),
            () = live.advance() => {}
        }
    };
    stop(&mut live, &mut signals, output).await;
    outcome
}

fn emulated(session: &Session) -> impl Iterator<Item = Uid> {
    let found = session
        .shown()
        .filter(|subject| subject.rollout.policy.is_emulated());
    found.map(|subject| subject.workload.uid)
}

/// Returns those that were not being paced yet.
pub fn start_on_the_rest(session: &mut Session, mode: PacerMode) -> Vec<Uid> {
    let rest: Vec<Uid> = emulated(session)
        .filter(|uid| session.runner.pacer.of(*uid).is_none())
        .collect();
    rest.iter()
        .for_each(|workload| session.runner.pacer.start(*workload, mode));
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

fn dry_run(
    live: &Live,
    mode: PacerMode,
    log: &PacerLog,
    output: Output,
) -> Result<(Exit, Vec<Plan>), Failure> {
    let (mut lines, mut plans) = (Vec::new(), Vec::new());
    for workload in emulated(&live.session) {
        let world = live.session.world();
        let message = match next_stride(world.subject(workload)?, mode) {
            Ok(stride) => {
                let plan = plans.push_mut(Intent::new(workload, stride).propose(world)?.plan);
                format!("would now send {}", plan.summary)
            }
            Err(standstill) => standstill.to_string(),
        };
        lines.push(log.line(&live.session, workload, "dry-run", &message));
    }
    Ok((output.print_lines(&lines)?, plans))
}

/// The cost of exactness is said before anything is sent.
pub fn announce(exact: bool, output: Output) -> PacerMode {
    if !exact {
        return PacerMode::Plain;
    }
    output.warn(&format!("warning: {}", PacerFact::CostOfAKill));
    PacerMode::Exact
}

/// Takes back any half step, and says how each rollout goes on. A signal gives up on that.
pub async fn stop(live: &mut Live, signals: &mut Signals, output: Output) {
    let paced: Vec<Uid> = live.session.runner.pacer.workloads().collect();
    live.session.runner.pacer.take_news();
    live.session.runner.pacer.stop_all();
    while live.session.runner.pacer.is_stopping() {
        tokio::select! {
            biased;
            Some(signal) = signals.next() => if signal.exit_or_suspend().is_some() {
                live.session.runner.give_up();
            },
            () = live.advance() => {}
        }
    }
    let mut lines = PacerLog::new(Format::Text).lines(&mut live.session);
    let subjects = paced
        .iter()
        .flat_map(|uid| live.session.world().subject(*uid));
    lines.extend(subjects.filter_map(Subject::without_the_pacer));
    lines.iter().for_each(|line| output.warn(line));
}
