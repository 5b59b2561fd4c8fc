//! One plan under way, step by step.

mod answers;
mod early_end;

use compact_str::ToCompactString;
use std::collections::VecDeque;
use std::time::Duration;

use super::delivery::{Delivery, LINK_TIMEOUT, RETRY_AFTER, WriteRequest};
use super::record::{Activity, Record};
use crate::model::{Model, Time, Uid, count_of};
use crate::plan::change::{Intent, Proposal};
use crate::plan::follow_up::Announcement;
use crate::plan::refusal::Refusal;
use crate::plan::step::{Cleanup, Ending, Report, Role, Step, StepProgress, Turn};
use crate::plan::subject::World;
use crate::plan::write::Write;
use crate::plan::{LeftOut, Plan};

/// Longer than it takes to notice a silent link and replace it.
const CONFIRM_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Debug)]
pub struct Operation {
    pub intent: Intent,
    pub plan: Plan,
    pub started: Time,
    pub record: Record,
    phase: OperationPhase,
    steps: VecDeque<Step>,
    step_began: Time,
    /// The present step's write, and the steps that follow once it is stored.
    delivery: Option<(Delivery, Vec<Step>)>,
    unconfirmed: Vec<(Uid, u64)>,
    cleanups: Vec<Cleanup>,
    outage: Option<Outage>,
    interruption: Option<Interruption>,
    /// Whether a lost link is waited for. Before anything is written it is not.
    is_midway: bool,
    /// Whether its follow-up is still to come.
    has_follow_up_left: bool,
    /// When the present step's eviction was refused for want of room.
    refusals: Vec<Time>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum OperationPhase {
    Queued,
    Running,
    /// A scale-down is stored, and its pods have yet to go. Cleaning up now
    /// would change which do.
    ScalingDown,
    CleaningUp,
}

#[derive(Clone, Copy, Debug)]
struct Outage {
    since: Time,
    last_tried: Time,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Interruption {
    SkipWait,
    Stop,
}

impl Operation {
    pub(super) fn new(
        Proposal { intent, mut plan }: Proposal,
        follows_another: bool,
        now: Time,
    ) -> Self {
        Self {
            steps: std::mem::take(&mut plan.steps).into(),
            intent,
            plan,
            started: now,
            record: Record::default(),
            phase: OperationPhase::Queued,
            step_began: now,
            delivery: None,
            unconfirmed: Vec::new(),
            cleanups: Vec::new(),
            outage: None,
            interruption: None,
            is_midway: follows_another,
            has_follow_up_left: true,
            refusals: Vec::new(),
        }
    }

    /// `None` while it is still under way.
    pub fn ending(&self) -> Option<Ending> {
        self.steps
            .is_empty()
            .then(|| self.record.trouble.unwrap_or(Ending::Done))
    }

    /// Whether it has more to write, as opposed to only watching for the result.
    pub fn is_writing(&self) -> bool {
        self.steps.iter().any(|step| step.role() != Role::Observes)
    }

    /// Whether the watch has shown all that it wrote, and nothing is in doubt.
    pub(super) fn is_confirmed(&self) -> bool {
        self.unconfirmed.is_empty() && self.record.trouble != Some(Ending::Unknown)
    }

    /// Whether it ended for a reason that the rest of its batch shares.
    pub(super) fn was_cut_off(&self) -> bool {
        self.interruption == Some(Interruption::Stop) || self.outage.is_some()
    }

    pub fn can_skip_wait(&self) -> bool {
        self.steps.iter().any(|step| step.role() == Role::Postpones)
    }

    pub fn skip_wait(&mut self) {
        self.interruption.get_or_insert(Interruption::SkipWait);
    }

    /// It sends nothing more, except to clean up.
    pub fn stop(&mut self) {
        self.interruption = Some(Interruption::Stop);
    }

    pub fn activity(&self) -> Option<Activity<'_>> {
        Some(match (self.steps.front()?, &self.delivery) {
            _ if self.outage.is_some() => Activity::AwaitingLink,
            _ if self.phase == OperationPhase::Queued => Activity::Queued,
            (_, Some((delivery, _))) => Activity::Sending(&delivery.write),
            (
                Step::Send(write)
                | Step::Attempt(write)
                | Step::Record(write)
                | Step::Temporary(write, _),
                None,
            ) => Activity::Sending(write),
            (Step::CleanUp(cleanup), None) => Activity::Sending(&cleanup.write),
            (Step::Confirm, None) => Activity::Confirming,
            (Step::Decide(decision), None) => Activity::Deciding(&**decision),
        })
    }

    /// Goes as far as it can.
    pub(super) fn advance(&mut self, world: World) -> Option<WriteRequest> {
        loop {
            self.add_follow_up(world);
            let Some(step) = self.steps.front().cloned() else {
                self.forget_confirmed(world.model);
                return None;
            };
            let must_stop = self.interruption == Some(Interruption::Stop)
                && self.phase != OperationPhase::CleaningUp
                && !matches!(step, Step::Record(_));
            let last_try = self
                .outage
                .map(|it| it.last_tried)
                .or(self.refusals.last().copied());
            if must_stop
                && self
                    .delivery
                    .as_ref()
                    .is_none_or(|(delivery, _)| delivery.is_unsent())
            {
                self.abandon(Ending::Stopped, "stopped before the end");
            } else if let Some((delivery, _)) = &mut self.delivery {
                return delivery.request(world.now);
            } else if !world.is_live() && !matches!(step, Step::CleanUp(_) | Step::Record(_)) {
                if self.await_link(&step, world.now) {
                    return None;
                }
            } else if last_try.is_some_and(|at| world.now.since(at) < RETRY_AFTER) {
                return None;
            } else {
                match self.take(step, world) {
                    Ok(Turn::Wait) => {
                        self.outage = None;
                        return None;
                    }
                    Ok(Turn::Next(steps)) => self.finish_step(steps, world.now),
                    Ok(Turn::Send(write, then)) => {
                        self.delivery = Some((Delivery::new(write, world.now), then))
                    }
                    Ok(Turn::Report(report, then)) => self.report(report, then, world.now),
                    Err(Refusal(why)) => {
                        self.outage = None;
                        self.abandon(Ending::Failed, why);
                    }
                }
            }
        }
    }

    /// As soon as it has written all that it will.
    fn add_follow_up(&mut self, world: World) {
        let stored = &self.record.stored;
        if !self.has_follow_up_left || stored.is_empty() || self.is_writing() {
            return;
        }
        self.has_follow_up_left = false;
        if self.was_cut_off() {
            return;
        }
        let mut writes = self.plan.follow_up.writes(stored, world.author, world.now);
        if let Some(workload) = world.model.workload(self.plan.workload) {
            let announcement = Announcement {
                summary: self.plan.summary.clone(),
                user: world.author.user.clone(),
                is_whole: self.record.trouble.is_none(),
            };
            let cause = self
                .plan
                .follow_up
                .cause
                .as_ref()
                .map(|it| it.to_compact_string());
            let messages = [announcement.to_compact_string()].into_iter().chain(cause);
            writes.extend(messages.map(|message| Write::Announce(workload.object(), message)));
        }
        for write in writes.into_iter().rev() {
            self.steps.push_front(Step::Record(write));
        }
    }

    fn take(&mut self, step: Step, world: World) -> Result<Turn, Refusal> {
        if self.phase == OperationPhase::Queued {
            match self.plan.left_out {
                Some(LeftOut::Refused) => return Err(Refusal(self.plan.summary.clone())),
                Some(LeftOut::Skipped) => {}
                None => drop(self.intent.check(world)?),
            }
            (self.phase, self.started, self.step_began) =
                (OperationPhase::Running, world.now, world.now);
        }
        let waited = world.now.since(self.step_began);
        match step {
            Step::Send(write)
            | Step::Attempt(write)
            | Step::Record(write)
            | Step::Temporary(write, _) => Ok(Turn::Send(write, Vec::new())),
            Step::CleanUp(cleanup) => Ok(Turn::Send(cleanup.write, Vec::new())),
            Step::Confirm => Ok(self.confirm(world.model, waited)),
            Step::Decide(decision) => {
                let progress = StepProgress {
                    waited,
                    has_written: !self.record.stored.is_empty(),
                    skips_the_wait: self.interruption == Some(Interruption::SkipWait),
                };
                decision.decide(world.subject(self.intent.workload)?, progress)
            }
        }
    }

    fn confirm(&mut self, model: &Model, waited: Duration) -> Turn {
        self.forget_confirmed(model);
        if self.unconfirmed.is_empty() {
            Turn::Next(Vec::new())
        } else if waited > CONFIRM_TIMEOUT {
            let line = format!(
                "the server stored {} that the watch has not shown",
                count_of(self.unconfirmed.len(), "write")
            );
            Turn::Report(Report::new(Ending::TimedOut, line), Vec::new())
        } else {
            Turn::Wait
        }
    }

    fn forget_confirmed(&mut self, model: &Model) {
        self.unconfirmed
            .retain(|(uid, version)| model.version_of(*uid).is_some_and(|seen| seen < *version));
    }

    fn report(&mut self, report: Report, then: Vec<Step>, now: Time) {
        self.record.went.extend(report.went);
        // After a timeout the pods may still go.
        if self.phase == OperationPhase::ScalingDown && report.ending != Ending::TimedOut {
            self.phase = OperationPhase::Running;
            if report.ending == Ending::Done {
                self.cleanups.clear();
            }
        }
        if report.ending == Ending::Done {
            self.record.note(report.line);
            self.finish_step(then, now);
        } else {
            self.outage = None;
            self.abandon(report.ending, report.line);
        }
    }

    fn finish_step(&mut self, then: Vec<Step>, now: Time) {
        self.steps.pop_front();
        then.into_iter()
            .rev()
            .for_each(|step| self.steps.push_front(step));
        (self.step_began, self.outage) = (now, None);
        self.refusals.clear();
    }

    /// Returns whether it goes on waiting.
    fn await_link(&mut self, step: &Step, now: Time) -> bool {
        self.step_began = now;
        let outage = self.outage.get_or_insert(Outage {
            since: now,
            last_tried: Time::default(),
        });
        let can_wait = self.is_midway && now.since(outage.since) < LINK_TIMEOUT;
        let is_open_ended = step.role() == Role::Postpones && self.phase != OperationPhase::Queued;
        if can_wait || is_open_ended {
            return true;
        }
        let ending = if self.is_writing() {
            Ending::Failed
        } else {
            Ending::TimedOut
        };
        self.abandon(
            ending,
            if self.is_midway {
                format!(
                    "the link was down for {} s, so this went no further",
                    LINK_TIMEOUT.as_secs()
                )
            } else {
                "the view is no longer live, so this went no further".into()
            },
        );
        false
    }

    pub fn outcome(&self) -> &'static str {
        match self.ending() {
            None => "pending",
            Some(Ending::Done) if self.plan.left_out == Some(LeftOut::Skipped) => "skipped",
            Some(Ending::Done) if !self.plan.is_partial => "done",
            Some(Ending::Stopped) => "stopped",
            Some(Ending::TimedOut) => "timed out",
            Some(Ending::Done | Ending::Failed) if self.record.stored.is_empty() => "not done",
            Some(Ending::Done | Ending::Failed) => "done in part",
            Some(Ending::Unknown) => "outcome unknown",
        }
    }
}
