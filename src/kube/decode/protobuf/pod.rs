//! From a pod's message to the struct that its JSON gives.

use bytes::Bytes;
use prost::Message;

use super::messages::{self, Entry};
use crate::kube::decode::backend::{Hook, Lifecycle, Port, Sleep};
use crate::kube::decode::item::{Content, Item};
use crate::kube::decode::managed_fields::ManagedFields;
use crate::kube::decode::meta::{Condition, Metadata, OwnerReference, Str, StringMap, Timestamp};
use crate::kube::decode::pod::{
    Annotations, Container, ContainerStatus, Gate, Limits, Pod, Probe, Resources, Running, Spec,
    State, StateDetail, Status,
};
use crate::model::{
    COST_ANNOTATION, DO_NOT_DISRUPT, EVICTING_ANNOTATION, FieldManager, SAFE_TO_EVICT, Time, Uid,
};

/// One of a shape that we cannot read costs that pod only.
pub fn decode_pod(bytes: Bytes) -> Item {
    let item = with_pod(&bytes, |pod, cost_manager| pod.item(cost_manager));
    item.unwrap_or_else(|| identify(bytes))
}

pub fn with_pod<Made>(
    bytes: &Bytes,
    make: impl FnOnce(&Pod, &dyn Fn() -> Option<FieldManager>) -> Made,
) -> Option<Made> {
    let message = messages::Pod::decode(bytes.clone()).ok()?;
    Some(make(&pod(&message), &|| cost_manager(bytes.clone())))
}

pub fn identify(bytes: Bytes) -> Item {
    let identity = messages::Identified::decode(bytes.clone())
        .unwrap_or_default()
        .metadata;
    let uid = if identity.uid.is_empty() {
        &bytes
    } else {
        &identity.uid
    };
    Item {
        uid: Uid::parse(&Str::of(uid)),
        version: Str::of(&identity.resource_version).text(),
        content: Content::Unreadable,
    }
}

fn cost_manager(bytes: Bytes) -> Option<FieldManager> {
    let entries = messages::Managed::decode(bytes)
        .ok()?
        .metadata
        .managed_fields;
    let entries = entries.iter().map(|entry| {
        (
            Str::of(&entry.manager),
            Str::of(&entry.operation),
            time(&entry.time),
            &*entry.fields.raw,
        )
    });
    ManagedFields::of_entries(entries).of_cost()
}

fn pod(pod: &messages::Pod) -> Pod<'_> {
    let messages::Pod {
        metadata,
        spec,
        status,
    } = pod;
    let metadata = Metadata {
        name: Str::of(&metadata.name),
        namespace: Str::of(&metadata.namespace),
        uid: Str::of(&metadata.uid),
        resource_version: Str::of(&metadata.resource_version),
        creation_timestamp: time(&metadata.creation_timestamp),
        deletion_timestamp: time(&metadata.deletion_timestamp),
        finalizers: metadata.finalizers.iter().map(|it| Str::of(it)).collect(),
        owner_references: metadata.owner_references.iter().map(owner).collect(),
        deletion_grace_period_seconds: metadata.deletion_grace_period_seconds,
        labels: labels(&metadata.labels),
        annotations: Annotations {
            cost: value_of(&metadata.annotations, COST_ANNOTATION),
            do_not_disrupt: value_of(&metadata.annotations, DO_NOT_DISRUPT).unwrap_or_default(),
            safe_to_evict: value_of(&metadata.annotations, SAFE_TO_EVICT).unwrap_or_default(),
            evicting: value_of(&metadata.annotations, EVICTING_ANNOTATION).unwrap_or_default(),
            ..Annotations::default()
        },
        ..Metadata::default()
    };
    let spec = Spec {
        node_name: Str::of(&spec.node_name),
        restart_policy: Str::of(&spec.restart_policy),
        containers: spec.containers.iter().map(container).collect(),
        init_containers: spec.init_containers.iter().map(container).collect(),
        scheduling_gates: spec.scheduling_gates.iter().map(gate).collect(),
        readiness_gates: spec.readiness_gates.iter().map(gate).collect(),
    };
    let status = Status {
        phase: Str::of(&status.phase),
        reason: Str::of(&status.reason),
        message: Str::of(&status.message),
        nominated_node_name: Str::of(&status.nominated_node_name),
        start_time: time(&status.start_time),
        conditions: status.conditions.iter().map(condition).collect(),
        container_statuses: status
            .container_statuses
            .iter()
            .map(container_status)
            .collect(),
        init_container_statuses: status
            .init_container_statuses
            .iter()
            .map(container_status)
            .collect(),
    };
    Pod {
        metadata,
        spec,
        status,
    }
}

fn labels(entries: &[Entry]) -> StringMap<'_> {
    let mut labels = StringMap::new();
    for entry in entries {
        labels.insert(Str::of(&entry.key), Str::of(&entry.value));
    }
    labels
}

fn value_of<'a>(map: &'a [Entry], key: &str) -> Option<Str<'a>> {
    let entry = map.iter().find(|entry| entry.key == key)?;
    Some(Str::of(&entry.value))
}

/// No time is sent as an empty message.
fn time(time: &messages::Time) -> Timestamp {
    let moment = jiff::Timestamp::from_second(time.seconds)
        .ok()
        .filter(|moment| !moment.is_zero());
    Timestamp(moment.map(|moment| Time::from_millis(moment.as_millisecond())))
}

fn count(number: i32) -> u32 {
    number.try_into().unwrap_or(0)
}

fn owner(owner: &messages::OwnerReference) -> OwnerReference<'_> {
    OwnerReference {
        kind: Str::of(&owner.kind),
        name: Str::of(&owner.name),
        uid: Str::of(&owner.uid),
        controller: owner.controller,
        ..OwnerReference::default()
    }
}

fn gate(gate: &messages::Gate) -> Gate<'_> {
    Gate {
        name: Str::of(&gate.name),
    }
}

fn container(container: &messages::Container) -> Container<'_> {
    let memory = container
        .resources
        .limits
        .iter()
        .find(|limit| limit.name == "memory");
    let limits = Limits {
        memory: memory.map(|limit| Str::of(&limit.amount.raw)),
    };
    Container {
        name: Str::of(&container.name),
        image: Str::of(&container.image),
        restart_policy: Str::of(&container.restart_policy),
        termination_message_policy: Str::of(&container.termination_message_policy),
        resources: Resources { limits },
        readiness_probe: probe(&container.readiness_probe),
        startup_probe: probe(&container.startup_probe),
        ports: container.ports.iter().map(port).collect(),
        lifecycle: Lifecycle {
            pre_stop: container.lifecycle.pre_stop.as_ref().map(hook),
        },
    }
}

fn port(port: &messages::Port) -> Port<'_> {
    Port {
        name: Str::of(&port.name),
        container_port: port.container_port.try_into().unwrap_or(0),
        protocol: Str::of(&port.protocol),
    }
}

fn hook(hook: &messages::Hook) -> Hook {
    let sleep = hook.sleep.as_ref().map(|it| Sleep {
        seconds: it.seconds,
    });
    Hook { sleep }
}

fn probe(probe: &messages::Probe) -> Probe {
    Probe {
        initial_delay_seconds: count(probe.initial_delay_seconds),
        period_seconds: count(probe.period_seconds),
        failure_threshold: count(probe.failure_threshold),
        success_threshold: count(probe.success_threshold),
    }
}

fn condition(condition: &messages::Condition) -> Condition<'_> {
    Condition {
        kind: Str::of(&condition.kind),
        status: Str::of(&condition.status),
        reason: Str::of(&condition.reason),
        message: Str::of(&condition.message),
        last_transition_time: time(&condition.last_transition_time),
        last_update_time: Timestamp::default(),
    }
}

fn container_status(status: &messages::ContainerStatus) -> ContainerStatus<'_> {
    ContainerStatus {
        name: Str::of(&status.name),
        ready: status.ready,
        restart_count: count(status.restart_count),
        state: state(&status.state),
        last_state: state(&status.last_state),
    }
}

fn state(state: &messages::State) -> State<'_> {
    let waiting = state.waiting.as_ref().map(|waiting| StateDetail {
        reason: Str::of(&waiting.reason),
        message: Str::of(&waiting.message),
        ..StateDetail::default()
    });
    let terminated = state.terminated.as_ref().map(|ended| StateDetail {
        reason: Str::of(&ended.reason),
        message: Str::of(&ended.message),
        exit_code: ended.exit_code.into(),
        started_at: time(&ended.started_at),
        finished_at: time(&ended.finished_at),
    });
    State {
        waiting: waiting.map(Box::new),
        running: state.running.as_ref().map(|running| Running {
            started_at: time(&running.started_at),
        }),
        terminated: terminated.map(Box::new),
    }
}
