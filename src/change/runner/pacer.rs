//! Takes one stride after another for each Deployment that it was asked to pace. Nothing is stored,
//! so it can be killed at any moment, short of a half step.

use super::delivery::{Answer, Errand, Setback};
use super::observed_pace::ObservedPace;
use super::operation::Operation;
use super::record::{RunFact, StepState};
use crate::change::changes::mending;
use crate::change::fact::{Statement, state};
use crate::change::intent::{Intent, Proposal};
use crate::change::pace_fields::PaceFields;
use crate::change::step::{Debt, Ending};
use crate::change::stride::{PacerMode, Standstill, Stride, next_stride};
use crate::change::subject::{Subject, World};
use crate::model::{Text, Time, Uid};
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::mem::{Discriminant, discriminant};
use std::time::Duration;

/// After a conflict or a lost answer, for the watch to catch up.
const AFTER_A_MISS: Duration = Duration::from_millis(200);
const AFTER_A_REFUSAL: Duration = Duration::from_secs(30);
const BETWEEN_NUDGES: Duration = Duration::from_secs(2);
const NEWS_LIMIT: usize = 256;

#[derive(Debug, Default)]
pub struct Pacer {
    paced: BTreeMap<Uid, Paced>,
    news: VecDeque<News>,
}

#[derive(Debug)]
pub struct News {
    pub workload: Uid,
    pub state: StepState,
    pub line: Statement,
}

#[derive(Debug, Default)]
pub struct Paced {
    /// `None` once it has been told to stop.
    pub mode: Option<PacerMode>,
    pub standstill: Option<Standstill>,
    /// Why the server will not have it, such as a missing right.
    pub refusal: Option<Text>,
    under_way: Option<(Stride, Operation)>,
    /// When each kind of stride may next be tried.
    rests: HashMap<Discriminant<Stride>, Time>,
    /// While a half step of ours may stand: the plan that took it, and what takes it back.
    owed: Option<(Proposal, Debt)>,
    progress: Option<ObservedPace>,
}

#[derive(Debug)]
pub struct Hindered(pub Stride, pub Text);

impl Pacer {
    pub fn start(&mut self, workload: Uid, mode: PacerMode) {
        let paced = self.paced.entry(workload).or_default();
        (paced.mode, paced.refusal) = (Some(mode), None);
    }

    pub fn stop(&mut self, workload: Uid) {
        self.paced
            .entry(workload)
            .and_modify(|paced| paced.mode = None);
    }

    /// A half step is still taken back.
    pub fn stop_all(&mut self) {
        self.paced.values_mut().for_each(|paced| paced.mode = None);
    }

    /// Ends everything at once, and says what that leaves.
    pub(super) fn give_up(&mut self) {
        for (workload, paced) in std::mem::take(&mut self.paced) {
            if let Some((_, debt)) = paced.owed {
                let line = state(RunFact::LeftBehind(debt));
                self.news.push_back(News {
                    workload,
                    state: StepState::Failed,
                    line,
                });
            }
        }
    }

    pub fn of(&self, workload: Uid) -> Option<&Paced> {
        self.paced
            .get(&workload)
            .filter(|paced| paced.mode.is_some())
    }

    pub fn workloads(&self) -> impl Iterator<Item = Uid> {
        self.paced.keys().copied()
    }

    /// Whether one that was told to stop has yet to.
    pub fn is_stopping(&self) -> bool {
        self.paced.values().any(|paced| paced.mode.is_none())
    }

    pub fn take_news(&mut self) -> VecDeque<News> {
        std::mem::take(&mut self.news)
    }

    pub(super) fn advance(&mut self, world: World) -> Vec<(Uid, Errand)> {
        let mut errands = Vec::new();
        self.paced.retain(|workload, paced| {
            let mut tell = |state, line| {
                self.news.push_back(News {
                    workload: *workload,
                    state,
                    line,
                })
            };
            errands.extend(
                paced
                    .advance(*workload, world, &mut tell)
                    .map(|errand| (*workload, errand)),
            );
            let is_wanted = paced.mode.is_some() && world.model.workload(*workload).is_some();
            is_wanted || paced.under_way.is_some()
        });
        self.news
            .drain(..self.news.len().saturating_sub(NEWS_LIMIT));
        errands
    }

    pub(super) fn answer(&mut self, workload: Uid, answer: Answer, now: Time) {
        let Some(paced) = self.paced.get_mut(&workload) else {
            return;
        };
        let Some((stride, operation)) = &mut paced.under_way else {
            return;
        };
        if let Err(Setback::Refused {
            code: 400..409,
            why,
        }) = &answer
        {
            let is_news = paced.refusal.as_ref() != Some(why);
            if let Stride::Retire { .. } | Stride::CloseSurge = stride {
                paced.refusal = Some(why.clone());
            }
            let line = state(Hindered(*stride, why.clone()));
            self.news.extend(is_news.then_some(News {
                workload,
                state: StepState::Failed,
                line,
            }));
            paced
                .rests
                .insert(discriminant(stride), now + AFTER_A_REFUSAL);
        }
        operation.answer(answer, now);
    }
}

impl Paced {
    /// At the pace so far. It takes one step to have a pace.
    pub fn estimated_finish(&self) -> Option<Time> {
        self.progress?.estimated_finish()
    }

    fn advance(
        &mut self,
        workload: Uid,
        world: World,
        tell: &mut impl FnMut(StepState, Statement),
    ) -> Option<Errand> {
        loop {
            if let Some((stride, operation)) = &mut self.under_way {
                if self.mode.is_none() && *stride != Stride::OpenSurge {
                    operation.stop();
                }
                let errand = operation.advance(world);
                if operation.ending().is_none() {
                    return errand;
                }
                self.conclude(world.now, tell);
            }
            self.under_way = Some(self.begin(world.subject(workload).ok()?)?);
        }
    }

    fn conclude(&mut self, now: Time, tell: &mut impl FnMut(StepState, Statement)) {
        let Some((stride, operation)) = self.under_way.take() else {
            return;
        };
        let record = &operation.record;
        let was_stored = !record.stored.is_empty();
        if was_stored {
            if let Stride::Retire { .. } = stride {
                self.refusal = None;
            }
            tell(StepState::Done, operation.plan.summary.clone());
        } else {
            self.rest(stride, now + AFTER_A_MISS);
        }
        match stride {
            Stride::Nudge => self.rest(stride, now + BETWEEN_NUDGES),
            Stride::CloseSurge if !was_stored && operation.ending() != Some(Ending::Unknown) => {
                self.owed = None
            }
            Stride::OpenSurge if was_stored => self.owed = None,
            Stride::OpenSurge if operation.plan.writes.is_empty() => {
                self.owed = None;
                for (state, line) in &record.log {
                    tell(*state, line.clone());
                }
            }
            Stride::Retire { .. } | Stride::CloseSurge | Stride::OpenSurge => {}
        }
    }

    fn begin(&mut self, subject: Subject) -> Option<(Stride, Operation)> {
        let now = subject.now;
        self.progress = ObservedPace::updated(self.progress, subject.rollout, now);
        let decided = self.mode.map(|mode| next_stride(subject, mode));
        self.standstill = decided.and_then(Result::err);
        // What cannot be watched, or is no longer wanted, is not left half done.
        if let None | Some(Err(Standstill::NotLive | Standstill::HalfStep)) = decided {
            let (proposal, debt) = self.owed.clone()?;
            return Some((
                Stride::OpenSurge,
                Operation::cleaning_up(proposal, debt, now),
            ));
        }
        let is_half = PaceFields::of(subject.workload).is_at_a_half_step();
        // A half step is of no use to a pacer that may not retire pods.
        let stride = if is_half && self.refusal.is_some() {
            Some(Stride::OpenSurge)
        } else {
            decided?.ok()
        };
        let is_due = stride.is_some_and(|stride| self.is_due(stride, now));
        let proposed = |stride: Stride| {
            Intent::new(subject.workload.uid, stride)
                .propose(subject.world())
                .ok()
        };
        if self.owed.is_none() && (is_half || (is_due && stride == Some(Stride::CloseSurge))) {
            self.owed = proposed(Stride::OpenSurge).map(|proposal| (proposal, mending(subject)));
        }
        let (Some(stride), true) = (stride, is_due) else {
            return None;
        };
        Some((stride, Operation::new(proposed(stride)?, false, now)))
    }

    fn rest(&mut self, stride: Stride, until: Time) {
        let rest = self.rests.entry(discriminant(&stride)).or_default();
        *rest = until.max(*rest);
    }

    /// A half step only serves a retirement.
    fn is_due(&self, stride: Stride, now: Time) -> bool {
        let until = self
            .rests
            .get(&discriminant(&stride))
            .copied()
            .unwrap_or_default();
        // The clock can be corrected backwards.
        let has_rested = until <= now || until.since(now) > AFTER_A_REFUSAL;
        has_rested && (stride != Stride::CloseSurge || self.refusal.is_none())
    }
}
