//! Starts, crashes and stops the demo's pods, and writes their logs.

use serde_json::{Value, json};

use super::store::{Store, name, number, seconds, time};
use super::story::{Moment, last_status};

/// Its pods run out of memory.
pub const BAD_IMAGE: &str = "shop/checkout:2.4.0";

/// Its pods ignore SIGTERM.
const DEAF_IMAGE: &str = "shop/api:5.0.3";

pub fn is_active(pod: &Value) -> bool {
    pod["metadata"]["deletionTimestamp"].is_null()
}

pub fn ready_since(pod: &Value) -> Option<i64> {
    let mut conditions = pod["status"]["conditions"].as_array()?.iter();
    let ready = conditions.find(|condition| condition["type"] == "Ready")?;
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

pub fn create(store: &mut Store, owner: &Value) {
    let suffix: String = (0..5)
        .filter_map(|_| store.random.choice(*b"bcdfghjklmnpqrstvwxz2456789"))
        .map(char::from)
        .collect();
    let node = store.random.char('a'..='f');
    create_on(
        store,
        owner,
        json!({"name": format!("{}-{suffix}", name(owner))}),
        node,
    );
}

pub fn create_on(store: &mut Store, owner: &Value, metadata: Value, node: char) {
    let mut pod = json!({"metadata": metadata, "spec": owner["spec"]["template"]["spec"],
        "status": {"phase": "Pending"}});
    let labels = owner["spec"]["template"]["metadata"]["labels"].as_object();
    for (key, value) in labels.into_iter().flatten() {
        pod["metadata"]["labels"][key] = value.clone();
    }
    pod["spec"]["nodeName"] = json!(format!("node-{node}"));
    let pod = store.create("pods", pod, Some(owner));
    let message = format!("Created pod: {}", name(&pod));
    store.announce(owner, "Normal", "SuccessfulCreate", &message);
}

pub fn terminate(store: &mut Store, pod: &Value) {
    let mut pod = pod.clone();
    let grace = if ready_since(&pod).is_some() {
        number(&pod["spec"]["terminationGracePeriodSeconds"])
    } else {
        5
    };
    pod["metadata"]["deletionTimestamp"] = json!(time(store.now + grace));
    pod["metadata"]["deletionGracePeriodSeconds"] = json!(grace);
    store.put("pods", pod);
}

fn script(pod: &Value) -> String {
    if crashes(pod) {
        "pull 3; crash forever oom".into()
    } else {
        format!("pull 2; start {}", 2 + temperament(pod))
    }
}

/// A long grace period is only a ceiling.
fn time_to_spare(pod: &Value) -> i64 {
    match number(&pod["spec"]["terminationGracePeriodSeconds"]) {
        grace @ 600.. => grace - 10 - temperament(pod),
        grace => 1 + temperament(pod) * grace / 8,
    }
}

pub fn tick(store: &mut Store) {
    for pod in store.list("pods") {
        if let Some(deadline) = seconds(&pod["metadata"]["deletionTimestamp"]) {
            let is_deaf = pod["spec"]["containers"][0]["image"] == DEAF_IMAGE;
            if is_deaf && store.now >= deadline {
                end(store, &pod, 137);
            } else if !is_deaf && store.now >= deadline - time_to_spare(&pod) {
                end(store, &pod, 0);
            }
        } else if ready_since(&pod).is_none() {
            play(store, &pod);
        }
    }
}

fn end(store: &mut Store, pod: &Value, exit_code: i64) {
    let mut pod = pod.clone();
    pod["status"] = last_status(&pod, exit_code, &time(store.now));
    let pod = store.put("pods", pod);
    store.delete("pods", pod);
}

fn play(store: &mut Store, pod: &Value) {
    let created = seconds(&pod["metadata"]["creationTimestamp"]).unwrap_or(0);
    let moment = Moment::of(&script(pod), &pod["spec"], (store.now - created) as f64);
    let stamp = |second: f64| time(created + second as i64);
    let status = moment.status(&stamp);
    if pod["status"] == status || !moment.is_scheduled() {
        return;
    }
    for mut event in moment.events(pod, &stamp) {
        event["metadata"]["uid"] = event["metadata"]["name"].clone();
        store.put("events", event);
    }
    let mut pod = pod.clone();
    pod["status"] = status;
    store.put("pods", pod);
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
