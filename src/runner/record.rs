//! What an operation has done so far.

use std::fmt::{self, Display, Formatter};

use crate::plan::step::{Cleanup, Decision, Ending};
use crate::plan::write::{Receipt, Write};

#[derive(Debug, Default)]
pub struct Record {
    pub log: Vec<(StepState, String)>,
    pub stored: Vec<Receipt>,
    /// The pods that a scale-down took.
    pub went: Vec<String>,
    /// Writes that were tried, whatever came of them.
    pub tried: Vec<Write>,
    /// What could not be cleaned up.
    pub left_behind: Vec<Cleanup>,
    /// The worst that has happened. `None` while all is well.
    pub trouble: Option<Ending>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepState {
    Done,
    /// It was not needed for the change to count as made.
    Omitted,
    Failed,
}

impl StepState {
    pub fn mark(self) -> char {
        match self {
            Self::Done => '✓',
            Self::Omitted => '–',
            Self::Failed => '✗',
        }
    }
}

/// What an operation is doing now.
pub enum Activity<'a> {
    Queued,
    Sending(&'a Write),
    Confirming,
    AwaitingLink,
    Deciding(&'a dyn Decision),
}

impl Display for Activity<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Queued => write!(out, "waiting for its turn"),
            Self::Sending(write) => write!(out, "sending {write}"),
            Self::Confirming => write!(out, "waiting for the cluster to show it"),
            Self::AwaitingLink => write!(out, "waiting for the link to come back"),
            Self::Deciding(decision) => write!(out, "{decision}"),
        }
    }
}

impl Record {
    pub fn note(&mut self, message: impl ToString) {
        self.log.push((StepState::Done, message.to_string()));
    }

    pub fn fail(&mut self, ending: Ending, message: impl ToString) {
        self.trouble = self.trouble.max(Some(ending));
        self.log.push((StepState::Failed, message.to_string()));
    }

    /// Whether the net effect that a plan lists has been reached.
    pub fn has_applied(&self, planned: &Write) -> bool {
        self.stored
            .iter()
            .any(|receipt| reaches(&receipt.write, planned))
    }

    pub fn has_tried(&self, planned: &Write) -> bool {
        self.tried.iter().any(|write| reaches(write, planned))
    }

    /// Whether a pod was evicted, and the count not lowered for it.
    pub fn ends_on_an_eviction(&self) -> bool {
        let mut writes = self.stored.iter().map(|receipt| &receipt.write);
        let last = writes.rfind(|write| !matches!(write, Write::Patch(..)));
        last.is_some_and(Write::ends_a_pod)
    }
}

/// A scale can get there in several writes.
fn reaches(write: &Write, planned: &Write) -> bool {
    match planned {
        Write::Scale(..) => write.replicas() == planned.replicas(),
        Write::Patch(..)
        | Write::Evict(_)
        | Write::Delete(_)
        | Write::Disown(..)
        | Write::Announce(..) => write == planned,
    }
}
