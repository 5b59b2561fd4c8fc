//! The only simulated part: binds pods, plays their stories, ends them, and serves their logs.
//!
//! A pod's annotations direct it:
//! - `test/story`: its script, as `src/demo/story` describes
//! - `test/speed`: how many of the story's seconds pass in one. Its times are dated back to match
//! - `test/start`, `test/stop`: milliseconds. A stop of `hold` waits for the test
//!
//! Without a script the image's tag decides: `oom`, `crash` and `missing` have been failing for
//! minutes, as has `hungry` under the usual memory limit, `manual` is bound and then left to the
//! test, `unbound` is not even bound, and any other turns ready.

use std::collections::{BTreeMap, HashSet};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::story::Moment;
use super::{Client, Connection, Pki, Request, Server, is_terminating, name_of};

pub const NODES: [&str; 3] = ["node-a", "node-b", "node-c"];
/// A story that has not ended by this second stands still.
const LAST_SECOND: f64 = 900.0;
/// How often a fast story's times are dated back afresh.
const FAST_TICK: f64 = 0.5;

#[derive(Clone, Copy)]
pub struct Behaviour {
    /// Otherwise a real scheduler does.
    pub binds: bool,
    /// From 1.27 a deleted pod gets a terminal phase before it goes.
    pub ends_in_a_phase: bool,
}

struct Duty {
    pod: Value,
    began: Instant,
    is_bound: bool,
    /// The Events as they were last sent.
    sent: Vec<Value>,
}

struct Shared {
    client: Client,
    behaviour: Behaviour,
    due: Mutex<BTreeMap<(Instant, usize), Duty>>,
    queued: AtomicUsize,
    /// By UID, and whether terminating.
    seen: Mutex<HashSet<(String, bool)>>,
    stopped: AtomicBool,
}

pub struct Kubelet {
    shared: Arc<Shared>,
    _logs: Server,
}

impl Kubelet {
    pub fn start(client: &Client, pki: &Pki, behaviour: Behaviour) -> Self {
        let logs = Server::start(pki.server_config("127.0.0.1"), serve_logs);
        for node in NODES {
            let labels = json!({"kubernetes.io/hostname": node});
            let status = json!({
                "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
                "daemonEndpoints": {"kubeletEndpoint": {"Port": logs.port}},
                "capacity": {"cpu": "1", "memory": "64Gi", "pods": "110"},
            });
            client.send(
                "POST",
                "/api/v1/nodes",
                &json!({"metadata": {"name": node, "labels": labels}, "status": status}),
            );
        }
        let shared = Arc::new(Shared {
            client: client.clone(),
            behaviour,
            due: Mutex::default(),
            queued: AtomicUsize::new(0),
            seen: Mutex::default(),
            stopped: AtomicBool::new(false),
        });
        for task in [Shared::watch, Shared::work, Shared::work, Shared::work] {
            let shared = shared.clone();
            std::thread::spawn(move || task(&shared));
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

fn key(pod: &Value, is_terminating: bool) -> (String, bool) {
    (pod["metadata"]["uid"].to_string(), is_terminating)
}

fn annotation<'a>(pod: &'a Value, name: &str) -> Option<&'a str> {
    pod["metadata"]["annotations"][name].as_str()
}

fn tag(pod: &Value) -> &str {
    let image = pod["spec"]["containers"][0]["image"]
        .as_str()
        .unwrap_or_default();
    image.rsplit(':').next().unwrap()
}

/// With the second at which it begins.
fn script(pod: &Value) -> (String, f64) {
    // Early in a back-off of five minutes.
    const SETTLED: f64 = 340.0;
    let start: f64 = annotation(pod, "test/start").map_or(0.0, |start| start.parse().unwrap());
    let memory_limit = &pod["spec"]["containers"][0]["resources"]["limits"]["memory"];
    match (annotation(pod, "test/story"), tag(pod)) {
        (Some(script), _) => (script.into(), 0.0),
        (None, "oom") => ("crash forever oom".into(), SETTLED),
        (None, "hungry") if memory_limit == "512Mi" => ("crash forever oom".into(), SETTLED),
        (None, "crash") => ("crash forever".into(), SETTLED),
        (None, "missing") => ("pull-error forever missing".into(), SETTLED),
        (None, _) => (format!("pull {}", start / 1_000.0), 0.0),
    }
}

impl Shared {
    fn watch(&self) {
        while !self.stopped.load(Relaxed) {
            for (kind, pod) in self.client.watch("/api/v1/pods", "") {
                let is_bound = pod["spec"]["nodeName"].is_string();
                let is_ours = is_bound
                    || is_terminating(&pod)
                    || (self.behaviour.binds && tag(&pod) != "unbound");
                if ["ADDED", "MODIFIED"].contains(&&*kind)
                    && is_ours
                    && self
                        .seen
                        .lock()
                        .unwrap()
                        .insert(key(&pod, is_terminating(&pod)))
                {
                    let stop = if is_terminating(&pod) {
                        annotation(&pod, "test/stop")
                    } else {
                        None
                    };
                    let Ok(delay) = stop.unwrap_or("0").parse() else {
                        continue;
                    };
                    self.queue(
                        Duration::from_millis(delay),
                        Duty {
                            pod,
                            began: Instant::now(),
                            is_bound,
                            sent: Vec::new(),
                        },
                    );
                }
            }
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    fn queue(&self, delay: Duration, duty: Duty) {
        let place = (Instant::now() + delay, self.queued.fetch_add(1, Relaxed));
        self.due.lock().unwrap().insert(place, duty);
    }

    fn next_due(&self) -> Option<Duty> {
        let mut due = self.due.lock().unwrap();
        let first = due
            .first_entry()
            .filter(|entry| entry.key().0 <= Instant::now())?;
        Some(first.remove())
    }

    fn work(&self) {
        while !self.stopped.load(Relaxed) {
            let Some(mut duty) = self.next_due() else {
                std::thread::sleep(Duration::from_millis(10));
                continue;
            };
            let done = if is_terminating(&duty.pod) {
                self.end(&duty.pod)
            } else {
                self.play(&mut duty)
            };
            match done {
                Ok(None) => {}
                Ok(Some(delay)) => self.queue(delay, duty),
                // The pod is gone, or its phase final.
                Err(error)
                    if [": 404", ": 409", ": 422"]
                        .iter()
                        .any(|code| error.contains(code)) => {}
                // The server may be restarting.
                Err(_) => self.queue(Duration::from_millis(500), duty),
            }
        }
    }

    fn send(&self, method: &str, pod: &Value, path: &str, body: &Value) -> Result<Value, String> {
        let namespace = pod["metadata"]["namespace"].as_str().unwrap();
        self.client.try_send(
            method,
            &format!("/api/v1/namespaces/{namespace}/{path}"),
            body,
        )
    }

    fn report(&self, pod: &Value, status: Value) -> Result<Value, String> {
        let patch = json!({"metadata": {"uid": pod["metadata"]["uid"]}, "status": status});
        self.send(
            "PATCH",
            pod,
            &format!("pods/{}/status", name_of(pod)),
            &patch,
        )
    }

    fn bind(&self, pod: &Value) -> Result<Value, String> {
        let name = name_of(pod);
        let required = &pod["spec"]["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
        let pinned = required["nodeSelectorTerms"][0]["matchFields"][0]["values"][0].as_str();
        let node =
            pinned.unwrap_or(NODES[name.bytes().map(usize::from).sum::<usize>() % NODES.len()]);
        let binding = json!({"metadata": {"name": name}, "target": {"name": node}});
        self.send("POST", pod, &format!("pods/{name}/binding"), &binding)
    }

    /// Returns how long until there is more to report.
    fn play(&self, duty: &mut Duty) -> Result<Option<Duration>, String> {
        let pod = &duty.pod;
        if self.seen.lock().unwrap().contains(&key(pod, true)) {
            return Ok(None);
        }
        let (script, first_second) = script(pod);
        let speed: f64 = annotation(pod, "test/speed").map_or(1.0, |speed| speed.parse().unwrap());
        let second = first_second + duty.began.elapsed().as_secs_f64() * speed;
        let moment = Moment::of(&script, &pod["spec"], second);
        if moment.is_scheduled() && !duty.is_bound {
            self.bind(pod)?;
            duty.is_bound = true;
        }
        // The test writes their status, also once it has bound them itself.
        if matches!(tag(pod), "manual" | "unbound") {
            return Ok(None);
        }
        let now = jiff::Timestamp::now();
        let stamp = |at: f64| format!("{:.0}", now - Duration::from_secs_f64(second - at));
        // Events first, so that a status never seems to have lasted longer than its Events say.
        let events = moment.events(pod, &stamp);
        for event in events.iter().filter(|event| !duty.sent.contains(event)) {
            self.send("PUT", pod, &format!("events/{}", name_of(event)), event)?;
        }
        duty.sent = events;
        let status = self.report(pod, moment.status(&stamp))?;

        let is_over = super::is_ready(&status) || status["status"]["phase"] == "Failed";
        let until_next = moment.next_change.map(|next| (next - second) / speed);
        let delay = if speed > 1.0 && !is_over {
            Some(
                until_next
                    .unwrap_or(FAST_TICK)
                    .clamp(FAST_TICK / 2.0, FAST_TICK),
            )
        } else {
            until_next
        };
        Ok(if second < LAST_SECOND {
            delay.map(Duration::from_secs_f64)
        } else {
            None
        })
    }

    fn end(&self, pod: &Value) -> Result<Option<Duration>, String> {
        if script(pod).0.contains("silence") {
            return Ok(None);
        }
        // The Job controller lets go of a pod only once it has ended.
        let is_of_a_job = pod["metadata"]["ownerReferences"][0]["kind"] == "Job";
        let has_ended = ["Failed", "Succeeded"]
            .iter()
            .any(|phase| pod["status"]["phase"] == *phase);
        if (self.behaviour.ends_in_a_phase || is_of_a_job) && !has_ended {
            let unready = json!([{"type": "Ready", "status": "False", "reason": "PodFailed",
                "lastTransitionTime": now()}]);
            self.report(pod, json!({"phase": "Failed", "conditions": unready}))?;
        }
        let options =
            json!({"gracePeriodSeconds": 0, "preconditions": {"uid": pod["metadata"]["uid"]}});
        self.send("DELETE", pod, &format!("pods/{}", name_of(pod)), &options)?;
        Ok(None)
    }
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
    let ticks = if request.path.contains("follow=true") {
        300
    } else {
        0
    };
    for tick in 1..ticks {
        std::thread::sleep(Duration::from_millis(200));
        connection.chunk(format!("tick {tick}\n").as_bytes())?;
    }
    connection.end()
}
