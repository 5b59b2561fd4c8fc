//! Resuming what our pacer has paused, when a run ends or is suspended. It reads each Deployment
//! afresh, so it works on a stale view and after a panic too.

use futures::future::join_all;
use futures::{FutureExt, StreamExt};
use std::rc::Rc;
use std::time::Duration;
use tokio::time::sleep;

use super::connection::Connection;
use super::live::Live;
use super::signals::{Signal, Signals, suspend};
use super::source::Source;
use crate::actions::policy::pacer_rule;
use crate::actions::policy::pacer_step::resuming;
use crate::cli::exit::Exit;
use crate::cli::output::Output;
use crate::kube::fetch;
use crate::model::{ObjectRef, Text};
use crate::runner::{RequestError, WriteRequest};
use crate::session::Session;

/// Each can lose a race with another write.
const ATTEMPTS: usize = 5;
/// `timeout` and a closing terminal each signal twice. Only a later signal gives up on a resume.
const REPEATED_SIGNALS: Duration = Duration::from_secs(2);

pub struct Resumer<'a> {
    pub connection: &'a Connection,
    pub session: &'a mut Session,
    pub source: &'a mut Source,
    pub signals: &'a mut Signals,
    pub output: Output,
}

impl Resumer<'_> {
    /// Ends the pacer, and says how each rollout goes on.
    pub async fn before_exit(mut self) {
        let paced = Vec::from_iter(self.session.runner.pacer.workloads());
        let paused = self.session.runner.pacer.end();
        if self.resume(&paused).await {
            let subjects = paced
                .iter()
                .flat_map(|uid| self.session.world().subject(*uid));
            for line in subjects.filter_map(pacer_rule::without_the_pacer) {
                self.output.warn(&line);
            }
        }
    }

    /// Returns when the shell continues the process. The pacer then carries on.
    pub async fn suspend(self) {
        self.before_standing_still().await;
        suspend();
    }

    pub async fn before_standing_still(mut self) {
        let paused = self.session.runner.pacer.may_be_paused();
        self.resume(&paused).await;
    }

    /// Returns whether none is left paused.
    async fn resume(&mut self, paused: &[ObjectRef]) -> bool {
        if paused.is_empty() {
            return true;
        }
        let resumed = async {
            // A pause that is on its way must land first.
            for answer in self.source.last_answers().await {
                self.session.update(answer, self.source.now());
            }
            let connection = self.connection;
            join_all(paused.iter().map(|object| resume(connection, object))).await
        };
        let interrupted = async {
            sleep(REPEATED_SIGNALS).await;
            while self.signals.next().now_or_never().flatten().is_some() {}
            self.signals.next().await
        };
        let outcomes = tokio::select! {
            outcomes = resumed => outcomes,
            Some(Signal::End(_)) = interrupted => vec![Err("interrupted".into()); paused.len()],
        };
        for (object, outcome) in paused.iter().zip(&outcomes) {
            let Err(why) = outcome else { continue };
            let reference = format!("deployment/{}", object.name);
            let kubectl = &self.session.info.kubectl;
            let command = kubectl.own_command(Some(&object.namespace), &["resume", &reference]);
            self.output.warn(&format!(
                "warning: {reference} may be left paused ({why}). To resume it: {command}"
            ));
        }
        outcomes.iter().all(Result::is_ok)
    }
}

async fn resume(connection: &Connection, object: &ObjectRef) -> Result<(), Text> {
    let Some(writer) = &connection.writer else {
        return Ok(());
    };
    let mut last_error = Text::default();
    for _ in 0..ATTEMPTS {
        let read = fetch::deployment(&connection.api, object).await;
        let workload = read.map_err(|error| error.text())?;
        let Some(write) = workload.as_ref().and_then(resuming) else {
            return Ok(());
        };
        match writer.run(WriteRequest::Send(write, Rc::default())).await {
            Ok(_) | Err(RequestError::NotFound) => return Ok(()),
            Err(
                RequestError::Refused { why, .. }
                | RequestError::Lost(why)
                | RequestError::Unsent(why),
            ) => {
                last_error = why;
            }
        }
    }
    Err(last_error)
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
            live.source.watch(&live.session.scope);
            None
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::command_line::Cli;
    use crate::commands::pace;
    use crate::kube::watch::follow::Following;
    use crate::kube::watch::resources::Watcher;
    use crate::run::panic;
    use clap::Parser;

    #[tokio::test]
    async fn a_pause_is_resumed_after_a_panic() {
        let run = async {
            let cli = Cli::parse_from(["rollout-top", "demo"]);
            let connection = Connection::to_the_demo(&cli.options).unwrap();
            let loading = Live::load(&connection, Watcher::Pace, Following::Watched);
            let mut live = loading.await.unwrap();
            let paced = pace::start_on_the_rest(&mut live.session)[0];
            let object = live.session.model.workload(paced).unwrap().object();
            let pace_and_panic = async {
                while live
                    .session
                    .model
                    .workload(paced)
                    .unwrap()
                    .pacer_pause
                    .is_none()
                {
                    live.advance().await;
                }
                panic!("while it is paused");
            };
            assert_eq!(panic::catch::<_>(pace_and_panic).await, None::<()>);

            let mut signals = futures::stream::pending().boxed_local();
            let resumer = resumer(&connection, &mut live, &mut signals, Output::default());
            resumer.before_exit().await;
            let after = fetch::deployment(&connection.api, &object)
                .await
                .unwrap()
                .unwrap();
            assert!(!after.is_paused_by_anyone() && !after.has_pacer_labels);
        };
        let run = tokio::time::timeout(Duration::from_secs(120), run);
        tokio::task::LocalSet::new().run_until(run).await.unwrap();
    }
}
