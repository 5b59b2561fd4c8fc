//! Why one pod is not ready, or may not stay so, as far as its own status says.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use super::evidence::ContainerEvidence;
use super::situation::{Situation, Timeout};
use crate::model::{
    Text, Time, clean, clean_message, may_quote_an_application, name_list, without_application_text,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Diagnosis {
    pub symptom: Symptom,
    /// Since when, where the status says and the timeout depends on it.
    pub since: Option<Time>,
    /// How long the container's own probes allow it to start.
    pub allowance: Duration,
    /// A container that is running again has left its crashes behind by then.
    pub recovers_at: Option<Time>,
    /// Kubernetes' word for it, such as `CrashLoopBackOff`.
    pub reason: Text,
    pub container: Text,
    pub detail: Detail,
    /// Less an application's own text.
    pub message: Text,
    /// What the application wrote as it ended, or a message that quotes it. It is shown only on
    /// request.
    pub application_text: Text,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Symptom {
    Known(Situation),
    /// Its volumes and network are being set up. What fails there shows only in Events.
    SettingUp,
    /// An init container runs.
    Initializing,
    /// It is past its setup, and nothing is wrong.
    Proceeding,
    /// A reason that no rule knows.
    Unfamiliar,
}

/// The figure or name that matters.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    None,
    /// An image, or some gates.
    Names(Text),
    ExitCode(i64),
    MemoryLimit(Option<Text>),
    Scheduler(Text),
    /// All that the pod has, since the scheduler does not say which it waits for.
    Claims(Vec<Text>),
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

impl Display for Detail {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::None => Ok(()),
            Self::Names(names) => out.write_str(names),
            Self::ExitCode(code) => write!(out, "exit code {code}"),
            Self::MemoryLimit(Some(limit)) => write!(out, "limit {limit}"),
            Self::MemoryLimit(None) => write!(out, "no memory limit"),
            Self::Scheduler(name) => write!(out, "not seen by the scheduler {name}"),
            Self::Claims(names) if names.len() == 1 => write!(out, "claim {}", names.join("")),
            Self::Claims(names) => write!(out, "one of the claims {}", name_list(names, 3)),
            Self::Finalizers(names) => write!(out, "held by finalizer {names}"),
            Self::Unconfirmed(node) => write!(out, "not confirmed gone by node {node}"),
        }
    }
}

impl From<Situation> for Symptom {
    fn from(situation: Situation) -> Self {
        Self::Known(situation)
    }
}

impl Diagnosis {
    pub fn new(symptom: impl Into<Symptom>, reason: &str, message: &str) -> Self {
        Self {
            symptom: symptom.into(),
            since: None,
            allowance: Duration::ZERO,
            recovers_at: None,
            reason: clean(reason),
            container: Text::default(),
            detail: Detail::None,
            message: without_application_text(reason, message),
            application_text: if may_quote_an_application(reason, message) {
                clean_message(message)
            } else {
                Text::default()
            },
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

    /// A failure keeps no time, so that the pods of an outage can share one diagnosis.
    pub fn since(self, since: Option<Time>) -> Self {
        if self.is_failure() {
            self
        } else {
            Self { since, ..self }
        }
    }

    pub fn situation(&self) -> Option<Situation> {
        if let Symptom::Known(situation) = self.symptom {
            Some(situation)
        } else {
            None
        }
    }

    /// Whether the status alone shows that waiting will not help.
    pub fn is_failure(&self) -> bool {
        self.recovers_at.is_none()
            && self
                .situation()
                .is_some_and(|situation| situation.timeout == Timeout::Immediate)
    }

    /// `OOMKilled in container app`.
    pub fn headline(&self) -> String {
        match self.container.as_str() {
            "" => self.reason.to_string(),
            container => format!("{} in container {container}", self.reason),
        }
    }
}
