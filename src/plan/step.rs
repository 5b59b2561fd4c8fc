//! The steps that a plan is carried out in. The runner knows these and no change.

use std::fmt::{Debug, Display};
use std::rc::Rc;
use std::time::Duration;

use super::kubectl::ShellCommand;
use super::refusal::Refusal;
use super::subject::Subject;
use super::write::Write;

#[derive(Clone, Debug)]
pub enum Step {
    Send(Write),
    /// Like `Send`, and the steps after it go ahead if it is refused.
    Attempt(Write),
    /// A write that only serves a scale-down to come. If that is not made, the
    /// cleanup is done.
    Temporary(Write, Cleanup),
    CleanUp(Cleanup),
    /// It puts a change on record, and that change stands whatever becomes of this.
    Record(Write),
    /// Waits until the watch shows every write so far.
    Confirm,
    Decide(Rc<dyn Decision>),
}

/// What takes a temporary write back, by us or else by hand.
#[derive(Clone, Debug)]
pub struct Cleanup {
    pub write: Write,
    pub command: ShellCommand,
}

/// A step that looks at the cluster to choose what follows. Its text says
/// what it is waiting for.
pub trait Decision: Debug + Display {
    fn role(&self) -> Role;

    /// Asked again and again, on a live view, until it does not wait.
    fn decide(&self, subject: Subject, progress: StepProgress) -> Result<Turn, Refusal>;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// It leads to a write.
    Prepares,
    /// It leads to a write after a wait with no bound, which can be skipped.
    Postpones,
    /// It only watches the result.
    Observes,
}

#[derive(Clone, Copy)]
pub struct StepProgress {
    /// On this step, since the view was last not live.
    pub waited: Duration,
    pub has_written: bool,
    pub skips_the_wait: bool,
}

pub enum Turn {
    Wait,
    /// These take the step's place.
    Next(Vec<Step>),
    /// If the write cannot be sent just now, the step decides afresh.
    Send(Write, Vec<Step>),
    Report(Report, Vec<Step>),
}

pub struct Report {
    pub line: String,
    /// Anything but `Done` ends the operation.
    pub ending: Ending,
    /// The pods that a scale-down took.
    pub went: Vec<String>,
}

impl Report {
    pub fn new(ending: Ending, line: impl ToString) -> Self {
        Self {
            line: line.to_string(),
            ending,
            went: Vec::new(),
        }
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

impl Step {
    pub fn decide(decision: impl Decision + 'static) -> Self {
        Self::Decide(Rc::new(decision))
    }

    pub fn role(&self) -> Role {
        match self {
            Self::Send(_)
            | Self::Attempt(_)
            | Self::Temporary(..)
            | Self::CleanUp(_)
            | Self::Record(_) => Role::Prepares,
            Self::Confirm => Role::Observes,
            Self::Decide(decision) => decision.role(),
        }
    }
}
