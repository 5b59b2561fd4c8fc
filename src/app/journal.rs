//! The operator's own changes in this run: those under way, and those to revert or print at the end.

use std::time::Duration;

use super::Effect;
use crate::change::{Ending, Operation, Outcome, Plan};
use crate::model::{Health, Model, Time, Uid};

#[derive(Debug, Default)]
pub struct Journal(Vec<Entry>);

#[derive(Debug)]
struct Entry {
    operation: Operation,
    /// The entry that this one takes back.
    reverts: Option<usize>,
    /// When it last had news: its end, or being overwritten.
    news_at: Option<Time>,
}

impl Journal {
    pub fn operations(&self) -> impl DoubleEndedIterator<Item = &Operation> {
        self.0.iter().map(|entry| &entry.operation)
    }

    pub fn running(&self) -> impl Iterator<Item = &Operation> {
        self.operations().filter(|operation| operation.ending().is_none())
    }

    /// The operation to show: the one with the latest news, for longer if that is bad, or else one under way.
    pub fn in_view(&self, now: Time) -> Option<&Operation> {
        let fresh = self.0.iter().filter(|Entry { operation, news_at, .. }| {
            let went_well = operation.ending() == Some(Ending::Done) && operation.overwritten.is_none();
            news_at.is_none_or(|at| now.since(at) < Duration::from_secs(if went_well { 6 } else { 30 }))
        });
        fresh.max_by_key(|entry| entry.news_at.unwrap_or(entry.operation.started)).map(|entry| &entry.operation)
    }

    /// The latest one under way, on this workload if there is one.
    pub(super) fn running_mut(&mut self, workload: Option<Uid>) -> Option<&mut Operation> {
        let running =
            self.0.iter_mut().map(|entry| &mut entry.operation).filter(|operation| operation.ending().is_none());
        running.max_by_key(|operation| Some(operation.plan.workload) == workload)
    }

    /// The latest change that wrote something, and that is not a revert or already reverted.
    pub(super) fn last_revertible(&self) -> Option<(usize, &Operation)> {
        let written = || self.0.iter().enumerate().filter(|(_, entry)| !entry.operation.stored.is_empty());
        let is_reverted = |index| written().any(|(_, entry)| entry.reverts == Some(index));
        let (index, entry) = written().rfind(|(index, entry)| entry.reverts.is_none() && !is_reverted(*index))?;
        Some((index, &entry.operation))
    }

    pub(super) fn start(&mut self, plan: Plan, reverts: Option<usize>, now: Time) {
        self.0.push(Entry { operation: Operation::start(plan, now), reverts, news_at: None });
    }

    pub(super) fn answer(&mut self, index: usize, outcome: Outcome, model: &Model, now: Time) {
        if let Some(entry) = self.0.get_mut(index) {
            entry.operation.answer(outcome, model, now);
        }
    }

    pub(super) fn advance(&mut self, model: &mut Model, now: Time) -> Vec<Effect> {
        let mut effects = Vec::new();
        for index in 0..self.0.len() {
            let Some((Entry { operation, news_at, .. }, later)) = self.0[index..].split_first_mut() else { break };
            if news_at.is_none() {
                effects.extend(operation.advance(model, now).map(|write| Effect::Send(index, write)));
                *news_at = operation.ending().map(|_| now);
            } else if operation.can_drift()
                && model.health() == Health::Live
                && !later.iter().any(|later| operation.is_superseded_by(&later.operation))
                && let Some(drift) = operation.drift(model)
            {
                (operation.overwritten, *news_at) = (Some(drift), Some(now));
            }
        }
        effects
    }
}
