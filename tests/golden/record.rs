//! Makes `objects.json` on a real control plane. Names and times differ each time, so every
//! golden file changes with it.

use std::sync::Arc;

use jiff::{RoundMode, SignedDuration, Timestamp, TimestampRound, Unit};
use serde_json::{Value, json};

use crate::harness::{ControlPlane, Deployment, Namespace, Options, find_or_install};
use crate::server::FILE;

const RESOURCES: [&str; 13] = [
    "deployments",
    "statefulsets",
    "daemonsets",
    "jobs",
    "deploymentconfigs",
    "rollouts",
    "replicationcontrollers",
    "controllerrevisions",
    "replicasets",
    "pods",
    "horizontalpodautoscalers",
    "poddisruptionbudgets",
    "events?fieldSelector=type%3DWarning",
];

#[test]
#[ignore = "rewrites objects.json"]
fn record() {
    find_or_install().unwrap();
    let plane = Arc::new(ControlPlane::start(Options::default()));
    plane.install_add_ons();
    let ns = Namespace::named(&plane, "shop");
    deployments(&ns);
    built_in_kinds(&ns);
    add_on_kinds(&ns);
    ns.deploy(Deployment::new("quota", 1));
    ns.limit_pods(1);
    ns.scale("quota", 2);
    ns.await_status("quota", |status| status["causes"][0]["id"] == "quota");

    // Ages are then in whole hours, and far from the edge of one.
    let whole_minute = TimestampRound::new()
        .smallest(Unit::Minute)
        .mode(RoundMode::Trunc);
    let date = Timestamp::now().round(whole_minute).unwrap() + SignedDuration::from_mins(150);
    let mut lines = vec![format!(
        r#""date": "{}""#,
        date.strftime("%a, %d %b %Y %H:%M:%S GMT")
    )];
    for resource in RESOURCES {
        let items: Vec<String> = ns.list(resource).into_iter().map(slim).collect();
        let name = resource.split('?').next().unwrap();
        lines.push(format!("\"{name}\": [\n{}\n]", items.join(",\n")));
    }
    std::fs::write(FILE, format!("{{\n{}\n}}\n", lines.join(",\n"))).unwrap();
}

/// Only a workload's managers are read.
fn slim(mut object: Value) -> String {
    if object["metadata"]["ownerReferences"].is_array() || object["involvedObject"].is_object() {
        object["metadata"]
            .as_object_mut()
            .unwrap()
            .remove("managedFields");
    }
    object.to_string()
}

fn deployments(ns: &Namespace) {
    let applied = json!({"spec": {"replicas": 3}}).to_string();
    let annotations = json!({
        "kubectl.kubernetes.io/last-applied-configuration": applied,
        "kubernetes.io/change-cause": "first",
        "meta.helm.sh/release-name": "shop",
    });
    ns.deploy(Deployment::new("web", 3).with("metadata.annotations", annotations));
    ns.deploy(Deployment::new("stuck", 4));
    ns.deploy(Deployment::new("draining", 2).held().grace(86_400));
    ns.deploy(Deployment::new("held", 4));
    ns.deploy(Deployment::new("paused", 2));
    for name in ["web", "draining", "held"] {
        ns.release(name, "2");
        ns.await_available(name);
    }
    ns.run("policy held termination-complete --hold 1s --yes")
        .succeeded();
    ns.await_state("held", "complete");
    ns.release("stuck", "oom");
    ns.await_status("stuck", |status| status["pods"]["failing"] == 2);
    ns.patch("deployments/paused", json!({"spec": {"paused": true}}));
    ns.autoscale("web", 2, 5);
    let spec = json!({"minAvailable": 3, "selector": {"matchLabels": {"app": "web"}}});
    ns.post(
        "poddisruptionbudgets",
        json!({"metadata": {"name": "web"}, "spec": spec}),
    );
}

fn built_in_kinds(ns: &Namespace) {
    let legacy = Deployment::new("legacy", 2).of_kind("v1", "ReplicationController");
    let workloads = [
        Deployment::stateful_set("db", 3),
        Deployment::stateful_set("broken", 2),
        Deployment::daemon_set("agent"),
        Deployment::new("bare", 3).of_kind("apps/v1", "ReplicaSet"),
        legacy.with("spec.selector", json!({"app": "legacy"})),
        Deployment::job("seed"),
    ];
    for workload in &workloads {
        ns.create_workload(workload);
    }
    ns.run("wait db broken agent bare legacy").succeeded();
    ns.release("statefulsets/db", "2");
    ns.release("daemonsets/agent", "2");
    ns.release("statefulsets/broken", "crash");
    ns.run("wait db agent").succeeded();
    ns.await_state("broken", "stalled");
}

fn add_on_kinds(ns: &Namespace) {
    let shift = Deployment::new("shift", 2).of_kind("apps.openshift.io/v1", "DeploymentConfig");
    let shift = ns.create_workload(&shift.with("spec.selector", json!({"app": "shift"})));
    let number = json!({"openshift.io/deployment-config.latest-version": "1"});
    let child =
        Deployment::child_of(&shift, "shift-1", 2, number).of_kind("v1", "ReplicationController");
    ns.create_workload(&child.with("spec.selector", json!({"revision": "shift-1"})));
    let status = json!({
        "observedGeneration": 1, "latestVersion": 1,
        "replicas": 2, "updatedReplicas": 2, "availableReplicas": 2,
        "conditions": [
            {"type": "Progressing", "status": "True",
            "reason": "NewReplicationControllerAvailable"},
        ],
    });
    ns.patch("deploymentconfigs/shift/status", json!({"status": status}));

    let steps = json!([{"setWeight": 20}, {"pause": {"duration": "10m"}}]);
    let canary = Deployment::new("canary", 3).of_kind("argoproj.io/v1alpha1", "Rollout");
    let canary = ns.create_workload(&canary.with("spec.strategy.canary.steps", steps));
    for (name, revision, replicas) in [("canary-aaa", "1", 2), ("canary-bbb", "2", 1)] {
        let number = json!({"rollout.argoproj.io/revision": revision});
        let child = Deployment::child_of(&canary, name, replicas, number);
        ns.create_workload(&child.of_kind("apps/v1", "ReplicaSet"));
    }
    let status = json!({
        "observedGeneration": "1", "phase": "Paused", "stableRS": "aaa", "currentPodHash": "bbb",
        "currentStepIndex": 1, "pauseConditions": [{"reason": "CanaryPauseStep"}],
        "replicas": 3, "updatedReplicas": 1, "availableReplicas": 3,
    });
    ns.patch("rollouts/canary/status", json!({"status": status}));
    ns.await_state("shift", "complete");
    ns.await_status("canary", |status| status["pods"]["ready"] == 3);
}
