//! A plan under way. The dashboard and the commands both drive it: advance, send what it returns, answer, repeat.

use std::collections::VecDeque;
use std::time::Duration;

use super::plan::{Step, Subject, refuse};
use super::removal::{Batch, Replacements};
use super::tally::Tally;
use super::{Outcome, Plan, Refusal, Write, scale};
use crate::model::{Health, Model, Time, Uid};
use crate::words::{count_of, name_list};

/// Longer than it takes to notice a silent link and replace it.
const CONFIRM_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Debug)]
pub struct Operation {
    pub plan: Plan,
    pub started: Time,
    /// What has happened so far, in words.
    pub log: Vec<(StepState, String)>,
    /// The writes that the cluster has stored.
    pub stored: Vec<Write>,
    /// The pods that a scale-down took.
    pub went: Vec<String>,
    /// How someone else later undid it, once that has been noticed.
    pub overwritten: Option<String>,
    steps: VecDeque<Step>,
    step_began: Time,
    in_flight: bool,
    unconfirmed: Vec<(Uid, u64)>,
    tally: Option<Tally>,
    batch: Option<Batch>,
    ending: Ending,
    /// Asked for by the operator, and acted on once no write is in flight.
    request: Option<Request>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepState {
    Done,
    Failed,
}

impl StepState {
    pub fn mark(self) -> char {
        if self == Self::Done { '✓' } else { '✗' }
    }
}

/// Declared from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ending {
    Done,
    Stopped,
    TimedOut,
    Failed,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Request {
    Stop,
    SkipWait,
}

enum Turn {
    Next,
    Wait,
    Send(Write),
    /// Carry on with these steps in place of the present one.
    Replace(Vec<Step>),
}

impl Operation {
    pub fn start(mut plan: Plan, now: Time) -> Self {
        Self {
            steps: std::mem::take(&mut plan.steps).into(),
            plan,
            started: now,
            log: Vec::new(),
            stored: Vec::new(),
            went: Vec::new(),
            overwritten: None,
            step_began: now,
            in_flight: false,
            unconfirmed: Vec::new(),
            tally: None,
            batch: None,
            ending: Ending::Done,
            request: None,
        }
    }

    /// `None` while it is still under way.
    pub fn ending(&self) -> Option<Ending> {
        self.steps.is_empty().then_some(self.ending)
    }

    /// Whether it has more to write, as opposed to only watching for the result.
    pub fn is_writing(&self) -> bool {
        self.steps.iter().any(|step| !matches!(step, Step::Confirm | Step::Tally))
    }

    /// Whether the watch has shown all that it wrote, and nothing else is in doubt.
    pub(super) fn is_confirmed(&self) -> bool {
        self.unconfirmed.is_empty() && self.ending != Ending::Unknown
    }

    pub fn can_skip_wait(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Instalments { .. }))
    }

    pub fn skip_wait(&mut self) {
        self.request = Some(Request::SkipWait);
    }

    pub fn stop(&mut self) {
        self.request = Some(Request::Stop);
    }

    /// What it is doing now.
    pub fn activity(&self) -> Option<String> {
        Some(match self.steps.front()? {
            Step::Send(write) | Step::Attempt(write) => format!("sending {}", write.describe()),
            Step::Confirm => "waiting for the cluster to show it".into(),
            Step::SettleCosts | Step::Pause(_) => "giving the controller time to see the cost".into(),
            Step::Tally => "watching which pods go".into(),
            Step::Instalments { from, to } => format!("at {from} of {to}, waiting for terminating pods to leave"),
            Step::AwaitReplacements => "waiting for the replacement".into(),
            Step::Recheck { .. } | Step::BeginRemoval { .. } | Step::RecheckRemoval => "checking".into(),
        })
    }

    /// How it ended, in one line: the first thing that went wrong, or else the last that happened.
    pub fn result(&self) -> &str {
        let failure = self.log.iter().find(|(state, _)| *state == StepState::Failed);
        failure.or(self.log.last()).map_or("nothing to change", |(_, line)| line)
    }

    /// Goes as far as it can. A write that it returns must be sent once, and answered.
    pub fn advance(&mut self, model: &Model, now: Time) -> Option<Write> {
        while !self.in_flight {
            let step = self.steps.front()?.clone();
            let subject = Subject::find(self.plan.workload, model, now);
            match subject.clone().and_then(|subject| self.take(step, subject)) {
                Ok(Turn::Wait) => break,
                Ok(Turn::Next) => self.replace_step(Vec::new(), now),
                Ok(Turn::Replace(steps)) => self.replace_step(steps, now),
                Ok(Turn::Send(write)) => {
                    self.in_flight = true;
                    return Some(write);
                }
                Err(Refusal(why)) => self.abandon(Ending::Failed, why, subject.ok()),
            }
        }
        None
    }

    pub fn answer(&mut self, outcome: Outcome, model: &Model, now: Time) {
        self.in_flight = false;
        let Some(step) = self.steps.front().cloned() else { return };
        let (Step::Send(write) | Step::Attempt(write)) = &step else { return };
        self.replace_step(Vec::new(), now);
        let described = write.describe();
        let (ending, line) = match outcome {
            Outcome::Stored { version } => return self.note_stored(write, version, described),
            Outcome::FoundStored { version } => {
                return self.note_stored(
                    write,
                    version,
                    format!("{described} (the answer was lost; a fresh read shows it)"),
                );
            }
            Outcome::Refused(why) => (Ending::Failed, format!("not done: {described}: {why}")),
            Outcome::Unknown(why) => (Ending::Unknown, format!("outcome unknown: {described}: {why}")),
        };
        match step {
            Step::Attempt(_) => self.note_failure(ending, line),
            _ => self.abandon(ending, line, Subject::find(self.plan.workload, model, now).ok()),
        }
    }

    fn note_stored(&mut self, write: &Write, version: u64, line: String) {
        if matches!(write, Write::Scale(..)) {
            self.batch = None;
        }
        self.unconfirmed.push((write.object().uid, version));
        self.stored.push(write.clone());
        self.log.push((StepState::Done, line));
    }

    fn note_failure(&mut self, ending: Ending, line: String) {
        self.ending = self.ending.max(ending);
        self.log.push((StepState::Failed, line));
    }

    fn abandon(&mut self, ending: Ending, why: String, subject: Option<Subject>) {
        self.note_failure(ending, why);
        self.steps.clear();
        if let Some((batch, subject)) = self.batch.take().zip(subject) {
            if self.stored.iter().any(|write| matches!(write, Write::Evict(_))) && ending != Ending::Unknown {
                self.log.push((StepState::Failed, "the last eviction was not followed by its scale-down".into()));
            }
            self.steps.extend(batch.clean_up(subject));
        }
    }

    fn replace_step(&mut self, steps: Vec<Step>, now: Time) {
        self.steps.pop_front();
        steps.into_iter().rev().for_each(|step| self.steps.push_front(step));
        self.step_began = now;
    }

    fn take(&mut self, step: Step, subject: Subject) -> Result<Turn, Refusal> {
        if self.request.take_if(|request| *request == Request::Stop).is_some() {
            self.abandon(Ending::Stopped, "stopped before the end".into(), Some(subject));
            return Ok(Turn::Wait);
        }
        let waited = subject.now.since(self.step_began);
        let wait_unless = |done: bool| if done { Turn::Next } else { Turn::Wait };
        if subject.model.health() != Health::Live && !matches!(step, Step::Confirm | Step::Instalments { .. }) {
            return refuse("the view is no longer live, so this went no further");
        }
        Ok(match step {
            Step::Send(write) | Step::Attempt(write) => Turn::Send(write),
            Step::Confirm => self.confirm(subject, waited),
            Step::SettleCosts => wait_unless(subject.now >= scale::costs_settle_at(subject)),
            Step::Pause(length) => wait_unless(waited >= length),
            Step::Recheck { replicas, shown } => {
                let fresh = subject.predict(replicas);
                let surprises: Vec<Uid> = fresh.certain.iter().copied().filter(|pod| !shown.allows(*pod)).collect();
                if !surprises.is_empty() && replicas > 0 && !subject.rollout.has_old_pods() {
                    let names = name_list(&subject.names(&surprises), 3);
                    return refuse(format!("not sent: the pods changed meanwhile, and it would now take {names}"));
                }
                self.tally = Some(Tally::begin(subject, &fresh, Vec::new()));
                Turn::Next
            }
            Step::Tally => self.count(subject, waited),
            Step::Instalments { from, to } => self.next_instalment(subject, from, to)?,
            Step::BeginRemoval { replicas, pods } => match Batch::begin(subject, replicas, &pods) {
                // The controller may still be acting on the batch before.
                Err(_) if !self.stored.is_empty() && waited < Duration::from_secs(5) => Turn::Wait,
                batch => {
                    self.batch = Some(batch?);
                    Turn::Next
                }
            },
            Step::AwaitReplacements => {
                match self.batch.as_ref().map(|batch| batch.replacements(subject)).transpose()? {
                    Some(Replacements::Seen(line, steps)) => {
                        self.log.push((StepState::Done, line));
                        Turn::Replace(steps)
                    }
                    _ => Turn::Wait,
                }
            }
            Step::RecheckRemoval => {
                self.tally = self.batch.as_ref().map(|batch| batch.recheck(subject)).transpose()?;
                Turn::Next
            }
        })
    }

    fn confirm(&mut self, subject: Subject, waited: Duration) -> Turn {
        self.unconfirmed.retain(|(uid, version)| subject.model.version_of(*uid).is_some_and(|seen| seen < *version));
        if self.unconfirmed.is_empty() {
            return Turn::Next;
        }
        if waited > CONFIRM_TIMEOUT {
            let writes = count_of(self.unconfirmed.len(), "write");
            self.abandon(Ending::TimedOut, format!("the server stored {writes} that the watch has not shown"), None);
        }
        Turn::Wait
    }

    fn count(&mut self, subject: Subject, waited: Duration) -> Turn {
        let Some(counted) = self.tally.as_mut().and_then(|tally| tally.count(subject, waited)) else {
            return Turn::Wait;
        };
        self.went.extend(counted.went);
        if counted.ending != Ending::Done {
            self.abandon(counted.ending, counted.message, None);
            return Turn::Wait;
        }
        self.log.push((StepState::Done, counted.message));
        Turn::Next
    }

    fn next_instalment(&mut self, subject: Subject, from: u32, to: u32) -> Result<Turn, Refusal> {
        subject.expect_replicas(from)?;
        let next = if self.request == Some(Request::SkipWait) { to } else { scale::instalment(subject, to) };
        if next <= from || subject.model.health() != Health::Live {
            return Ok(Turn::Wait);
        }
        let mut steps = vec![Step::Send(Write::scale(subject.workload.object(), from, next)), Step::Confirm];
        steps.extend((next < to).then_some(Step::Instalments { from: next, to }));
        Ok(Turn::Replace(steps))
    }
}
