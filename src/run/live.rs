//! A session kept current without a screen.

use futures::StreamExt;
use futures::future::poll_immediate;
use std::time::Duration;
use tokio::time::{Instant, timeout};

use super::connection::Connection;
use super::signals::{Signal, Signals};
use super::source::Source;
use crate::cli::exit::{Exit, Failure};
use crate::cli::output::Output;
use crate::kube::watch::follow::Following;
use crate::kube::watch::resources::Watcher;
use crate::model::{BlindSpot, Health, Lifetime, Link, Resource, Revision, Target};
use crate::runner::{Operation, Runner};
use crate::session::Session;
use crate::session::reader::Attention;

/// How often verdicts and steps that depend on the clock are renewed.
pub const TICK: Duration = Duration::from_millis(100);
/// How long optional watches may keep a command waiting once the required ones
/// are live.
pub const OPTIONAL_TIMEOUT: Duration = Duration::from_secs(3);
/// How long a kind of workload is asked for again, after the server has failed to list it.
const KIND_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Live {
    pub session: Session,
    pub source: Source,
    /// Whether it reads the objects that are not watched.
    pub is_reading: bool,
}

impl Live {
    /// Returns once the model is live and has every target.
    pub async fn load(
        connection: &Connection,
        watcher: Watcher,
        following: Following,
    ) -> Result<Self, Failure> {
        let limit = connection.api.timeout();
        let live = Self::load_what_exists(connection, watcher, following, limit).await?;
        match live.missing_targets().first() {
            Some(target) => Err(live.explain_missing(target)),
            None => Ok(live),
        }
    }

    /// A fault that outlasts `limit` ends the run.
    pub async fn load_what_exists(
        connection: &Connection,
        watcher: Watcher,
        following: Following,
        limit: Duration,
    ) -> Result<Self, Failure> {
        let mut live = Self {
            session: connection.session(),
            source: Source::open(connection, watcher, following),
            is_reading: false,
        };
        (live.session.info.server_version, ()) = tokio::try_join!(
            connection.greet(),
            live.become_live(&connection.address, limit)
        )?;
        Ok(live)
    }

    async fn become_live(&mut self, address: &str, limit: Duration) -> Result<(), Failure> {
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
                    let is_loading = model.is_loading() && waited < OPTIONAL_TIMEOUT;
                    let is_retrying = self.lacks_a_kind() && waited < limit.min(KIND_TIMEOUT);
                    if !is_loading && !is_retrying {
                        self.settle();
                        return Ok(());
                    }
                }
                health @ (Health::Stale { .. } | Health::Unreachable(_) | Health::Unserved(_)) => {
                    if first_fault.get_or_insert_with(Instant::now).elapsed() > limit {
                        let why = health.trouble().unwrap_or_default();
                        return Err(
                            Exit::Unreadable.because(format!("cannot read {address}: {why}"))
                        );
                    }
                }
            }
        }
    }

    /// Whether a list has failed that may hold a wanted workload.
    fn lacks_a_kind(&self) -> bool {
        let Session { model, scope, .. } = &self.session;
        let has_failed = |spot: &BlindSpot| matches!(spot, BlindSpot::Unreadable(_));
        BlindSpot::all(model).iter().any(has_failed)
            && !(scope.names_each() && self.missing_targets().is_empty())
    }

    pub fn missing_targets(&self) -> Vec<&Target> {
        let Session { model, scope, .. } = &self.session;
        let is_missing = |target: &&Target| match target.name {
            // One of several kinds may well have no workloads.
            None => model.workloads().next().is_none(),
            Some(_) if target.lifetime == Lifetime::HelmHook => false,
            Some(_) => {
                let revision = self.revision_named(target);
                !model.workloads().any(|workload| target.matches(workload))
                    && revision.is_none_or(|it| model.workload(it.owner).is_none())
            }
        };
        scope.targets.iter().filter(is_missing).collect()
    }

    fn revision_named(&self, target: &Target) -> Option<&Revision> {
        let (resource, name) = (target.kind?.resource(), target.name.as_ref()?);
        let mut revisions = self.session.model.revisions();
        revisions.find(|it| it.resource == resource && it.name == *name)
    }

    pub fn explain_missing(&self, target: &Target) -> Failure {
        let Session { model, scope, .. } = &self.session;
        let link = target.kind.and_then(|kind| model.link(kind.resource()));
        if let Some(Link::Forbidden(why) | Link::Down { why, .. }) = link {
            return Exit::Unreadable.because(why);
        } else if self
            .revision_named(target)
            .is_some_and(|it| it.owner != it.uid)
        {
            return Exit::Failed.because(format!(
                "the {target} is one revision of a workload: name that workload instead"
            ));
        }
        let mut message = format!(
            "there is no {target}{} in {}",
            scope.matching(),
            target
                .namespace
                .as_ref()
                .map_or(scope.place(), |its| format!("namespace {its}"))
        );
        let unread: Vec<String> = BlindSpot::all(model)
            .iter()
            .map(ToString::to_string)
            .collect();
        if !unread.is_empty() {
            message += &format!(". Not read: {}", unread.join(", "));
        }
        Exit::Failed.because(message)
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
        let requests = self.session.settle(self.source.now());
        self.source.dispatch(requests);
        if self.is_reading {
            self.source.read(self.session.reads_due());
        }
        let recording = self.source.recording();
        if let Some(Err(why)) = &recording
            && self.session.info.recording != recording
        {
            Output::default().warn(&format!("warning: {why}"));
        }
        self.session.info.recording = recording;
    }

    /// Returns once what there is a reason to read has been read, and keeps that fresh from then on.
    pub async fn attend_to(&mut self, attention: Attention) {
        self.session.reader.attend_to(attention);
        self.is_reading = true;
        self.settle();
        let began = Instant::now();
        while self.session.is_reading() && began.elapsed() < OPTIONAL_TIMEOUT {
            self.advance().await;
        }
    }

    /// Returns once the nodes are listed or refused, or `limit` has passed.
    pub async fn watch_nodes(&mut self, limit: Duration) {
        self.source.watch_nodes();
        let began = Instant::now();
        while matches!(
            self.session.model.link(Resource::Nodes),
            None | Some(Link::Loading)
        ) && began.elapsed() < limit
        {
            self.advance().await;
        }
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
