//! Why one pod is not ready, as far as its own status says.

use super::cause_id::CauseId;
use super::evidence::ContainerEvidence;
use crate::model::objects::{Text, Time, clean, clean_message};
use std::time::Duration;

#[derive(Clone, Debug, PartialEq)]
pub struct Diagnosis {
    /// Absent where nothing is known to be wrong.
    pub cause: Option<CauseId>,
    pub course: Course,
    /// Kubernetes' word for it, such as `CrashLoopBackOff`.
    pub reason: Text,
    pub container: Text,
    pub detail: Detail,
    pub message: Text,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Course {
    /// Waiting will not help, so the pod counts as failing.
    Failing,
    /// The pod counts as starting, and has no claim to patience.
    Held,
    /// Any healthy start goes through this. It has been so since this time,
    /// and the pod's own probes allow it this long.
    Starting {
        since: Option<Time>,
        allowance: Duration,
    },
}

/// The figure or name that matters.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    None,
    /// An image, or some gates.
    Names(Text),
    ExitCode(i64),
    MemoryLimit(Option<Text>),
    Finalizers(Text),
    /// The node that has yet to report the pod gone.
    Unconfirmed(Text),
}

impl Detail {
    pub fn names(names: &[&str]) -> Self {
        match clean_message(&names.join(", ")) {
            names if names.is_empty() => Self::None,
            names => Self::Names(names),
        }
    }
}

impl Diagnosis {
    pub fn new(course: Course, reason: &str, message: &str) -> Self {
        Self {
            cause: None,
            course,
            reason: clean(reason),
            container: Text::default(),
            detail: Detail::None,
            message: clean_message(message),
        }
    }

    pub fn in_container(self, container: &ContainerEvidence) -> Self {
        Self {
            container: clean(container.name),
            ..self
        }
    }

    pub fn with(self, detail: Detail) -> Self {
        Self { detail, ..self }
    }

    pub fn is_failure(&self) -> bool {
        self.course == Course::Failing
    }
}
