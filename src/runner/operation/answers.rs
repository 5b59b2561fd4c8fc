//! What an operation does with the answer to a write.

use super::{Operation, OperationPhase, Outage};
use crate::model::{Resource, Text, Time};
use crate::plan::step::{Cleanup, Ending, Step};
use crate::plan::write::{Receipt, Write};
use crate::runner::delivery::{Answer, Doubt, LINK_TIMEOUT, Obstacle, Outcome};
use crate::runner::record::StepState;

/// A budget's status lags its pods, and a drain can take its room just before we do.
const EVICTION_RETRIES: usize = 3;

impl Operation {
    pub fn answer(&mut self, answer: Answer, now: Time) {
        let Some((mut delivery, then)) = self.delivery.take() else {
            return;
        };
        let Some(outcome) = delivery.answer(answer, now) else {
            self.delivery = Some((delivery, then));
            return;
        };
        let (write, Some(step)) = (delivery.write, self.steps.front().cloned()) else {
            return;
        };
        match (&step, outcome) {
            (Step::Record(_), outcome) => self.after_recording(write, outcome, now),
            (_, Outcome::Unreachable(why)) => self.retry(write, why, now),
            (Step::CleanUp(cleanup), outcome) => {
                self.after_cleaning_up(cleanup.clone(), outcome, now)
            }
            (_, Outcome::Stored(receipt)) => {
                self.record.note(format!("{write}"));
                self.after_storing(step, receipt, then, now);
            }
            (_, Outcome::FoundStored(receipt)) => {
                self.record.note(format!(
                    "{write} (the answer was lost; a fresh read shows it)"
                ));
                self.after_storing(step, receipt, then, now);
            }
            (_, Outcome::NotDone(Obstacle::Gone | Obstacle::AlreadyDone)) if write.ends_a_pod() => {
                self.record
                    .note(format!("no need to {write}: it is going already"));
                self.record.tried.push(write);
                self.finish_step(then, now);
            }
            (Step::Decide(_), Outcome::NotDone(Obstacle::NoRoom(_)))
                if self.refusals.len() < EVICTION_RETRIES =>
            {
                self.refusals.push(now)
            }
            (_, Outcome::NotDone(obstacle)) => {
                self.record.tried.push(write.clone());
                self.after_failing(
                    step,
                    Ending::Failed,
                    format!("not done: {write}: {obstacle}"),
                    now,
                );
            }
            (_, Outcome::Unknown(doubt)) => {
                self.record.tried.push(write.clone());
                if let Step::Temporary(_, cleanup) = &step {
                    self.cleanups.push(cleanup.clone());
                }
                if let Doubt::Unreadable { .. } = doubt {
                    self.outage = Some(Outage {
                        since: now - LINK_TIMEOUT,
                        last_tried: now,
                    });
                    return self.abandon(
                        Ending::Unknown,
                        format!("outcome unknown: {write}: {doubt}"),
                    );
                }
                self.after_failing(
                    step,
                    Ending::Unknown,
                    format!("outcome unknown: {write}: {doubt}"),
                    now,
                );
            }
        }
    }

    fn retry(&mut self, write: Write, why: Text, now: Time) {
        let since = self.outage.map_or(now, |outage| outage.since);
        self.outage = Some(Outage {
            since,
            last_tried: now,
        });
        if self.is_midway && now.since(since) < LINK_TIMEOUT {
            return;
        }
        if self.phase == OperationPhase::CleaningUp {
            return self.leave_cleanups();
        }
        self.record.tried.push(write.clone());
        self.abandon(
            Ending::Failed,
            format!("not done: {write}: {why}", why = Obstacle::Refused(why)),
        );
    }

    fn after_storing(&mut self, step: Step, receipt: Receipt, then: Vec<Step>, now: Time) {
        if let Step::Temporary(_, cleanup) = step {
            self.cleanups.push(cleanup);
        } else if receipt.write.replicas().is_some()
            && !receipt.write.scales_up()
            && !self.cleanups.is_empty()
        {
            self.phase = OperationPhase::ScalingDown;
        }
        self.is_midway = true;
        self.unconfirmed
            .push((receipt.write.object().uid, receipt.version));
        self.record.tried.push(receipt.write.clone());
        self.record.stored.push(receipt);
        self.finish_step(then, now);
    }

    fn after_failing(&mut self, step: Step, ending: Ending, message: String, now: Time) {
        self.outage = None;
        if let Step::Attempt(_) = step {
            self.record.fail(ending, message);
            self.finish_step(Vec::new(), now);
        } else {
            self.abandon(ending, message);
        }
    }

    fn after_recording(&mut self, write: Write, outcome: Outcome, now: Time) {
        let why = match outcome {
            Outcome::Stored(receipt) | Outcome::FoundStored(receipt) => {
                self.unconfirmed.push((write.object().uid, receipt.version));
                None
            }
            Outcome::NotDone(Obstacle::AlreadyDone) => None,
            Outcome::NotDone(obstacle) => Some(obstacle.to_string()),
            Outcome::Unknown(doubt) => Some(doubt.to_string()),
            Outcome::Unreachable(why) => Some(why.to_string()),
        };
        let what = match write {
            Write::Announce(..) => "no Event was posted",
            Write::Disown(..) => "rollout-top still owns the fields",
            _ if write.object().resource == Resource::Pods => {
                "other operators were not told of the eviction"
            }
            _ => "the note was not written",
        };
        let line = why.map(|why| (StepState::Omitted, format!("{what}: {why}")));
        self.record.log.extend(line);
        self.finish_step(Vec::new(), now);
    }

    fn after_cleaning_up(&mut self, cleanup: Cleanup, outcome: Outcome, now: Time) {
        match outcome {
            Outcome::Stored(_) | Outcome::FoundStored(_) => self
                .record
                .note(format!("cleaned up: {write}", write = cleanup.write)),
            // Our value is no longer there.
            Outcome::NotDone(
                Obstacle::Gone
                | Obstacle::Replaced
                | Obstacle::Conflict { .. }
                | Obstacle::AlreadyDone,
            ) => {}
            Outcome::NotDone(Obstacle::NoRoom(_) | Obstacle::Refused(_))
            | Outcome::Unreachable(_)
            | Outcome::Unknown(_) => self.leave(cleanup),
        }
        self.finish_step(Vec::new(), now);
    }
}
