//! What a pod's own status says.

use std::time::Duration;

use crate::model::Time;

/// The parts of a pod that the rules read. Borrowed from the response, and dropped with it.
#[derive(Clone, Debug, Default)]
pub struct Evidence<'a> {
    /// Init containers first, as they run.
    pub containers: Vec<ContainerEvidence<'a>>,
    pub scheduled: Option<Condition<'a>>,
    pub ready: Option<Condition<'a>>,
    pub containers_ready: Option<Condition<'a>>,
    pub initialized: Option<Condition<'a>>,
    /// Its volumes are mounted and its network is up. Reported from 1.29.
    pub sandbox_ready: Option<Condition<'a>>,
    /// The scheduler is evicting other pods to make room for it.
    pub is_nominated: bool,
    /// Its containers are not restarted once they have succeeded.
    pub runs_to_completion: bool,
    pub scheduling_gates: Vec<&'a str>,
    pub unmet_readiness_gates: Vec<&'a str>,
    /// `status.reason` and `status.message`, set on evicted pods.
    pub reason: &'a str,
    pub message: &'a str,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Condition<'a> {
    pub holds: bool,
    pub reason: &'a str,
    pub message: &'a str,
    pub changed: Option<Time>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct ContainerEvidence<'a> {
    pub name: &'a str,
    pub image: &'a str,
    pub role: ContainerRole,
    pub ready: bool,
    pub restarts: u32,
    pub state: ContainerState<'a>,
    pub last_exit: Option<ContainerExit<'a>>,
    pub memory_limit: Option<&'a str>,
    /// How long its own probes allow it to take before it is ready.
    pub probe_allowance: Duration,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ContainerRole {
    #[default]
    Regular,
    Init,
    /// An init container with `restartPolicy: Always`.
    Sidecar,
}

#[derive(Clone, Copy, Debug, Default)]
pub enum ContainerState<'a> {
    #[default]
    Unreported,
    Waiting {
        reason: &'a str,
        message: &'a str,
    },
    Running {
        since: Option<Time>,
    },
    Terminated(ContainerExit<'a>),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct ContainerExit<'a> {
    pub code: i64,
    pub reason: &'a str,
    pub message: &'a str,
    pub started: Option<Time>,
    pub finished: Option<Time>,
}

impl ContainerExit<'_> {
    pub fn length(self) -> Option<Duration> {
        Some(self.finished?.since(self.started?))
    }
}

/// A container that has not started, and Kubernetes' words for why.
pub struct Waiting<'a> {
    pub container: &'a ContainerEvidence<'a>,
    pub reason: &'a str,
    pub message: &'a str,
}

impl Evidence<'_> {
    pub fn waiting_for(&self, reasons: &[&str]) -> Option<Waiting<'_>> {
        self.containers
            .iter()
            .find_map(|container| match container.state {
                ContainerState::Waiting { reason, message } if reasons.contains(&reason) => {
                    Some(Waiting {
                        container,
                        reason,
                        message,
                    })
                }
                _ => None,
            })
    }

    /// The first container that runs and is not ready, and since when it runs.
    pub fn first_unready(&self) -> Option<(&ContainerEvidence<'_>, Option<Time>)> {
        self.containers
            .iter()
            .find_map(|container| match container.state {
                ContainerState::Running { since } if !container.ready => Some((container, since)),
                _ => None,
            })
    }

    /// Ready turned False well after this container started, so it was ready in between.
    pub fn lost_readiness(&self, container: &ContainerEvidence) -> bool {
        let ContainerState::Running {
            since: Some(started),
        } = container.state
        else {
            return false;
        };
        let changed = self.ready.and_then(|ready| ready.changed);
        changed.is_some_and(|changed| changed.since(started) > Duration::from_secs(5))
    }

    /// When the pod last got further: scheduled, set up, or past an init container.
    pub fn last_step(&self) -> Option<Time> {
        let steps = [self.scheduled, self.sandbox_ready, self.initialized]
            .into_iter()
            .flatten();
        let ends = self
            .containers
            .iter()
            .filter_map(|container| match container.state {
                ContainerState::Terminated(exit) if exit.code == 0 => exit.finished,
                _ => None,
            });
        steps
            .filter(|step| step.holds)
            .filter_map(|step| step.changed)
            .chain(ends)
            .max()
    }

    /// The scheduler's refusal, which is empty if there is none.
    pub fn not_scheduled(&self) -> Condition<'_> {
        self.scheduled
            .filter(|scheduled| !scheduled.holds)
            .unwrap_or_default()
    }

    /// The Ready condition, if only a readiness gate holds it back.
    pub fn held_by_gate(&self) -> Option<Condition<'_>> {
        self.ready
            .filter(|ready| ready.reason == "ReadinessGatesNotReady")
    }
}
