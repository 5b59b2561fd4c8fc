//! The `pace` command, and the lines that tell what the pacer does.

use clap::{ArgGroup, Args};
use futures::StreamExt;
use serde_json::json;
use std::collections::HashMap;

use crate::actions::policy::pacer_rule::{WaitReason, choose};
use crate::cli::exit::{Exit, Failure};
use crate::cli::flags::WriteFlags;
use crate::cli::output::{Format, Output, PIPE_CLOSED, Printout, VERSION, closed};
use crate::kube::watch::follow::Following;
use crate::kube::watch::resources::Watcher;
use crate::model::Uid;
use crate::plan::Plan;
use crate::plan::subject::Subject;
use crate::run::connection::{Connection, rehearse};
use crate::run::live::Live;
use crate::run::options::Options;
use crate::run::panic;
use crate::run::resume::{exit_or_suspend, resumer};
use crate::run::scope::Wanted;
use crate::run::signals::{Signals, listen};
use crate::runner::{News, StepState};
use crate::session::Session;

pub async fn run(arguments: &PaceArgs, options: &Options, output: Output) -> Result<Exit, Failure> {
    let connection = Connection::open(options, Wanted::named(&arguments.targets)).await?;
    connection
        .run(output, async |it| {
            load_and_pace(it, arguments, output).await
        })
        .await
}

async fn load_and_pace(
    connection: &Connection,
    arguments: &PaceArgs,
    output: Output,
) -> Result<Exit, Failure> {
    if let (false, Err(why)) = (arguments.flags.is_dry(), connection.writer()) {
        return Err(Exit::Failed.because(format!("cannot pace: {why}")));
    }
    let mut live = Live::load(connection, Watcher::Pace, Following::Watched).await?;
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

pub async fn pace(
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
        match output.print_all(&lines) {
            Ok(Exit::Done) => {}
            ended => return ended,
        }
        tokio::select! {
            biased;
            Some(signal) = signals.next() => {
                let exit = exit_or_suspend(signal, connection, live, signals, output).await;
                if let Some(exit) = exit {
                    return Ok(exit);
                }
            }
            () = &mut reader_gone => return Ok(PIPE_CLOSED),
            () = live.advance() => {}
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
    Ok((output.print_all(&lines)?, plans))
}

#[derive(Args)]
#[command(group(ArgGroup::new("which").required(true)))]
pub struct PaceArgs {
    /// The Deployments: web, deploy/web, or deployment web
    #[arg(value_name = "TARGET", group = "which")]
    pub targets: Vec<String>,
    /// Every Deployment that has the emulated policy, now or later
    #[arg(long, group = "which")]
    pub all: bool,
    #[command(flatten)]
    pub flags: WriteFlags,
}

pub struct PacerLog {
    format: Format,
    told: HashMap<Uid, WaitReason>,
}

impl PacerLog {
    pub fn new(format: Format) -> Self {
        Self {
            format,
            told: HashMap::new(),
        }
    }

    /// Since the last call.
    pub fn lines(&mut self, session: &mut Session) -> Vec<Printout> {
        let mut lines = Vec::new();
        for News {
            workload,
            state,
            line,
        } in session.runner.pacer.take_news()
        {
            let event = if state == StepState::Done {
                "step"
            } else {
                "unpaced"
            };
            lines.push(self.line(session, workload, event, &line.to_string()));
        }
        let pacer = &session.runner.pacer;
        for workload in pacer.workloads() {
            let reason = pacer.of(workload).and_then(|paced| paced.waits_for);
            let Some(reason) = reason.filter(|reason| reason.leaves_it_unpaced()) else {
                self.told.remove(&workload);
                continue;
            };
            if self.told.insert(workload, reason) == Some(reason) {
                continue;
            }
            let mut message = reason.to_string();
            if let (WaitReason::Helm3, Ok(subject)) = (reason, session.world().subject(workload)) {
                let wait = subject.own_command(&["wait", &subject.workload.reference(), "--pace"]);
                message += &format!(". Once helm upgrade has ended, run: {wait}");
            }
            lines.push(self.line(session, workload, "unpaced", &message));
        }
        lines
    }

    pub fn line(&self, session: &Session, workload: Uid, event: &str, message: &str) -> Printout {
        let workload = session.model.workload(workload);
        let name = workload
            .map(|workload| session.scope.label(workload))
            .unwrap_or_default();
        match self.format {
            Format::Text => {
                Printout::Text(format!("{} {name}: {message}", session.now.time_of_day()))
            }
            Format::Json => Printout::Event(
                json!({"version": VERSION, "event": event, "workload": name, "message": message}),
            ),
        }
    }
}
