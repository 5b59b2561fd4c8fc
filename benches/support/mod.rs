//! Production-sized objects, and measuring a process. Linux only, since it reads /proc.
#![allow(dead_code)]

pub mod slow_link;

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::harness::{Deployment, Namespace, container_status, name_of, pod_status};

pub fn deployment(name: &str, replicas: usize) -> Deployment {
    let container = |name: &str| {
        let variables = (0..10).map(|index| {
            json!({"name": format!("SETTING_NUMBER_{index}"),
            "value": format!("a-value-of-ordinary-length-{index}")})
        });
        let probe = json!({"httpGet": {"path": "/healthz", "port": 8080}});
        json!({"name": name, "image": format!("registry.example.com/shop/{name}:1.24.3"),
            "env": variables.collect::<Vec<_>>(),
            "ports": [{"name": name, "containerPort": 8080}], "readinessProbe": probe,
            "resources": {"requests": {"cpu": "100m", "memory": "128Mi"},
            "limits": {"memory": "512Mi"}}})
    };
    Deployment::new(name, replicas as u32).with(
        "spec.template.spec.containers",
        json!([container("app"), container("proxy")]),
    )
}

pub fn status(ready: bool) -> Value {
    // Long enough ago that an unready pod counts as failing at once.
    let started = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(1);
    let running = json!({"running": {"startedAt": format!("{started:.0}")}});
    let mut containers =
        ["app", "proxy"].map(|name| container_status(name, ready, 0, running.clone()));
    containers.iter_mut().for_each(|container| {
        container["containerID"] = json!(format!("containerd://{}", "c0ffee42".repeat(8)))
    });
    pod_status(ready, containers.into())
}

/// Writes a complete Deployment as its controllers and kubelets would have left it.
pub fn create(ns: &Namespace, name: &str, pods: impl ExactSizeIterator<Item = String>) {
    let (replicas, manifest) = (pods.len(), deployment(name, pods.len()));
    let owned_by = |owner: &Value| {
        json!([{"apiVersion": "apps/v1", "kind": owner["kind"],
        "name": name_of(owner), "uid": owner["metadata"]["uid"], "controller": true}])
    };
    let counts = json!({"observedGeneration": 1, "replicas": replicas, "updatedReplicas": replicas,
        "readyReplicas": replicas, "availableReplicas": replicas});
    let parent = ns.create_workload(&manifest);
    let (set_name, labels) = (
        format!("{name}-7d9f55c4b8"),
        json!({"app": name, "pod-template-hash": "7d9f55c4b8"}),
    );
    let metadata = json!({"name": set_name, "labels": labels,
        "annotations": {"deployment.kubernetes.io/revision": "1"},
        "ownerReferences": owned_by(&parent)});
    let set = ns.create_workload(
        &manifest
            .of_kind("apps/v1", "ReplicaSet")
            .with("metadata", metadata)
            .with("spec.template.metadata.labels", labels.clone()),
    );
    ns.patch(
        &format!("deployments/{name}/status"),
        json!({"status": counts}),
    );
    ns.patch(
        &format!("replicasets/{set_name}/status"),
        json!({"status": counts}),
    );
    for (index, suffix) in pods.enumerate() {
        let (pod, mut spec) = (
            format!("{set_name}-{suffix}"),
            set["spec"]["template"]["spec"].clone(),
        );
        spec["nodeName"] = json!(format!("node-{index}"));
        ns.post(
            "pods",
            json!({"metadata": {"name": pod, "labels": labels, "ownerReferences": owned_by(&set)},
                "spec": spec}),
        );
        ns.set_status(&pod, status(true));
    }
}

/// Of all its threads. Unlike the totals in `stat`, it is not rounded to 10 ms, but it leaves out
/// threads that have ended, so the larger of the two is taken.
pub fn cpu_time(pid: u32) -> Duration {
    let threads = std::fs::read_dir(format!("/proc/{pid}/task"))
        .unwrap()
        .flatten();
    let each = threads.filter_map(|thread| {
        let schedule = std::fs::read_to_string(thread.path().join("schedstat")).ok()?;
        schedule.split(' ').next()?.parse::<u64>().ok()
    });
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    let user_and_system = stat
        .rsplit_once(") ")
        .unwrap()
        .1
        .split(' ')
        .skip(11)
        .take(2);
    let ticks: u64 = user_and_system
        .map(|ticks| ticks.parse::<u64>().unwrap())
        .sum();
    Duration::from_nanos(each.sum()).max(Duration::from_millis(10 * ticks))
}

pub fn mebibytes(pid: u32, figure: &str) -> f64 {
    crate::harness::resident_kib(pid, figure) as f64 / 1_024.0
}

pub fn seconds<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let started = Instant::now();
    let result = work();
    (started.elapsed().as_secs_f64(), result)
}

pub fn percentile(figures: impl IntoIterator<Item = f64>, percent: usize) -> f64 {
    let mut figures: Vec<f64> = figures.into_iter().collect();
    figures.sort_by(f64::total_cmp);
    figures[(figures.len() * percent / 100).min(figures.len() - 1)]
}
