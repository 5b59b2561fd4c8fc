//! Rough controllers for every kind but Deployments.

use serde_json::{Value, json};

use super::kubelet::{self, is_active, ready_since};
use super::store::{Object, Store, copies, name, number};

const HASH: &str = "controller-revision-hash";
const NODES: &str = "abcdef";

pub fn tick(store: &mut Store) {
    for resource in ["statefulsets", "daemonsets"] {
        for workload in copies(store.list(resource)) {
            replace_in_place(store, resource, workload);
        }
    }
    for (resource, revisions) in [
        ("rollouts", "replicasets"),
        ("deploymentconfigs", "replicationcontrollers"),
    ] {
        for workload in copies(store.list(resource)) {
            share_out(store, resource, revisions, workload);
        }
    }
    for resource in ["replicasets", "replicationcontrollers", "jobs"] {
        let is_ours = |it: &Object| it["metadata"]["ownerReferences"][0]["kind"] != "Deployment";
        for workload in store.list(resource).into_iter().filter(is_ours) {
            keep_count(store, resource, Value::clone(&workload));
        }
    }
}

fn active_pods(store: &Store, owner: &Value) -> Vec<Object> {
    store
        .owned_by("pods", owner)
        .into_iter()
        .filter(|pod| is_active(pod))
        .collect()
}

fn count_ready(pods: &[Object]) -> usize {
    pods.iter().filter(|pod| ready_since(pod).is_some()).count()
}

fn report(store: &mut Store, resource: &str, mut workload: Value, pods: usize, ready: usize) {
    workload["status"]["observedGeneration"] = workload["metadata"]["generation"].clone();
    let status = &mut workload["status"];
    status["replicas"] = json!(pods);
    (status["readyReplicas"], status["availableReplicas"]) = (json!(ready), json!(ready));
    store.put(resource, workload);
}

fn keep_count(store: &mut Store, resource: &str, workload: Value) {
    let spec = &workload["spec"];
    let wanted = number(&spec["replicas"])
        .max(number(&spec["parallelism"]))
        .min(200) as usize;
    let pods = active_pods(store, &workload);
    for pod in pods.iter().skip(wanted) {
        kubelet::terminate(store, pod);
    }
    (pods.len()..wanted).for_each(|_| kubelet::create(store, &workload));
    report(store, resource, workload, pods.len(), count_ready(&pods));
}

/// The revisions stay as they are, and the first takes up any change of count.
fn share_out(store: &mut Store, resource: &str, revisions: &str, workload: Value) {
    let mut sets = copies(store.owned_by(revisions, &workload));
    let total = |field: &str| {
        sets.iter()
            .map(|set| number(&set.pointer(field).cloned().unwrap_or_default()))
            .sum::<i64>()
    };
    let (wanted, pods, ready) = (
        total("/spec/replicas"),
        total("/status/replicas"),
        total("/status/readyReplicas"),
    );
    if let Some(first) = sets.first_mut() {
        let size =
            number(&first["spec"]["replicas"]) + number(&workload["spec"]["replicas"]) - wanted;
        first["spec"]["replicas"] = json!(size.max(0));
        store.put(revisions, first.clone());
    }
    report(store, resource, workload, pods as usize, ready as usize);
}

/// One pod at a time, from the last.
fn replace_in_place(store: &mut Store, resource: &str, mut workload: Value) {
    let is_a_daemon = resource == "daemonsets";
    let revision = current_revision(store, &workload);
    let label = match revision.rsplit_once('-') {
        Some((_, hash)) if is_a_daemon => hash,
        _ => &revision,
    };
    let wanted = if is_a_daemon {
        NODES.len()
    } else {
        number(&workload["spec"]["replicas"]).min(200) as usize
    };
    let names: Vec<String> = (0..wanted)
        .map(|index| format!("{}-{index}", name(&workload)))
        .collect();
    for (pod, node) in names.iter().zip(NODES.chars().cycle()) {
        if store.get("pods", pod).is_none() {
            kubelet::create_on(
                store,
                &workload,
                json!({"name": pod, "labels": {HASH: label}}),
                node,
            );
        }
    }
    let pods = active_pods(store, &workload);
    let is_current = |pod: &&Object| pod["metadata"]["labels"][HASH] == label;
    let (ready, updated) = (count_ready(&pods), pods.iter().filter(is_current).count());
    let extra = pods
        .iter()
        .rfind(|pod| !names.iter().any(|wanted| wanted == name(pod)));
    let outdated = pods.iter().rfind(|pod| ready == wanted && !is_current(pod));
    if let Some(pod) = extra.or(outdated) {
        kubelet::terminate(store, pod);
    }
    let status = &mut workload["status"];
    (status["desiredNumberScheduled"], status["updatedReplicas"]) = (json!(wanted), json!(updated));
    status["updateRevision"] = json!(revision);
    if updated == wanted {
        status["currentRevision"] = json!(revision);
    }
    report(store, resource, workload, pods.len(), ready);
}

/// Its name. It is created or renumbered as needed.
fn current_revision(store: &mut Store, workload: &Value) -> String {
    let data = json!({"spec": {"template": workload["spec"]["template"]}});
    let revisions = copies(store.owned_by("controllerrevisions", workload));
    let latest = revisions
        .iter()
        .map(|it| number(&it["revision"]))
        .max()
        .unwrap_or(0);
    let found = revisions.into_iter().find(|it| it["data"] == data);
    let mut current = found.unwrap_or_else(|| {
        let name = format!("{}-{:04x}", name(workload), store.random.u16(..));
        let revision = json!({"metadata": {"name": name}, "data": data, "revision": latest + 1});
        store.create("controllerrevisions", revision, Some(workload))
    });
    if number(&current["revision"]) < latest {
        current["revision"] = json!(latest + 1);
    }
    name(&store.put("controllerrevisions", current)).into()
}
