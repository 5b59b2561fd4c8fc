//! The only simulated part: binds pods, reports their status, ends them, and serves their logs.
//!
//! A pod's image tag says what it does: `oom`, `crash` and `missing` fail, `manual` is bound and
//! then left to the test, `unbound` is not even bound, and any other turns ready. The annotations
//! `test/start` and `test/stop` give the milliseconds that each takes, and a stop of `hold` waits
//! for the test.

use std::collections::{BTreeMap, HashSet};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{Client, Connection, Pki, Request, Server, is_terminating, name_of};

pub const NODES: [&str; 3] = ["node-a", "node-b", "node-c"];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Duty {
    Bind,
    Start,
    End,
}

#[derive(Default)]
struct Shared {
    due: Mutex<BTreeMap<(Instant, usize), (Duty, Value)>>,
    stopped: AtomicBool,
}

pub struct Kubelet {
    shared: Arc<Shared>,
    _logs: Server,
}

impl Kubelet {
    pub fn start(client: &Client, pki: &Pki) -> Self {
        let logs = Server::start(pki.server_config("127.0.0.1"), serve_logs);
        for node in NODES {
            let status = json!({"addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
                "daemonEndpoints": {"kubeletEndpoint": {"Port": logs.port}}});
            client.send(
                "POST",
                "/api/v1/nodes",
                &json!({"metadata": {"name": node}, "status": status}),
            );
        }
        let shared = Arc::<Shared>::default();
        for task in [Shared::watch, Shared::work, Shared::work, Shared::work] {
            let (shared, client) = (shared.clone(), client.clone());
            std::thread::spawn(move || task(&shared, &client));
        }
        Self {
            shared,
            _logs: logs,
        }
    }
}

impl Drop for Kubelet {
    fn drop(&mut self) {
        self.shared.stopped.store(true, Relaxed);
    }
}

impl Shared {
    fn watch(&self, client: &Client) {
        let mut planned = HashSet::new();
        while !self.stopped.load(Relaxed) {
            for (_, pod) in client
                .watch("/api/v1/pods", "")
                .filter(|(kind, _)| kind == "ADDED" || kind == "MODIFIED")
            {
                if let Some((duty, delay)) = next_duty(&pod)
                    && planned.insert((pod["metadata"]["uid"].to_string(), duty))
                {
                    self.due
                        .lock()
                        .unwrap()
                        .insert((Instant::now() + delay, planned.len()), (duty, pod));
                }
            }
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    fn work(&self, client: &Client) {
        while !self.stopped.load(Relaxed) {
            let next = self
                .due
                .lock()
                .unwrap()
                .first_entry()
                .filter(|entry| entry.key().0 <= Instant::now())
                .map(|entry| entry.remove_entry());
            let Some(((_, order), (duty, pod))) = next else {
                std::thread::sleep(Duration::from_millis(10));
                continue;
            };
            // The pod may be gone, which is fine. The server may be restarting, which is worth
            // another try.
            if perform(client, duty, &pod).is_err_and(|error| {
                !error.contains(": 404") && !error.contains(": 409") && !error.contains(": 422")
            }) {
                self.due.lock().unwrap().insert(
                    (Instant::now() + Duration::from_millis(500), order),
                    (duty, pod),
                );
            }
        }
    }
}

fn tag(pod: &Value) -> &str {
    pod["spec"]["containers"][0]["image"]
        .as_str()
        .unwrap_or_default()
        .rsplit(':')
        .next()
        .unwrap()
}

fn next_duty(pod: &Value) -> Option<(Duty, Duration)> {
    let delay = |key: &str| {
        pod["metadata"]["annotations"][key]
            .as_str()
            .unwrap_or("0")
            .parse()
            .ok()
            .map(Duration::from_millis)
    };
    match (
        is_terminating(pod),
        pod["spec"]["nodeName"].is_string(),
        tag(pod),
    ) {
        (true, ..) => Some((Duty::End, delay("test/stop")?)),
        (_, _, "unbound") | (_, true, "manual") => None,
        (_, false, _) => Some((Duty::Bind, Duration::ZERO)),
        (_, true, _) => Some((Duty::Start, delay("test/start")?)),
    }
}

fn perform(client: &Client, duty: Duty, pod: &Value) -> Result<Value, String> {
    let (metadata, name) = (&pod["metadata"], name_of(pod));
    let path = format!(
        "/api/v1/namespaces/{}/pods/{name}",
        metadata["namespace"].as_str().unwrap()
    );
    let report = |status: Value| {
        client.try_send(
            "PATCH",
            &format!("{path}/status"),
            &json!({"metadata": {"uid": metadata["uid"]}, "status": status}),
        )
    };
    match duty {
        Duty::Bind => {
            let pinned = pod.pointer("/spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms/0/matchFields/0/values/0");
            let node = pinned
                .and_then(Value::as_str)
                .unwrap_or(NODES[name.bytes().map(usize::from).sum::<usize>() % NODES.len()]);
            client.try_send(
                "POST",
                &format!("{path}/binding"),
                &json!({"metadata": {"name": name}, "target": {"name": node}}),
            )
        }
        Duty::Start => report(scripted_status(pod)),
        Duty::End => {
            // The Job controller lets go of a pod only once it has ended.
            if metadata["ownerReferences"][0]["kind"] == "Job" {
                report(json!({"phase": "Failed"}))?;
            }
            client.try_send(
                "DELETE",
                &path,
                &json!({"gracePeriodSeconds": 0, "preconditions": {"uid": metadata["uid"]}}),
            )
        }
    }
}

fn scripted_status(pod: &Value) -> Value {
    let statuses = pod["spec"]["containers"].as_array().unwrap().iter().enumerate().map(|(index, container)| {
        let name = container["name"].as_str().unwrap();
        let backing_off = |exit: Value| {
            let mut status = container_status(name, false, 4, json!({"waiting": {"reason": "CrashLoopBackOff"}}));
            status["lastState"] = json!({"terminated": exit});
            status
        };
        match (index, tag(pod)) {
            (0, "oom") => backing_off(json!({"reason": "OOMKilled", "exitCode": 137})),
            (0, "crash") => backing_off(json!({"reason": "Error", "exitCode": 1})),
            (0, "missing") => container_status(
                name,
                false,
                0,
                json!({"waiting": {"reason": "ImagePullBackOff", "message": "manifest unknown"}}),
            ),
            _ => container_status(name, true, 0, json!({"running": {"startedAt": now()}})),
        }
    });
    let statuses: Vec<Value> = statuses.collect();
    pod_status(
        statuses.iter().all(|status| status["ready"] == true),
        statuses,
    )
}

fn now() -> String {
    format!("{:.0}", jiff::Timestamp::now())
}

pub fn container_status(name: &str, ready: bool, restarts: u32, state: Value) -> Value {
    json!({"name": name, "image": "image", "imageID": "", "ready": ready, "restartCount": restarts,
        "state": state})
}

pub fn pod_status(ready: bool, containers: Vec<Value>) -> Value {
    let condition = |kind: &str, holds: bool| {
        json!({"type": kind,
        "status": if holds { "True" } else { "False" }, "lastTransitionTime": now()})
    };
    let conditions = [
        condition("Ready", ready),
        condition("ContainersReady", ready),
        condition("PodScheduled", true),
    ];
    json!({"phase": "Running", "conditions": conditions, "containerStatuses": containers})
}

/// Says whose log it is, tries some tricks, and then ticks for a minute if it is followed.
fn serve_logs(request: Request, connection: &mut Connection) -> std::io::Result<()> {
    let instance = if request.path.contains("previous=true") {
        "previous"
    } else {
        "current"
    };
    connection.begin(200, &[])?;
    let long_line = format!("long {} the-end", "word ".repeat(40));
    let lines = format!(
        "{instance} log of {}\n\x1b[31mred\x1b[0m \x1b]0;title\x07\x1b[2Jtext\r\n{long_line}\n",
        request.resource()
    );
    connection.chunk(lines.as_bytes())?;
    for tick in (1..300).filter(|_| request.path.contains("follow=true")) {
        std::thread::sleep(Duration::from_millis(200));
        connection.chunk(format!("tick {tick}\n").as_bytes())?;
    }
    connection.end()
}
