//! Starts, crashes and stops the demo's pods, and writes their logs.

use serde_json::{Value, json};

use super::store::{Store, name, number, seconds, time};

/// Its pods run out of memory.
pub const BAD_IMAGE: &str = "shop/checkout:2.4.0";

pub fn is_active(pod: &Value) -> bool {
    pod["metadata"]["deletionTimestamp"].is_null()
}

pub fn ready_since(pod: &Value) -> Option<i64> {
    let ready = &pod["status"]["conditions"][0];
    if ready["status"] == "True" {
        seconds(&ready["lastTransitionTime"])
    } else {
        None
    }
}

fn crashes(pod: &Value) -> bool {
    pod["spec"]["containers"][0]["image"] == BAD_IMAGE
}

/// A number from 0 to 3 that is always the same for a pod.
fn temperament(pod: &Value) -> i64 {
    name(pod).bytes().map(i64::from).sum::<i64>() % 4
}

pub fn create(store: &mut Store, replica_set: &Value) {
    let suffix: String = (0..5)
        .filter_map(|_| store.random.choice(*b"bcdfghjklmnpqrstvwxz2456789"))
        .map(char::from)
        .collect();
    let waiting = json!([{"name": "app", "state": {"waiting": {"reason": "ContainerCreating"}}}]);
    let mut pod = json!({"metadata": {"name": format!("{}-{suffix}", name(replica_set))},
        "spec": replica_set["spec"]["template"]["spec"], "status": {"phase": "Pending",
        "containerStatuses": waiting}});
    pod["spec"]["nodeName"] = json!(format!("node-{}", store.random.char('a'..='f')));
    let pod = store.create("pods", pod, Some(("ReplicaSet", replica_set)));
    store.announce(
        "ReplicaSet",
        replica_set,
        "Normal",
        "SuccessfulCreate",
        &format!("Created pod: {}", name(&pod)),
    );
}

pub fn terminate(store: &mut Store, mut pod: Value) {
    let grace = if ready_since(&pod).is_some() {
        number(&pod["spec"]["terminationGracePeriodSeconds"])
    } else {
        5
    };
    pod["metadata"]["deletionTimestamp"] = json!(time(store.now + grace));
    store.put("pods", pod);
}

pub fn tick(store: &mut Store) {
    for mut pod in store.list("pods") {
        let age = store.now - seconds(&pod["metadata"]["creationTimestamp"]).unwrap_or(0);
        if let Some(deadline) = seconds(&pod["metadata"]["deletionTimestamp"]) {
            if store.now
                >= deadline
                    - 1
                    - temperament(&pod) * number(&pod["spec"]["terminationGracePeriodSeconds"]) / 8
            {
                store.delete("pods", pod);
            }
            continue;
        } else if age < 4 + temperament(&pod) || ready_since(&pod).is_some() {
            continue;
        }
        let (ready, restarts) = (
            !crashes(&pod),
            if crashes(&pod) { (age / 4).ilog2() } else { 0 },
        );
        let mut container = json!({"name": "app", "ready": ready, "restartCount": restarts,
            "state": {"running": {}}});
        if !ready {
            container["state"] = json!({"waiting": {"reason": "CrashLoopBackOff"}});
            container["lastState"] =
                json!({"terminated": {"reason": "OOMKilled", "exitCode": 137}});
        }
        if pod["status"]["containerStatuses"][0] != container {
            let condition = json!({"type": "Ready", "status": if ready { "True" } else { "False" },
                "lastTransitionTime": time(store.now)});
            pod["status"] = json!({"phase": "Running", "conditions": [condition],
                "containerStatuses": [container]});
            if !ready {
                store.announce(
                    "Pod",
                    &pod,
                    "Warning",
                    "BackOff",
                    "Back-off restarting failed container app",
                );
            }
            store.put("pods", pod);
        }
    }
}

/// What the pod has written so far, and whether it goes on writing.
pub fn log(pod: &Value) -> (String, bool) {
    let mut lines = vec![format!(
        "starting {}",
        pod["spec"]["containers"][0]["image"]
            .as_str()
            .unwrap_or_default()
    )];
    if crashes(pod) {
        for shard in 1..=6 {
            let heap = shard * 84;
            lines.push(format!(
                "preloading price cache, shard {shard} of 16: heap {heap} MiB"
            ));
        }
    } else {
        lines.push("listening on :8080".into());
    }
    (lines.join("\n") + "\n", !crashes(pod))
}
