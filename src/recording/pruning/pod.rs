//! What is recorded of a pod, from either encoding. A field that is not named here is not.

use super::writer::{Fields, array, object, string};
use crate::kube::decode::{
    Condition, Container, ContainerStatus, Pod, Probe, Spec, State, Timestamp,
};
use crate::model::{
    COST_ANNOTATION, DO_NOT_DISRUPT, Disruption, EVICTING_ANNOTATION, FieldManager, SAFE_TO_EVICT,
    without_free_text,
};

pub fn write_pod(out: &mut Vec<u8>, pod: &Pod, cost_manager: &dyn Fn() -> Option<FieldManager>) {
    let cost = pod.metadata.annotations.cost.as_ref();
    let manager = cost.and_then(|_| cost_manager());
    object(out, |out| {
        out.object("metadata", |out| metadata(out, pod, manager));
        out.object("spec", |out| spec(out, &pod.spec));
        out.object("status", |out| status(out, pod));
    });
}

fn metadata(out: &mut Fields, pod: &Pod, cost_manager: Option<FieldManager>) {
    let metadata = &pod.metadata;
    string(out.key("name"), &metadata.name);
    out.text("namespace", &metadata.namespace);
    out.text("uid", &metadata.uid);
    out.text("resourceVersion", &metadata.resource_version);
    out.time("creationTimestamp", metadata.creation_timestamp);
    out.time("deletionTimestamp", metadata.deletion_timestamp);
    out.number(
        "deletionGracePeriodSeconds",
        metadata.deletion_grace_period_seconds,
    );
    if !metadata.finalizers.is_empty() {
        array(out.key("finalizers"), &metadata.finalizers, |out, name| {
            string(out, name)
        });
    }
    out.objects(
        "ownerReferences",
        &metadata.owner_references,
        |out, owner| {
            out.text("kind", &owner.kind);
            out.text("name", &owner.name);
            out.text("uid", &owner.uid);
            out.flag("controller", owner.controller);
        },
    );
    out.object("labels", |out| {
        for (key, value) in &metadata.labels {
            string(out.key(key), value);
        }
    });
    let said = &metadata.annotations;
    if said.cost.is_some() || pod.eviction_notes().is_some() {
        out.object("annotations", |out| {
            if let Some(cost) = &said.cost {
                string(out.key(COST_ANNOTATION), cost);
            }
            out.text(DO_NOT_DISRUPT, &said.do_not_disrupt);
            out.text(SAFE_TO_EVICT, &said.safe_to_evict);
            out.text(EVICTING_ANNOTATION, &said.evicting);
        });
    }
    out.objects("managedFields", cost_manager.as_slice(), |out, manager| {
        out.text("manager", &manager.name);
        out.text(
            "operation",
            if manager.applied { "Apply" } else { "Update" },
        );
        out.time("time", Timestamp(manager.at));
        let owned =
            format!(r#"{{"f:metadata":{{"f:annotations":{{"f:{COST_ANNOTATION}":{{}}}}}}}}"#);
        out.key("fieldsV1").extend(owned.as_bytes());
    });
}

fn spec(out: &mut Fields, spec: &Spec) {
    out.text("nodeName", &spec.node_name);
    out.text("restartPolicy", &spec.restart_policy);
    out.objects("initContainers", &spec.init_containers, container);
    out.objects("containers", &spec.containers, container);
    out.objects("schedulingGates", &spec.scheduling_gates, |out, gate| {
        string(out.key("name"), &gate.name)
    });
    out.objects("readinessGates", &spec.readiness_gates, |out, gate| {
        string(out.key("conditionType"), &gate.name)
    });
}

fn container(out: &mut Fields, container: &Container) {
    out.text("name", &container.name);
    out.text("image", &container.image);
    out.text("restartPolicy", &container.restart_policy);
    if let Some(memory) = &container.resources.limits.memory {
        out.object("resources", |out| {
            out.object("limits", |out| string(out.key("memory"), memory))
        });
    }
    out.object("readinessProbe", |out| {
        probe(out, &container.readiness_probe)
    });
    out.object("startupProbe", |out| probe(out, &container.startup_probe));
    out.objects("ports", &container.ports, |out, port| {
        out.text("name", &port.name);
        out.number("containerPort", port.container_port);
        out.text("protocol", &port.protocol);
    });
    if container.lifecycle.has_pre_stop() {
        out.key("lifecycle").extend(br#"{"preStop":{}}"#);
    }
}

fn probe(out: &mut Fields, probe: &Probe) {
    out.number("initialDelaySeconds", probe.initial_delay_seconds);
    out.number("periodSeconds", probe.period_seconds);
    out.number("failureThreshold", probe.failure_threshold);
    out.number("successThreshold", probe.success_threshold);
}

fn status(out: &mut Fields, pod: &Pod) {
    let status = &pod.status;
    out.text("phase", &status.phase);
    out.text("reason", &status.reason);
    out.text(
        "message",
        &without_free_text(&status.reason, &status.message),
    );
    out.text("nominatedNodeName", &status.nominated_node_name);
    out.time("startTime", status.start_time);
    out.objects("conditions", &status.conditions, condition);
    let init = &status.init_container_statuses;
    out.objects("initContainerStatuses", init, container_status);
    out.objects(
        "containerStatuses",
        &status.container_statuses,
        container_status,
    );
}

fn condition(out: &mut Fields, condition: &Condition) {
    out.text("type", &condition.kind);
    out.text("status", &condition.status);
    out.text("reason", &condition.reason);
    // The others only list containers or gates, and every pod has them.
    if &*condition.kind == "PodScheduled" {
        out.text("message", &without_free_text("", &condition.message));
    } else if condition.message.contains(Disruption::SHUTDOWN_PHRASE) {
        out.text("message", Disruption::SHUTDOWN_PHRASE);
    }
    out.time("lastTransitionTime", condition.last_transition_time);
}

fn container_status(out: &mut Fields, status: &ContainerStatus) {
    out.text("name", &status.name);
    out.flag("ready", status.ready);
    out.number("restartCount", status.restart_count);
    out.object("state", |out| state(out, &status.state));
    out.object("lastState", |out| state(out, &status.last_state));
}

fn state(out: &mut Fields, state: &State) {
    if let Some(waiting) = &state.waiting {
        object(out.key("waiting"), |out| {
            out.text("reason", &waiting.reason);
            out.text(
                "message",
                &without_free_text(&waiting.reason, &waiting.message),
            );
        });
    }
    if let Some(running) = &state.running {
        object(out.key("running"), |out| {
            out.time("startedAt", running.started_at)
        });
    }
    if let Some(ended) = &state.terminated {
        object(out.key("terminated"), |out| {
            out.text("reason", &ended.reason);
            if ["StartError", "ContainerCannotRun"].contains(&&*ended.reason) {
                out.text("message", &without_free_text("StartError", &ended.message));
            }
            out.number("exitCode", ended.exit_code);
            out.time("startedAt", ended.started_at);
            out.time("finishedAt", ended.finished_at);
        });
    }
}
