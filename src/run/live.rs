//! The model kept current without a screen, for the commands.

use std::time::Duration;

use tokio::time::{Instant, timeout};

use super::{Connection, Exit, Failure};
use crate::cluster::Feed;
use crate::model::{Health, Link, Model, Resource, Rollout, Time, Workload};
use crate::words::name_list;

/// How often verdicts that depend on the clock are renewed.
const TICK: Duration = Duration::from_millis(100);
/// How long optional watches may keep a command waiting once the required ones are live.
const OPTIONAL_PATIENCE: Duration = Duration::from_secs(3);

pub struct Live<'a> {
    pub model: Model,
    connection: &'a Connection,
    feed: Feed,
}

impl<'a> Live<'a> {
    /// Returns once the model is live and has every target. A fault that outlasts `patience` ends the run.
    pub async fn load(connection: &'a Connection, optional: &[Resource], patience: Duration) -> Result<Self, Failure> {
        let mut live = Self {
            model: Model::default(),
            connection,
            feed: Feed::open(&connection.api, &connection.scope, optional),
        };
        tokio::try_join!(connection.greet(), live.become_live(patience))?;
        let scope = &connection.scope;
        let missing =
            scope.targets.iter().find(|target| !live.model.rollouts().any(|(workload, _)| target.matches(workload)));
        let Some(target) = missing else { return Ok(live) };
        Err(match target.kind.and_then(|kind| live.model.link(kind.resource())) {
            Some(Link::Forbidden(why) | Link::Down { why, .. }) => Exit::Unreadable.because(why),
            _ => {
                let unread =
                    Some(live.model.blind_spots().iter().map(ToString::to_string).collect::<Vec<_>>().join(", "))
                        .filter(|unread| !unread.is_empty());
                let unread = unread.map(|unread| format!(". Not read: {unread}")).unwrap_or_default();
                Exit::Failed.because(format!("there is no {target}{} in {}{unread}", scope.matching(), scope.place()))
            }
        })
    }

    async fn become_live(&mut self, patience: Duration) -> Result<(), Failure> {
        let (mut first_fault, mut first_live) = (None, None);
        loop {
            if let Ok(events) = timeout(TICK, self.feed.next()).await {
                events.into_iter().for_each(|event| self.model.apply(event, self.connection.api.now()));
            }
            match self.model.health() {
                Health::Loading => {}
                Health::Forbidden(why) => return Err(Exit::Unreadable.because(format!("not permitted: {why}"))),
                Health::Live => {
                    let loading = self.model.links().any(|(_, link)| *link == Link::Loading);
                    if !loading || first_live.get_or_insert_with(Instant::now).elapsed() > OPTIONAL_PATIENCE {
                        self.model.settle(self.now());
                        return Ok(());
                    }
                }
                health @ (Health::Stale { .. } | Health::Unreachable(_) | Health::Unserved(_)) => {
                    let why = health.trouble().unwrap_or_default();
                    if first_fault.get_or_insert_with(Instant::now).elapsed() > patience {
                        return Err(Exit::Unreadable.because(format!("cannot read {}: {why}", self.connection.address)));
                    }
                }
            }
        }
    }

    pub fn now(&self) -> Time {
        self.connection.api.now()
    }

    /// Takes in what has happened, waiting a moment at most. Nothing is lost if this is cancelled.
    pub async fn advance(&mut self) {
        let first = timeout(TICK, self.feed.next()).await.unwrap_or_default();
        let now = self.now();
        for event in first.into_iter().chain(std::iter::from_fn(|| self.feed.ready()).flatten()) {
            self.model.apply(event, now);
        }
        self.model.settle(now);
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

    /// The workload of a command that takes exactly one.
    pub fn only_workload(&self) -> Result<(&Workload, &Rollout), Failure> {
        let found: Vec<_> = self.model.rollouts().collect();
        match *found {
            [only] => Ok(only),
            _ => {
                let names: Vec<String> = found
                    .iter()
                    .map(|(workload, _)| format!("{} in {}", workload.reference(), workload.namespace))
                    .collect();
                let is_ambiguous = self.connection.scope.targets.len() == 1;
                Err(Exit::Usage.because(format!(
                    "name one workload{}. This matches {}",
                    if is_ambiguous { ", with its kind and namespace" } else { " at a time" },
                    name_list(&names, 5)
                )))
            }
        }
    }
}
