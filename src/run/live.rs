//! A session kept current without a screen.

use super::connection::Connection;
use super::output::Output;
use super::signals::{Signal, Signals};
use super::source::Source;
use crate::change::{Operation, Runner};
use crate::cli::{Exit, Failure};
use crate::cluster::Following;
use crate::model::{Health, Link, Resource, Target};
use crate::session::Session;
use futures::StreamExt;
use futures::future::poll_immediate;
use std::time::Duration;
use tokio::time::{Instant, timeout};

/// How often verdicts and steps that depend on the clock are renewed.
pub const TICK: Duration = Duration::from_millis(100);
/// How long optional watches may keep a command waiting once the required ones
/// are live.
const OPTIONAL_PATIENCE: Duration = Duration::from_secs(3);

pub struct Live {
    pub session: Session,
    pub source: Source,
}

impl Live {
    /// Returns once the model is live and has every target. A fault that
    /// outlasts `patience` ends the run.
    pub async fn load(
        connection: &Connection,
        optional: &[Resource],
        following: Following,
        patience: Duration,
    ) -> Result<Self, Failure> {
        let mut live = Self {
            session: connection.session(),
            source: Source::open(connection, optional, following),
        };
        tokio::try_join!(
            connection.greet(),
            live.become_live(&connection.address, patience)
        )?;
        live.check_targets()?;
        Ok(live)
    }

    async fn become_live(&mut self, address: &str, patience: Duration) -> Result<(), Failure> {
        let (mut first_fault, mut first_live) = (None, None);
        loop {
            if let Ok(Some(update)) = timeout(TICK, self.source.next()).await {
                self.session.update(update, self.source.now());
            }
            let model = &self.session.model;
            match model.health() {
                Health::Loading => {}
                Health::Forbidden(why) => {
                    return Err(Exit::Unreadable.because(format!("not permitted: {why}")));
                }
                Health::Live => {
                    let waited = first_live.get_or_insert_with(Instant::now).elapsed();
                    if !model.is_loading() || waited > OPTIONAL_PATIENCE {
                        self.settle();
                        return Ok(());
                    }
                }
                health @ (Health::Stale { .. } | Health::Unreachable(_) | Health::Unserved(_)) => {
                    if first_fault.get_or_insert_with(Instant::now).elapsed() > patience {
                        let why = health.trouble().unwrap_or_default();
                        return Err(
                            Exit::Unreadable.because(format!("cannot read {address}: {why}"))
                        );
                    }
                }
            }
        }
    }

    fn check_targets(&self) -> Result<(), Failure> {
        let Session { model, scope, .. } = &self.session;
        let is_missing =
            |target: &&Target| !model.workloads().any(|workload| target.matches(workload));
        // One of several kinds may well have no workloads.
        let is_needed = |target: &&Target| match target.name {
            Some(_) => !target.may_be_absent,
            None => model.workloads().next().is_none(),
        };
        let Some(target) = scope.targets.iter().filter(is_needed).find(is_missing) else {
            return Ok(());
        };
        let link = target.kind.and_then(|kind| model.link(kind.resource()));
        if let Some(Link::Forbidden(why) | Link::Down { why, .. }) = link {
            return Err(Exit::Unreadable.because(why));
        }
        let mut message = format!(
            "there is no {target}{} in {}",
            scope.matching(),
            target
                .namespace
                .as_ref()
                .map_or(scope.place(), |its| format!("namespace {its}"))
        );
        let unread: Vec<String> = model
            .blind_spots()
            .iter()
            .map(ToString::to_string)
            .collect();
        if !unread.is_empty() {
            message += &format!(". Not read: {}", unread.join(", "));
        }
        Err(Exit::Failed.because(message))
    }

    /// Takes in what has happened, waiting a moment at most. Nothing is lost if
    /// this is cancelled.
    pub async fn advance(&mut self) {
        let mut next = timeout(TICK, self.source.next()).await.ok().flatten();
        while let Some(update) = next {
            self.session.update(update, self.source.now());
            next = poll_immediate(self.source.next()).await.flatten();
        }
        self.settle();
    }

    fn settle(&mut self) {
        let errands = self.session.settle(self.source.now());
        self.source.dispatch(errands);
        let recording = self.source.recording();
        if let Some(Err(why)) = &recording
            && self.session.setting.recording != recording
        {
            Output::default().warn(&format!("warning: {why}"));
        }
        self.session.setting.recording = recording;
    }

    /// Keeps the model current until `work` is done.
    pub async fn during<Work: Future>(&mut self, work: Work) -> Work::Output {
        let mut work = std::pin::pin!(work);
        loop {
            tokio::select! {
                done = &mut work => return done,
                () = self.advance() => {}
            }
        }
    }

    /// Runs the operations that `is_awaited` picks to their end, and returns the
    /// signal that came, if one did. The first signal stops them, which lets
    /// them clean up. The next gives up on that too.
    pub async fn finish(
        &mut self,
        signals: &mut Signals,
        mut interrupted: Option<i32>,
        is_awaited: fn(&Operation) -> bool,
        mut tell: impl FnMut(&Runner),
    ) -> Option<i32> {
        while self.session.runner.running().any(is_awaited) {
            tokio::select! {
                biased;
                Some(signal) = signals.next() => match signal {
                    Signal::End(_) if interrupted.is_some() => self.session.runner.give_up(),
                    Signal::End(number) => {
                        interrupted = Some(number);
                        self.session.runner.running_mut().for_each(Operation::stop);
                    }
                    #[cfg(unix)]
                    Signal::Suspend => super::signals::suspend(),
                },
                () = self.advance() => {}
            }
            tell(&self.session.runner);
        }
        interrupted
    }
}
