//! Sends one step after another for each Deployment that it was asked to pace. All that it decides
//! by is in the cluster, so the next pacer can carry on from any moment.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::rc::Rc;
use std::time::Duration;

use super::delivery::{Answer, RequestError, WriteRequest};
use super::record::StepState;
use crate::actions::policy::pacer_rule::{WaitReason, choose};
use crate::actions::policy::pacer_step::PacerStep;
use crate::model::{ObjectRef, Text, Time, TimeLeft, Uid};
use crate::plan::subject::{Subject, World};

/// After a conflict or a lost answer, for the watch to catch up.
const AFTER_A_MISS: Duration = Duration::from_millis(100);
const AFTER_A_REFUSAL: Duration = Duration::from_secs(5);
const BETWEEN_NUDGES: Duration = Duration::from_secs(2);
/// So many misses in a row are a refusal. A failed test and admission both answer 422.
const MISS_LIMIT: u32 = 20;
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
    pub line: String,
}

#[derive(Debug, Default)]
pub struct Paced {
    pub helm_finished: Option<Time>,
    pub waits_for: Option<WaitReason>,
    /// Why the server will not have it paused or resumed, such as a missing right.
    pub refusal: Option<Text>,
    /// It only has its pause left to end.
    is_stopping: bool,
    sent: Option<Sent>,
    /// The object and version of a stored write that the watch has yet to show.
    unseen: Option<(Uid, u64)>,
    /// The Deployment as of the last generation at which it was paused, or was about to be.
    may_be_paused: Option<ObjectRef>,
    failures: HashMap<PacerStep, Failures>,
    not_before: HashMap<PacerStep, Time>,
}

#[derive(Debug)]
struct Sent {
    step: PacerStep,
    object: Uid,
    line: String,
}

#[derive(Debug, Default)]
struct Failures {
    count: u32,
    was_told: bool,
}

impl Pacer {
    pub fn start(&mut self, workload: Uid, helm_finished: Option<Time>) {
        let paced = self.paced.entry(workload).or_default();
        (paced.is_stopping, paced.helm_finished) = (false, helm_finished);
    }

    pub fn stop(&mut self, workload: Uid) {
        if let Some(paced) = self.paced.get_mut(&workload) {
            paced.is_stopping = true;
        }
    }

    /// Nothing more is sent. Returns what the caller must resume, if it turns out to be paused.
    pub fn end(&mut self) -> Vec<ObjectRef> {
        let paused = self.may_be_paused();
        self.paced.clear();
        paused
    }

    pub fn may_be_paused(&self) -> Vec<ObjectRef> {
        let each = self.paced.values();
        each.filter_map(|paced| paced.may_be_paused.clone())
            .collect()
    }

    pub fn of(&self, workload: Uid) -> Option<&Paced> {
        self.paced.get(&workload).filter(|paced| !paced.is_stopping)
    }

    pub fn workloads(&self) -> impl Iterator<Item = Uid> {
        self.paced.keys().copied()
    }

    pub fn take_news(&mut self) -> VecDeque<News> {
        std::mem::take(&mut self.news)
    }

    pub(super) fn advance(&mut self, world: World) -> Vec<(Uid, WriteRequest)> {
        let mut requests = Vec::new();
        self.paced.retain(|workload, paced| {
            let Ok(subject) = world.subject(*workload) else {
                return !world.is_live();
            };
            requests.extend(paced.advance(subject).map(|request| (*workload, request)));
            !paced.is_stopping || paced.sent.is_some() || paced.may_be_paused.is_some()
        });
        requests
    }

    pub(super) fn answer(&mut self, workload: Uid, answer: Answer, now: Time) {
        let paced = self.paced.get_mut(&workload);
        if let Some((state, line)) = paced.and_then(|paced| paced.answer(answer, now)) {
            self.news.push_back(News {
                workload,
                state,
                line,
            });
        }
        if self.news.len() > NEWS_LIMIT {
            self.news.pop_front();
        }
    }
}

impl Paced {
    /// Whether it would pause the rollout when that is needed.
    pub fn is_at_work(&self) -> bool {
        self.refusal.is_none() && !self.waits_for.is_some_and(WaitReason::leaves_it_unpaced)
    }

    fn advance(&mut self, subject: Subject) -> Option<WriteRequest> {
        let Subject {
            workload, model, ..
        } = subject;
        self.unseen
            .take_if(|(uid, version)| model.version_of(*uid).is_none_or(|seen| seen >= *version));
        if !subject.world().is_live() {
            self.waits_for = Some(WaitReason::NotLive);
            return None;
        } else if self.sent.is_some() || self.unseen.is_some() {
            return None;
        }
        let steps = if self.is_stopping {
            Vec::from_iter(self.may_be_paused.as_ref().map(|_| PacerStep::Resume))
        } else {
            let choice = choose(subject, self.helm_finished);
            self.waits_for = Some(choice.waits_for);
            choice.steps
        };
        let mut due = steps
            .into_iter()
            .filter(|step| self.is_due(*step, subject.now));
        let next = due.find_map(|step| Some((step, step.write(subject)?)));

        let looks_after_a_pause = workload.pacer_pause.is_some() && !self.is_stopping;
        let is_about_to_pause = matches!(next, Some((PacerStep::Pause, _)));
        if is_about_to_pause || (looks_after_a_pause && self.waits_for != Some(WaitReason::Helm3)) {
            self.may_be_paused = Some(ObjectRef {
                as_of: Some(workload.generation),
                ..workload.object()
            });
        } else if workload.pacer_pause.is_none() {
            // A pause whose answer was lost can still land on its own generation.
            let is_stopping = self.is_stopping;
            self.may_be_paused
                .take_if(|object| is_stopping || object.as_of < Some(workload.generation));
        }
        let (step, write) = next?;
        self.sent = Some(Sent {
            step,
            object: write.object().uid,
            line: step.describe(&write, subject),
        });
        Some(WriteRequest::Send(write, Rc::default()))
    }

    fn is_due(&self, step: PacerStep, now: Time) -> bool {
        // The clock can be corrected backwards.
        let until = self.not_before.get(&step);
        until.is_none_or(|until| *until <= now || until.since(now) > AFTER_A_REFUSAL)
    }

    /// Returns what is worth telling.
    fn answer(&mut self, answer: Answer, now: Time) -> Option<(StepState, String)> {
        let Sent { step, object, line } = self.sent.take()?;
        let stored = match answer {
            Ok(stored) => stored,
            Err(error) => return self.after_failing(step, error, now),
        };
        self.unseen = Some((object, stored.version()));
        self.failures.remove(&step);
        match step {
            PacerStep::Pause => self.refusal = None,
            PacerStep::Resume => (self.refusal, self.may_be_paused) = (None, None),
            PacerStep::Nudge => drop(self.not_before.insert(step, now + BETWEEN_NUDGES)),
            PacerStep::Renew => return None,
            PacerStep::Mend | PacerStep::LiftHold(_) => {}
        }
        Some((StepState::Done, line))
    }

    fn after_failing(
        &mut self,
        step: PacerStep,
        error: RequestError,
        now: Time,
    ) -> Option<(StepState, String)> {
        let failures = self.failures.entry(step).or_default();
        failures.count += 1;
        let why = match error {
            RequestError::Refused {
                code: 401 | 403,
                why,
            } => why,
            RequestError::Refused { why, .. }
            | RequestError::Lost(why)
            | RequestError::Unsent(why)
                if failures.count >= MISS_LIMIT =>
            {
                why
            }
            _ => {
                self.not_before.insert(step, now + AFTER_A_MISS);
                return None;
            }
        };
        self.not_before.insert(step, now + AFTER_A_REFUSAL);
        if let PacerStep::Pause | PacerStep::Resume = step {
            self.refusal = Some(why.clone());
        }
        let was_told = std::mem::replace(&mut failures.was_told, true);
        let what = match step {
            PacerStep::Pause => "not paced, because it cannot be paused",
            PacerStep::Renew => "the pause cannot be renewed",
            PacerStep::Resume => "still paused, because it cannot be resumed",
            PacerStep::Mend => "its step cannot be corrected",
            PacerStep::LiftHold(_) => "the hold cannot be lifted from an old ReplicaSet",
            PacerStep::Nudge => "the controller cannot be nudged",
        };
        (!was_told).then(|| (StepState::Failed, format!("{what}: {why}")))
    }

    /// For the row. `None` where the rollout's own reason says more.
    pub fn why(&self, subject: Subject) -> Option<String> {
        let Subject {
            workload,
            rollout,
            model,
            now,
            ..
        } = subject;
        match (&self.refusal, self.waits_for?) {
            _ if !rollout.causes.is_empty() || !rollout.has_old_pods() => None,
            (Some(why), _) => Some(format!("not paced: {why}")),
            (_, WaitReason::NoRollout | WaitReason::NoPolicy | WaitReason::PausedByAPerson) => None,
            (_, reason) if reason.leaves_it_unpaced() => Some(reason.to_string()),
            (_, reason) => Some(match TimeLeft::of(rollout, workload, model, true, now) {
                Some(left) => format!("{left} left, {reason}"),
                None => reason.to_string(),
            }),
        }
    }
}
