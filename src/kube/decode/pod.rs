//! A pod: the fields that we read, and the record that they make.

use serde::Deserialize;
use serde::de::IgnoredAny;
use std::rc::Rc;
use std::time::Duration;

use super::backend::{self, Lifecycle, Listener, Port};
use super::item::Item;
use super::meta::{Condition, Metadata, Str, StringMap, Timestamp, condition};
use crate::causes::{
    self, ContainerEvidence, ContainerExit, ContainerRole, ContainerState, Evidence,
};
use crate::model::{
    self, Backend, ContainerEnd, Cost, Deletion, Disruption, Endpoints, EvictionNotes,
    EvictionNotice, FieldManager, HASH_LABEL, HeldBy, Kind, Object, OtherPod, Owner, Phase,
    PodLabel, Protection, Time, Uid,
};

impl Probe {
    fn allowance(&self) -> Duration {
        let tries = u64::from(self.failure_threshold.max(self.success_threshold));
        Duration::from_secs(
            u64::from(self.initial_delay_seconds) + u64::from(self.period_seconds) * tries,
        )
    }
}

impl Container<'_> {
    fn listener(&self) -> Listener<'_> {
        Listener {
            name: &self.name,
            ports: &self.ports,
            // The server gives every probe a period.
            is_probed: self.readiness_probe.period_seconds > 0
                || self.startup_probe.period_seconds > 0,
            has_pre_stop: self.lifecycle.has_pre_stop(),
        }
    }

    /// Under this policy the kubelet puts the end of the log there, and logs are shown only on
    /// request. A container that never started has the runtime's own words.
    fn termination_message<'a>(&self, ended: &'a StateDetail) -> &'a str {
        let may_be_a_log = &*self.termination_message_policy == "FallbackToLogsOnError"
            && !["StartError", "ContainerCannotRun"].contains(&&*ended.reason);
        if may_be_a_log { "" } else { &ended.message }
    }
}

impl State<'_> {
    fn exit(&self, container: &Container) -> Option<ContainerExit<'_>> {
        let ended = self.terminated.as_ref()?;
        Some(ContainerExit {
            code: ended.exit_code,
            reason: &ended.reason,
            message: container.termination_message(ended),
            started: ended.started_at.0,
            finished: ended.finished_at.0,
        })
    }

    fn to_model(&self, container: &Container) -> ContainerState<'_> {
        match (&self.waiting, &self.running) {
            (Some(waiting), _) => ContainerState::Waiting {
                reason: &waiting.reason,
                message: &waiting.message,
            },
            (_, Some(running)) => ContainerState::Running {
                since: running.started_at.0,
            },
            _ => self
                .exit(container)
                .map(ContainerState::Terminated)
                .unwrap_or_default(),
        }
    }
}

impl Pod<'_> {
    /// Init containers first, as they run.
    pub fn containers(&self) -> impl Iterator<Item = ContainerEvidence<'_>> {
        let init = self.spec.init_containers.iter().map(|container| {
            let role = if &*container.restart_policy == "Always" {
                ContainerRole::Sidecar
            } else {
                ContainerRole::Init
            };
            (container, role, &self.status.init_container_statuses)
        });
        let regular = self.spec.containers.iter();
        let regular = regular.map(|container| {
            (
                container,
                ContainerRole::Regular,
                &self.status.container_statuses,
            )
        });
        init.chain(regular).map(|(container, role, statuses)| {
            let status = statuses.iter().find(|status| status.name == container.name);
            ContainerEvidence {
                name: &container.name,
                image: &container.image,
                role,
                ready: status.is_some_and(|status| status.ready),
                restarts: status.map_or(0, |status| status.restart_count),
                state: status
                    .map(|status| status.state.to_model(container))
                    .unwrap_or_default(),
                last_exit: status.and_then(|status| status.last_state.exit(container)),
                memory_limit: container.resources.limits.memory.as_deref(),
                probe_allowance: container
                    .startup_probe
                    .allowance()
                    .saturating_add(container.readiness_probe.allowance()),
            }
        })
    }

    pub fn default_container(&self) -> &str {
        &self.metadata.annotations.default_container
    }

    fn condition(&self, kind: &str) -> Option<causes::Condition<'_>> {
        condition(&self.status.conditions, kind).map(|found| causes::Condition {
            holds: found.holds(),
            reason: &found.reason,
            message: &found.message,
            changed: found.last_transition_time.0,
        })
    }

    pub fn evidence(&self) -> Evidence<'_> {
        let gates = self.spec.readiness_gates.iter().map(|gate| &*gate.name);
        Evidence {
            containers: self.containers().collect(),
            scheduled: self.condition("PodScheduled"),
            initialized: self.condition("Initialized"),
            sandbox_ready: self.condition("PodReadyToStartContainers"),
            is_nominated: !self.status.nominated_node_name.is_empty(),
            runs_to_completion: ["Never", "OnFailure"].contains(&&*self.spec.restart_policy),
            ready: self.condition("Ready"),
            containers_ready: self.condition("ContainersReady"),
            scheduling_gates: self
                .spec
                .scheduling_gates
                .iter()
                .map(|gate| &*gate.name)
                .collect(),
            unmet_readiness_gates: gates
                .filter(|gate| !self.condition(gate).is_some_and(|met| met.holds))
                .collect(),
            reason: &self.status.reason,
            message: &self.status.message,
        }
    }

    /// The kubelet first sets Ready, to False, when it takes the pod on.
    fn lost_readiness(&self, changed: Option<Time>) -> bool {
        let started = self.status.start_time.0;
        changed > Some(started.unwrap_or(self.metadata.created()) + Duration::from_secs(1))
    }

    fn has_restarted(&self) -> bool {
        let regular = self.status.container_statuses.iter();
        let mut statuses = regular.chain(&self.status.init_container_statuses);
        statuses.any(|status| status.restart_count > 0)
    }

    fn cost(&self, cost_manager: impl FnOnce() -> Option<FieldManager>) -> Option<Box<Cost>> {
        let text = self.metadata.annotations.cost.as_ref()?.text();
        Some(Box::new(Cost {
            text,
            manager: cost_manager(),
        }))
    }

    fn deletion(&self) -> Option<Box<Deletion>> {
        let deadline = self.metadata.deletion_timestamp.0?;
        let finalizers: Vec<&str> = self
            .metadata
            .finalizers
            .iter()
            .map(|finalizer| &**finalizer)
            .collect();
        let grace = self.metadata.deletion_grace_period_seconds;
        let grace = Duration::from_secs(grace.try_into().unwrap_or(0));
        let (began, ready) = (
            deadline - grace,
            self.condition("Ready").unwrap_or_default(),
        );
        let was_ready_until_then =
            ready.changed >= Some(began) && self.lost_readiness(ready.changed);
        Some(Box::new(Deletion {
            deadline,
            finalizers: finalizers.join(", ").into(),
            began,
            grace,
            was_ready: ready.holds || was_ready_until_then,
            exits: self.exits().unwrap_or_default(),
        }))
    }

    /// `None` unless every container has ended.
    fn exits(&self) -> Option<Box<[ContainerEnd]>> {
        let mut exits = Vec::new();
        for container in self
            .containers()
            .filter(|it| it.role != ContainerRole::Init)
        {
            let ContainerState::Terminated(exit) = container.state else {
                return None;
            };
            exits.push(ContainerEnd {
                container: container.name.into(),
                is_sidecar: container.role == ContainerRole::Sidecar,
                was_killed: exit.code == 137,
                ran_out_of_memory: exit.reason == "OOMKilled",
                finished: exit
                    .finished
                    .filter(|_| exit.reason != "ContainerStatusUnknown"),
            });
        }
        exits.sort_by_key(|exit| exit.is_sidecar);
        Some(exits.into())
    }

    fn disruption(&self) -> Option<Disruption> {
        let target = self.condition("DisruptionTarget").filter(|it| it.holds)?;
        Some(Disruption::of(target.reason, target.message))
    }

    pub fn eviction_notes(&self) -> Option<Box<EvictionNotes>> {
        let said = &self.metadata.annotations;
        let started = self.status.start_time.0.unwrap_or(self.metadata.created());
        let notes = EvictionNotes {
            protection: Protection::of(&said.do_not_disrupt, &said.safe_to_evict, started),
            notice: EvictionNotice::decode(&said.evicting, self.metadata.version()),
        };
        (notes != EvictionNotes::default()).then(|| Box::new(notes))
    }

    fn backend(&self) -> Rc<Backend> {
        let init = self.spec.init_containers.iter();
        let sidecars = init.filter(|it| &*it.restart_policy == "Always");
        let lasting = self.spec.containers.iter().chain(sidecars);
        backend::of_pod(&self.metadata.labels, lasting.map(Container::listener))
    }

    fn label(&self, key: &str) -> &str {
        self.metadata.labels.get(key).map_or("", |value| value)
    }

    /// `None` once it has ended.
    fn as_another_pod(&self) -> Option<Object> {
        if ["Succeeded", "Failed"].contains(&&*self.status.phase) {
            return None;
        }
        let is_ready = self.condition("Ready").is_some_and(|ready| ready.holds);
        let is_terminating = self.metadata.deletion_timestamp.0.is_some();
        Some(Object::OtherPod(Box::new(OtherPod {
            uid: self.metadata.uid(),
            namespace: self.metadata.namespace.text(),
            backend: self.backend(),
            endpoints: Endpoints::of_pod(is_ready, is_terminating),
        })))
    }

    /// The revision that it belongs to.
    fn owner(&self) -> Option<(Uid, Owner)> {
        let controller = self.metadata.controller()?;
        let uid = Uid::parse(&controller.uid);
        let mut owner = Owner {
            namespace: self.metadata.namespace.text(),
            name: controller.name.text(),
            named_after: None,
            workload: None,
        };
        if &*controller.kind == Kind::ReplicaSet.name() {
            let without_hash = controller.name.strip_suffix(self.label(HASH_LABEL));
            owner.named_after = without_hash
                .and_then(|name| name.strip_suffix('-'))
                .map(Into::into);
            return Some((uid, owner));
        }
        let label = self.label("controller-revision-hash");
        owner.name = match Kind::named(&controller.kind)?.spec().revisions {
            HeldBy::Itself => return Some((uid, owner)),
            HeldBy::ControllerRevisions {
                pod_label: PodLabel::Name,
            } => label.into(),
            HeldBy::ControllerRevisions {
                pod_label: PodLabel::Hash,
            } => owner.name + "-" + label,
            HeldBy::ReplicaSets { .. } | HeldBy::ReplicationControllers { .. } => {
                return None;
            }
        };
        Some((
            uid.child(&owner.name),
            Owner {
                workload: Some(uid),
                ..owner
            },
        ))
    }

    fn to_object(&self, cost_manager: impl FnOnce() -> Option<FieldManager>) -> Option<Object> {
        let (metadata, (revision, owner)) = (&self.metadata, self.owner()?);
        let ready = self.condition("Ready").unwrap_or_default();
        let mut pod = model::Pod {
            uid: metadata.uid(),
            version: metadata.version(),
            name: (*metadata.name).into(),
            owner: revision,
            node: self.spec.node_name.text().into(),
            created: metadata.created(),
            phase: match &*self.status.phase {
                "Running" => Phase::Running,
                "Succeeded" => Phase::Succeeded,
                "Failed" => Phase::Failed,
                "Unknown" => Phase::Unknown,
                _ => Phase::Pending,
            },
            ready: ready.holds,
            ready_changed: ready.changed,
            has_been_ready: ready.holds || self.lost_readiness(ready.changed),
            containers_ready: 0,
            containers: 0,
            restarts: 0,
            sidecar_restarts: 0,
            cost: self.cost(cost_manager),
            deletion: self.deletion(),
            disruption: self.disruption(),
            eviction_notes: self.eviction_notes(),
            backend: self.backend(),
            diagnosis: if ready.holds && !self.has_restarted() {
                None
            } else {
                causes::diagnose(&self.evidence()).map(Into::into)
            },
        };
        for container in self.containers() {
            let restarts = match container.role {
                ContainerRole::Init => continue,
                ContainerRole::Regular => &mut pod.restarts,
                ContainerRole::Sidecar => &mut pod.sidecar_restarts,
            };
            *restarts = container.restarts.max(*restarts);
            pod.containers = pod.containers.saturating_add(1);
            pod.containers_ready = pod.containers_ready.saturating_add(container.ready.into());
        }
        Some(Object::Pod(Box::new(pod), owner))
    }

    /// Managed fields are large, so only a cost has them read.
    pub(super) fn item(&self, cost_manager: impl FnOnce() -> Option<FieldManager>) -> Item {
        let object = self.to_object(cost_manager);
        Item::new(&self.metadata, object.or_else(|| self.as_another_pod()))
    }
}

#[derive(Deserialize)]
pub struct Pod<'a> {
    #[serde(borrow)]
    pub metadata: Metadata<'a, StringMap<'a>, Annotations<'a>, IgnoredAny>,
    #[serde(default)]
    pub spec: Spec<'a>,
    #[serde(default)]
    pub status: Status<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Annotations<'a> {
    #[serde(borrow, rename = "controller.kubernetes.io/pod-deletion-cost")]
    pub cost: Option<Str<'a>>,
    #[serde(rename = "kubectl.kubernetes.io/default-container")]
    pub default_container: Str<'a>,
    #[serde(rename = "karpenter.sh/do-not-disrupt")]
    pub do_not_disrupt: Str<'a>,
    #[serde(rename = "cluster-autoscaler.kubernetes.io/safe-to-evict")]
    pub safe_to_evict: Str<'a>,
    #[serde(rename = "rollout-top/evicting")]
    pub evicting: Str<'a>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Spec<'a> {
    #[serde(borrow)]
    pub node_name: Str<'a>,
    pub restart_policy: Str<'a>,
    pub containers: Vec<Container<'a>>,
    pub init_containers: Vec<Container<'a>>,
    pub scheduling_gates: Vec<Gate<'a>>,
    pub readiness_gates: Vec<Gate<'a>>,
}

#[derive(Deserialize)]
pub struct Gate<'a> {
    #[serde(borrow, alias = "conditionType")]
    pub name: Str<'a>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Container<'a> {
    #[serde(borrow)]
    pub name: Str<'a>,
    pub image: Str<'a>,
    pub restart_policy: Str<'a>,
    pub termination_message_policy: Str<'a>,
    pub resources: Resources<'a>,
    pub readiness_probe: Probe,
    pub startup_probe: Probe,
    pub ports: Vec<Port<'a>>,
    pub lifecycle: Lifecycle,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Resources<'a> {
    #[serde(borrow)]
    pub limits: Limits<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Limits<'a> {
    #[serde(borrow)]
    pub memory: Option<Str<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Probe {
    pub initial_delay_seconds: u32,
    pub period_seconds: u32,
    pub failure_threshold: u32,
    pub success_threshold: u32,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Status<'a> {
    #[serde(borrow)]
    pub phase: Str<'a>,
    pub reason: Str<'a>,
    pub message: Str<'a>,
    pub nominated_node_name: Str<'a>,
    pub start_time: Timestamp,
    pub conditions: Vec<Condition<'a>>,
    pub container_statuses: Vec<ContainerStatus<'a>>,
    pub init_container_statuses: Vec<ContainerStatus<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ContainerStatus<'a> {
    #[serde(borrow)]
    pub name: Str<'a>,
    pub ready: bool,
    pub restart_count: u32,
    pub state: State<'a>,
    pub last_state: State<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct State<'a> {
    #[serde(borrow)]
    pub waiting: Option<Box<StateDetail<'a>>>,
    pub running: Option<Running>,
    pub terminated: Option<Box<StateDetail<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Running {
    pub started_at: Timestamp,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct StateDetail<'a> {
    #[serde(borrow)]
    pub reason: Str<'a>,
    pub message: Str<'a>,
    pub exit_code: i64,
    pub started_at: Timestamp,
    pub finished_at: Timestamp,
}
