//! After a change of ours to a Deployment that a pacer has paused. A running pacer resumes it when
//! the next step fits. If none answers, the change must not be left to wait for one.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use crate::change::fact::Refusal;
use crate::change::pacer_step::resuming;
use crate::change::plan::Plan;
use crate::change::step::{Decision, Ending, Report, Role, SoFar, Step, Turn};
use crate::change::subject::Subject;

/// A running pacer renews its label as soon as it sees a new generation.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Debug)]
pub struct AwaitPacer;

impl AwaitPacer {
    pub fn add_to(plan: &mut Plan, subject: Subject) {
        let may_be_paced =
            subject.rollout.policy.is_emulated() || subject.workload.pacer_pause.is_some();
        if may_be_paced && !plan.writes.is_empty() {
            plan.steps.push(Step::decide(Self));
        }
    }
}

impl Decision for AwaitPacer {
    fn role(&self) -> Role {
        Role::Prepares
    }

    fn decide(&self, subject: Subject, so_far: SoFar) -> Result<Turn, Refusal> {
        let Subject {
            workload, rollout, ..
        } = subject;
        let Some((pause, resume)) = workload.pacer_pause.zip(resuming(workload)) else {
            return Ok(Turn::Next(Vec::new()));
        };
        let (answer, then) = if rollout.is_left_paused() || so_far.waited > ANSWER_TIMEOUT {
            (
                "a pacer left it paused, so it needs resuming",
                vec![Step::Send(resume), Step::Confirm],
            )
        } else if pause.seen_generation >= workload.generation {
            (
                "a pacer has it paused, and resumes it when the next step fits",
                Vec::new(),
            )
        } else {
            return Ok(Turn::Wait);
        };
        let report = Report {
            line: answer.to_string(),
            ending: Ending::Done,
            went: Vec::new(),
        };
        Ok(Turn::Report(report, then))
    }
}

impl Display for AwaitPacer {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "waiting for the pacer that has paused it")
    }
}
