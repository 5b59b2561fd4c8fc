//! A rough Deployment, ReplicaSet and autoscaler controller.

use serde_json::{Value, json};
use std::cmp::Reverse;

use super::kubelet::{self, is_active, ready_since};
use super::other_kinds;
use super::store::{Object, Store, copies, name, number, time};

const REVISION: &str = "deployment.kubernetes.io/revision";
const SIZED_FOR: &str = "deployment.kubernetes.io/desired-replicas";
const SIZED_WITHIN: &str = "deployment.kubernetes.io/max-replicas";

struct Set {
    object: Value,
    pods: Vec<Object>,
    size: i64,
    available: i64,
}

impl Set {
    fn annotation(&self, key: &str) -> i64 {
        number(&self.object["metadata"]["annotations"][key])
    }
}

pub fn tick(store: &mut Store, now: i64) {
    store.now = now;
    kubelet::tick(store);
    if now % 15 == 0 {
        autoscale(store);
    }
    for deployment in copies(store.list("deployments")) {
        sync(store, deployment);
    }
    other_kinds::tick(store);
}

fn autoscale(store: &mut Store) {
    for autoscaler in store.list("horizontalpodautoscalers").iter() {
        let Some(mut target) = store
            .get("deployments", name(autoscaler))
            .filter(|target| target["spec"]["replicas"] != 0)
        else {
            continue;
        };
        let (min, max) = (
            number(&autoscaler["spec"]["minReplicas"]),
            number(&autoscaler["spec"]["maxReplicas"]),
        );
        target["spec"]["replicas"] = json!(number(&target["spec"]["replicas"]).max(min).min(max));
        store.put("deployments", target);
    }
}

fn sync(store: &mut Store, mut deployment: Value) {
    let spec = deployment["spec"].clone();
    let replicas = number(&spec["replicas"]);
    let limit = |field: &str, rounding: i64| {
        let limit = &spec["strategy"]["rollingUpdate"][field];
        limit
            .as_str()
            .and_then(|percent| percent.strip_suffix('%'))
            .map_or(number(limit), |percent| {
                (number(&json!(percent)) * replicas + rounding) / 100
            })
    };
    let (surge, unavailable) = (limit("maxSurge", 99), limit("maxUnavailable", 0));
    let (ceiling, floor) = (
        if replicas == 0 { 0 } else { replicas + surge },
        replicas - unavailable.max((surge == 0).into()),
    );
    let mut sets = revisions(store, &deployment);
    let Some(newest) = sets.len().checked_sub(1) else {
        return;
    };
    let total = |sets: &[Set]| sets.iter().map(|set| set.size).sum::<i64>();
    let live = sets.iter().filter(|set| set.size > 0).count();

    if sets
        .iter()
        .any(|set| set.size > 0 && set.annotation(SIZED_FOR) != replicas)
    {
        let within = if live == 1 { replicas } else { ceiling };
        let largest = (0..sets.len())
            .max_by_key(|index| (sets[*index].size, Reverse(*index)))
            .unwrap_or(newest);
        sets.iter_mut().for_each(|set| {
            set.size = (2 * set.size * ceiling + set.annotation(SIZED_WITHIN))
                / (2 * set.annotation(SIZED_WITHIN)).max(1)
        });
        sets[largest].size = (sets[largest].size + within - total(&sets)).max(0);
    } else if spec["paused"] != true && spec["strategy"]["type"] == "Recreate" {
        sets[..newest].iter_mut().for_each(|set| set.size = 0);
        if sets[..newest].iter().all(|set| set.pods.is_empty()) {
            sets[newest].size = replicas;
        }
    } else if spec["paused"] != true {
        sets[newest].size = (sets[newest].size + (ceiling - total(&sets)).max(0)).min(replicas);
        let mut spare = sets
            .iter()
            .map(|set| set.available.min(set.size))
            .sum::<i64>()
            - floor;
        let mut allowance = total(&sets[..newest]) + sets[newest].available - floor;
        for set in &mut sets[..newest] {
            let healthy = spare.clamp(0, set.available.min(set.size));
            let cut = ((set.size - set.available).max(0) + healthy)
                .min(allowance)
                .max(0);
            (set.size, spare, allowance) = (set.size - cut, spare - healthy, allowance - cut);
        }
    }

    let siblings: Vec<Object> = sets
        .iter()
        .flat_map(|set| set.pods.iter().filter(|pod| is_active(pod)).cloned())
        .collect();
    for set in &mut sets {
        if set.object["spec"]["replicas"] != set.size {
            let message = format!("Scaled replica set {} to {}", name(&set.object), set.size);
            store.announce(&deployment, "Normal", "ScalingReplicaSet", &message);
        }
        let annotations = &mut set.object["metadata"]["annotations"];
        (annotations[SIZED_FOR], annotations[SIZED_WITHIN]) =
            (json!(replicas.to_string()), json!(ceiling.to_string()));
        set.object["spec"]["replicas"] = json!(set.size);
        let ready = set
            .pods
            .iter()
            .filter(|pod| is_active(pod) && ready_since(pod).is_some())
            .count() as i64;
        set.object["status"] = json!({
            "replicas": set.size,
            "readyReplicas": ready.min(set.size),
            "availableReplicas": set.available.min(set.size),
        });
        manage_pods(store, set, &siblings);
        store.put("replicasets", set.object.clone());
    }
    let available: i64 = sets.iter().map(|set| set.available.min(set.size)).sum();
    let finished = [total(&sets), sets[newest].size, available] == [replicas; 3];
    let mut status = json!({"replicas": total(&sets), "updatedReplicas": sets[newest].size,
        "availableReplicas": available});
    if status
        .as_object()
        .into_iter()
        .flatten()
        .any(|(field, count)| deployment["status"][field] != *count)
    {
        let reason = if finished {
            "NewReplicaSetAvailable"
        } else {
            "ReplicaSetUpdated"
        };
        status["conditions"] = json!([{"type": "Progressing", "status": "True", "reason": reason,
            "lastUpdateTime": time(store.now)}]);
        deployment["status"] = status;
    }
    deployment["status"]["observedGeneration"] = deployment["metadata"]["generation"].clone();
    store.put("deployments", deployment);
}

/// Oldest first, with the one that has the Deployment's template last. It is created or renumbered
/// as needed.
fn revisions(store: &mut Store, deployment: &Value) -> Vec<Set> {
    let (mut objects, template) = (
        copies(store.owned_by("replicasets", deployment)),
        &deployment["spec"]["template"],
    );
    let revision = |object: &Value| number(&object["metadata"]["annotations"][REVISION]);
    objects.sort_by_key(|object| (object["spec"]["template"] == *template, revision(object)));
    let next = objects.iter().map(revision).max().unwrap_or(0) + 1;
    if objects
        .last()
        .is_none_or(|newest| newest["spec"]["template"] != *template)
        && deployment["spec"]["paused"] != true
    {
        let metadata = json!({"name": format!("{}-{:04x}", name(deployment), store.random.u16(..)),
            "annotations": deployment["metadata"]["annotations"]});
        let object = json!({"kind": "ReplicaSet", "metadata": metadata,
            "spec": {"replicas": 0, "template": template}});
        objects.push(store.create("replicasets", object, Some(deployment)));
    }
    if let Some(newest) = objects
        .last_mut()
        .filter(|newest| revision(newest) != next - 1 || next == 1)
    {
        newest["metadata"]["annotations"][REVISION] = json!(next.to_string());
    }
    let held_until = store.now - number(&deployment["spec"]["minReadySeconds"]);
    let sets = objects.into_iter().map(|object| {
        let pods = store.owned_by("pods", &object);
        let available = pods
            .iter()
            .filter(|pod| {
                is_active(pod) && ready_since(pod).is_some_and(|since| since <= held_until)
            })
            .count() as i64;
        Set {
            size: number(&object["spec"]["replicas"]),
            object,
            pods,
            available,
        }
    });
    sets.collect()
}

fn manage_pods(store: &mut Store, set: &Set, siblings: &[Object]) {
    let mut active: Vec<&Object> = set.pods.iter().filter(|pod| is_active(pod)).collect();
    let excess = active.len() as i64 - set.size;
    if excess == 0 {
        return;
    }
    active.sort_by_cached_key(|pod| {
        let cost =
            number(&pod["metadata"]["annotations"]["controller.kubernetes.io/pod-deletion-cost"]);
        let crowding = siblings
            .iter()
            .filter(|other| other["spec"]["nodeName"] == pod["spec"]["nodeName"])
            .count();
        let age =
            ready_since(pod).map(|since| ((store.now - since).max(1) * 1_000_000_000).ilog2());
        (
            pod["status"]["phase"] == "Running",
            age.is_some(),
            cost,
            Reverse(crowding),
            age,
            pod["metadata"]["uid"].to_string(),
        )
    });
    active
        .into_iter()
        .take(excess.max(0) as usize)
        .for_each(|pod| kubelet::terminate(store, pod));
    // A demo has no need of more, whatever is typed.
    (excess..0)
        .take(200usize.saturating_sub(set.pods.len()))
        .for_each(|_| kubelet::create(store, &set.object));
}
