//! How one pod stopped, by its last status.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use super::services::Services;
use crate::model::objects::backend::BackendContainer;
use crate::model::objects::deletion::{ContainerEnd, Deletion, Disruption};
use crate::model::objects::pod::{Phase, Pod};
use crate::model::objects::text::Text;
use crate::model::objects::time::{Time, format_duration};
use crate::model::objects::uid::Uid;

/// Proxies and load balancers take longer than this to stop sending requests.
pub const AT_ONCE: Duration = Duration::from_secs(2);
/// The deadline is by the server's clock and the exit by the node's, both in whole seconds.
const CLOCK_SLACK: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, PartialEq)]
pub struct Stop {
    pub uid: Uid,
    pub pod: Text,
    pub seen_at: Time,
    pub disruption: Option<Disruption>,
    pub how: Stopped,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Stopped {
    Cleanly {
        after: Duration,
    },
    Killed {
        container: Text,
        grace: Duration,
    },
    /// At once and with no preStop hook, while a Service sent it requests.
    TooSoon {
        container: Text,
    },
    HookFailed {
        after: Duration,
    },
    /// For memory, or well before its deadline, as after a forced delete.
    CutShort {
        after: Duration,
    },
    NotSeen,
}

impl Stop {
    /// `None` for a pod that was not running when it was deleted.
    pub fn of(pod: &Pod, services: &Services, now: Time) -> Option<Self> {
        let how = match pod.deletion.as_deref() {
            // With no grace period on record, nothing says when it was asked to stop.
            Some(deletion) if !deletion.exits.is_empty() && !deletion.grace.is_zero() => {
                judge(pod, deletion, services)?
            }
            _ if pod.phase == Phase::Pending => return None,
            _ => Stopped::NotSeen,
        };
        Some(Self {
            uid: pod.uid,
            pod: (*pod.name).into(),
            seen_at: now,
            disruption: pod.disruption,
            how,
        })
    }
}

fn judge(pod: &Pod, deletion: &Deletion, services: &Services) -> Option<Stopped> {
    let took = |end: &ContainerEnd| Some(end.finished?.since(deletion.began));
    let main = deletion.exits.iter().filter(|end| !end.is_sidecar);
    let Some(last) = Option::<Vec<Time>>::from_iter(main.map(|end| end.finished)) else {
        return deletion.was_ready.then_some(Stopped::NotSeen);
    };
    if !deletion.was_ready && last.iter().all(|at| *at < deletion.began) {
        return None;
    }
    let after = deletion.exits.iter().filter_map(took).max()?;
    let grace = deletion.grace;
    let nearly_all = grace - CLOCK_SLACK.min(grace / 2);
    let mut killed = deletion
        .exits
        .iter()
        .filter(|end| end.was_killed)
        .peekable();
    if killed.peek().is_some() {
        let at_the_deadline =
            killed.find(|end| !end.ran_out_of_memory && took(end) >= Some(nearly_all));
        return Some(at_the_deadline.map_or(Stopped::CutShort { after }, |end| {
            let container = end.container.clone();
            Stopped::Killed { container, grace }
        }));
    }
    let left_at_once = |container: &BackendContainer| {
        let end = deletion
            .exits
            .iter()
            .find(|it| it.container == container.name);
        !container.has_pre_stop && end.and_then(took).is_some_and(|took| took <= AT_ONCE)
    };
    let ports = services.in_front_of(&pod.backend);
    let mut listeners = ports.map(|status| status.port().listeners(&pod.backend));
    let too_soon = listeners.find(|each| deletion.was_ready && each.iter().all(left_at_once));
    Some(match too_soon.and_then(<[_]>::first) {
        Some(container) => Stopped::TooSoon {
            container: container.name.clone(),
        },
        None => Stopped::Cleanly { after },
    })
}

/// To follow a pod's name.
impl Display for Stop {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        if let Some(disruption) = self.disruption {
            write!(out, "was {}, and ", disruption.words())?;
        }
        match &self.how {
            Stopped::Cleanly { after } => {
                write!(out, "stopped cleanly after {}", format_duration(*after))
            }
            Stopped::Killed { container, grace } => {
                let grace = format_duration(*grace);
                write!(
                    out,
                    "was killed at its deadline of {grace} (container {container})"
                )
            }
            Stopped::TooSoon { container } => {
                write!(
                    out,
                    "stopped at once, with no preStop (container {container})"
                )
            }
            Stopped::HookFailed { after } => {
                let after = format_duration(*after);
                write!(out, "stopped after {after}, with a failed preStop hook")
            }
            Stopped::CutShort { after } => {
                let after = format_duration(*after);
                write!(out, "was killed after {after}, and not by its deadline")
            }
            Stopped::NotSeen => write!(out, "went with no last status, so its stop was not seen"),
        }
    }
}
