//! Carries out plans, one request at a time. It does no I/O: it hands out requests and is given
//! answers.

mod consent;
mod delivery;
mod operation;
mod pacer;
mod record;
#[cfg(test)]
mod tests;

pub use consent::{Approved, Question};
pub use delivery::{Answer, Observed, RequestError, WriteRequest};
pub use operation::Operation;
pub use pacer::{News, Paced};
pub use record::{Activity, StepState};

use crate::actions::revert::Revert;
use crate::model::{Time, Uid};
use crate::plan::PacerOrder;
use crate::plan::change::Intent;
use crate::plan::refusal::Drift;
use crate::plan::step::Ending;
use crate::plan::subject::World;
use crate::plan::write::Write;
use pacer::Pacer;

#[derive(Debug, Default)]
pub struct Runner {
    entries: Vec<Entry>,
    pub pacer: Pacer,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OperationId {
    Entry(usize),
    /// The pacer's step for this workload.
    Pacer(Uid),
}

#[derive(Debug)]
pub struct Entry {
    pub operation: Operation,
    /// How someone else later undid it, once that has been noticed.
    pub overwritten: Option<Drift>,
    /// When it last had news: its end, or being overwritten.
    pub news_at: Option<Time>,
    /// It is of one batch with the entry before, and waits for that to end.
    follows: bool,
    reverts: Vec<OperationId>,
}

impl Runner {
    /// The plans run one after another, and beside any others under way. Each takes back those of
    /// `reverts` that were to its workload.
    pub fn start(&mut self, approved: Approved, reverts: &[OperationId], now: Time) {
        for (index, proposal) in approved.0.into_iter().enumerate() {
            let follows = index > 0;
            let is_to_its_workload = |id: &OperationId| match id {
                OperationId::Entry(index) => {
                    self.entries[*index].operation.plan.workload == proposal.plan.workload
                }
                OperationId::Pacer(_) => false,
            };
            let reverts = reverts.iter().copied().filter(is_to_its_workload).collect();
            let operation = Operation::new(proposal, follows, now);
            self.entries.push(Entry {
                operation,
                overwritten: None,
                news_at: None,
                follows,
                reverts,
            });
        }
    }

    /// Takes every operation as far as it can go.
    pub fn advance(&mut self, world: World) -> Vec<(OperationId, WriteRequest)> {
        let mut requests = Vec::new();
        let mut batch_ending = None;
        let mut is_blocked = false;
        for (index, entry) in self.entries.iter_mut().enumerate() {
            if !entry.follows {
                (batch_ending, is_blocked) = (None, false);
            }
            let operation = &mut entry.operation;
            if is_blocked {
                continue;
            }
            if let (Some(ending), None) = (batch_ending, operation.ending()) {
                operation.abandon(ending, format!("not started: {}", operation.plan.summary));
            }
            requests.extend(
                operation
                    .advance(world)
                    .map(|request| (OperationId::Entry(index), request)),
            );
            let Some(ending) = operation.ending() else {
                is_blocked = true;
                continue;
            };
            if entry.news_at.is_none() && ending == Ending::Done {
                match operation.plan.pacer {
                    Some(PacerOrder::Start { helm_finished }) => {
                        self.pacer.start(operation.plan.workload, helm_finished)
                    }
                    Some(PacerOrder::Stop) => self.pacer.stop(operation.plan.workload),
                    None => {}
                }
            }
            entry.news_at.get_or_insert(world.now);
            if operation.was_cut_off() || (operation.plan.is_prerequisite && ending != Ending::Done)
            {
                batch_ending = Some(ending.clamp(Ending::Stopped, Ending::Failed));
            }
        }
        self.notice_drift(world);
        let steps = self.pacer.advance(world).into_iter();
        requests.extend(steps.map(|(workload, request)| (OperationId::Pacer(workload), request)));
        requests
    }

    pub fn answer(&mut self, id: OperationId, answer: Answer, now: Time) {
        match id {
            OperationId::Pacer(workload) => self.pacer.answer(workload, answer, now),
            OperationId::Entry(index) => {
                if let Some(entry) = self.entries.get_mut(index) {
                    entry.operation.answer(answer, now);
                }
            }
        }
    }

    /// Nothing more is sent, except to clean up.
    pub fn stop_writing(&mut self) {
        let writing = self
            .running_mut()
            .filter(|operation| operation.is_writing());
        writing.for_each(Operation::stop);
    }

    /// Ends everything at once, with no clean-up.
    pub fn give_up(&mut self) {
        self.running_mut().for_each(Operation::give_up);
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn operations(&self) -> impl DoubleEndedIterator<Item = &Operation> + Clone {
        self.entries.iter().map(|entry| &entry.operation)
    }

    pub fn running(&self) -> impl Iterator<Item = &Operation> {
        self.operations()
            .filter(|operation| operation.ending().is_none())
    }

    pub fn running_mut(&mut self) -> impl Iterator<Item = &mut Operation> {
        let operations = self.entries.iter_mut().map(|entry| &mut entry.operation);
        operations.filter(|operation| operation.ending().is_none())
    }

    pub fn is_writing(&self) -> bool {
        self.running().any(Operation::is_writing)
    }

    /// Those that were confirmed together, oldest first.
    pub fn batches(&self) -> impl DoubleEndedIterator<Item = &[Entry]> {
        self.entries.chunk_by(|_, next| next.follows)
    }

    /// What takes back the latest batch that still stands, reverts aside.
    pub fn last_inverses(&self) -> Result<Vec<(OperationId, Intent)>, &'static str> {
        let mut inverses = Vec::new();
        for (index, entry) in self.entries.iter().enumerate().rev() {
            let (id, operation) = (OperationId::Entry(index), &entry.operation);
            if operation.is_writing() {
                return Err(
                    "Your last change is still under way. Wait for it, or press K to stop it.",
                );
            }
            match inverse_of(operation) {
                _ if !entry.reverts.is_empty() || self.is_reverted(id) => {}
                Some(Intent { workload, change }) => {
                    inverses.push((id, Intent::new(workload, Revert(change))))
                }
                // Passing over it would take back a change that was not meant.
                None if operation.record.trouble == Some(Ending::Unknown) => {
                    return Err(
                        "The outcome of your last change is unknown, so there is nothing exact \
                         to put back.",
                    );
                }
                None => {}
            }
            if !entry.follows && !inverses.is_empty() {
                return Ok(inverses);
            }
        }
        Err("You have no change to revert.")
    }

    fn is_reverted(&self, id: OperationId) -> bool {
        let mut reverts = self
            .entries
            .iter()
            .filter(|entry| entry.reverts.contains(&id));
        reverts.any(|entry| !entry.operation.record.stored.is_empty())
    }

    fn notice_drift(&mut self, world: World) {
        if self.entries.is_empty() || !world.is_live() {
            return;
        }
        for index in 0..self.entries.len() {
            let Some((entry, later)) = self.entries[index..].split_first_mut() else {
                break;
            };
            let operation = &entry.operation;
            let is_watched = entry.overwritten.is_none()
                && operation.ending().is_some()
                && operation.is_confirmed();
            if is_watched
                && !later
                    .iter()
                    .any(|later| supersedes(&later.operation, operation))
                && let Some(inverse) = inverse_of(operation)
                && let Ok(subject) = world.subject(inverse.workload)
                && let Some(moved) = inverse.change.stale(subject)
                && let Some(drift) = Drift::of(moved, operation.started)
            {
                (entry.overwritten, entry.news_at) = (Some(drift), Some(world.now));
            }
        }
    }
}

fn inverse_of(operation: &Operation) -> Option<Intent> {
    let (intent, stored) = (&operation.intent, &operation.record.stored);
    if stored.is_empty() {
        return None;
    }
    Some(Intent {
        workload: intent.workload,
        change: intent.change.inverse(stored)?,
    })
}

/// Whether the earlier one is no longer the last word on its fields.
fn supersedes(later: &Operation, earlier: &Operation) -> bool {
    // Replicas are apart from every other field of a workload.
    let target = |write: &Write| (write.object().uid, write.replicas().is_some());
    let mut theirs = later.plan.writes.iter().chain(&later.record.tried);
    theirs.any(|write| {
        earlier
            .record
            .stored
            .iter()
            .any(|ours| target(&ours.write) == target(write))
    })
}
