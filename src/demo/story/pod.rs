//! A pod as its kubelet knows it, and the status that follows.

use serde_json::{Value, json};

#[derive(Clone)]
pub enum State {
    Waiting {
        reason: String,
        message: String,
    },
    Running {
        since: f64,
    },
    Terminated {
        code: i32,
        reason: &'static str,
        started: f64,
        finished: f64,
    },
}

impl State {
    pub fn waiting(reason: &str, message: &str) -> Self {
        Self::Waiting {
            reason: reason.into(),
            message: message.into(),
        }
    }

    fn to_json(&self, stamp: Stamp) -> Value {
        match self {
            Self::Waiting { reason, message } => {
                json!({"waiting": {"reason": reason, "message": message}})
            }
            Self::Running { since } => json!({"running": {"startedAt": stamp(*since)}}),
            Self::Terminated {
                code,
                reason,
                started,
                finished,
            } => json!({"terminated": {
                "exitCode": code,
                "reason": reason,
                "startedAt": stamp(*started),
                "finishedAt": stamp(*finished),
            }}),
        }
    }
}

/// From a second of the story to a time in RFC 3339.
pub type Stamp<'a> = &'a dyn Fn(f64) -> String;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Init,
    Sidecar,
    Regular,
}

pub struct Container {
    pub name: String,
    pub image: String,
    pub role: Role,
    pub state: State,
    pub last_state: Option<State>,
    pub restarts: u32,
    pub ready: bool,
}

struct Condition {
    kind: String,
    holds: bool,
    reason: &'static str,
    message: &'static str,
    since: f64,
}

pub struct Pod {
    pub phase: &'static str,
    /// In the order in which they start.
    pub containers: Vec<Container>,
    pub gates: Vec<String>,
    /// When the kubelet took it on.
    pub admitted: Option<f64>,
    pub rejection: Option<String>,
    pub is_nominated: bool,
    conditions: Vec<Condition>,
}

impl Pod {
    pub fn new(spec: &Value) -> Self {
        let list = |key: &str| spec[key].as_array().into_iter().flatten();
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let first_wait = if list("initContainers").count() > 0 {
            "PodInitializing"
        } else {
            "ContainerCreating"
        };
        let container = |spec: &Value, role| Container {
            name: text(&spec["name"]),
            image: text(&spec["image"]),
            role,
            state: State::waiting(first_wait, ""),
            last_state: None,
            restarts: 0,
            ready: false,
        };
        let init = list("initContainers").map(|spec| {
            container(
                spec,
                if spec["restartPolicy"] == "Always" {
                    Role::Sidecar
                } else {
                    Role::Init
                },
            )
        });
        Self {
            phase: "Pending",
            containers: init
                .chain(list("containers").map(|spec| container(spec, Role::Regular)))
                .collect(),
            gates: list("readinessGates")
                .map(|gate| text(&gate["conditionType"]))
                .collect(),
            admitted: None,
            rejection: None,
            is_nominated: false,
            conditions: Vec::new(),
        }
    }

    /// A condition's time moves only when its status does.
    pub fn set(
        &mut self,
        now: f64,
        kind: &str,
        holds: bool,
        reason: &'static str,
        message: &'static str,
    ) {
        let known = self
            .conditions
            .iter()
            .position(|condition| condition.kind == kind);
        let known = known.map(|index| self.conditions.remove(index));
        let since = known
            .filter(|known| known.holds == holds)
            .map_or(now, |known| known.since);
        self.conditions.push(Condition {
            kind: kind.into(),
            holds,
            reason,
            message,
            since,
        });
    }

    pub fn holds(&self, kind: &str) -> bool {
        self.conditions
            .iter()
            .any(|condition| condition.kind == kind && condition.holds)
    }

    /// For a merge patch, in which null removes a field.
    pub fn status(&self, stamp: Stamp) -> Value {
        let conditions = self.conditions.iter().map(|condition| {
            json!({
                "type": condition.kind,
                "status": if condition.holds { "True" } else { "False" },
                "reason": condition.reason,
                "message": condition.message,
                "lastTransitionTime": stamp(condition.since),
            })
        });
        let mut status = json!({
            "phase": self.phase,
            "conditions": conditions.collect::<Value>(),
            "nominatedNodeName": self.is_nominated.then_some("node-a"),
        });
        if let Some(reason) = &self.rejection {
            (status["reason"], status["message"]) = (
                json!(reason),
                json!("Pod was rejected: the node cannot run it"),
            );
        } else if let Some(admitted) = self.admitted {
            status["startTime"] = json!(stamp(admitted));
            status["initContainerStatuses"] = self.statuses(false, stamp);
            status["containerStatuses"] = self.statuses(true, stamp);
        }
        status
    }

    fn statuses(&self, regular: bool, stamp: Stamp) -> Value {
        let containers = self
            .containers
            .iter()
            .filter(|container| (container.role == Role::Regular) == regular);
        let each = containers.map(|container| {
            json!({
                "name": container.name,
                "image": container.image,
                "imageID": "",
                "ready": container.ready,
                "restartCount": container.restarts,
                "state": container.state.to_json(stamp),
                "lastState": container.last_state.as_ref().map_or(json!({}), |state| state.to_json(stamp)),
            })
        });
        each.collect()
    }
}
