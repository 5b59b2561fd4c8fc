//! The only simulated part: binds pods, plays their stories, ends them, and serves their logs.
//!
//! A pod's annotations direct it:
//! - `test/story`: its script, as `src/demo/story` describes
//! - `test/speed`: how many of the story's seconds pass in one. Its times are dated back to match
//! - `test/pause-at`: a fast story stays at this second until the annotation is taken off the pod
//! - `test/start`, `test/stop`: milliseconds. A stop of `hold` waits for the test
//! - `test/references`: it waits for ever if a ConfigMap, Secret or key of its env is missing
//! - `test/exit`: the code that its containers exit with when it is deleted. By default 143
//!
//! Without a script the image's tag decides: `oom`, `crash` and `missing` have been failing for
//! minutes, as has `hungry` under the usual memory limit, `manual` is bound and then left to the
//! test, `unbound` is not even bound, and any other turns ready.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::demo::story::{Moment, last_status};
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

/// Where to send the pods of each namespace. `None` once its test has ended.
type Workers = Mutex<HashMap<String, Option<Sender<Value>>>>;

/// A thread for one namespace, so that no test waits for another's pods, and what is reported of
/// one pod stays in order.
struct Worker {
    client: Client,
    behaviour: Behaviour,
    due: BTreeMap<(Instant, usize), Duty>,
    queued: usize,
    /// By UID, and whether terminating.
    seen: HashSet<(String, bool)>,
}

pub struct Kubelet {
    workers: Arc<Workers>,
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
        let workers = Arc::default();
        let (client, watched) = (client.clone(), Arc::downgrade(&workers));
        std::thread::spawn(move || watch(&client, behaviour, &watched));
        Self {
            workers,
            _logs: logs,
        }
    }

    pub fn stop_serving(&self, namespace: &str) {
        self.workers.lock().unwrap().insert(namespace.into(), None);
    }
}

fn watch(client: &Client, behaviour: Behaviour, workers: &Weak<Workers>) {
    while workers.strong_count() > 0 {
        let changes = client.watch("/api/v1/pods", "");
        for (_, pod) in changes.filter(|(kind, _)| kind == "ADDED" || kind == "MODIFIED") {
            let Some(workers) = workers.upgrade() else {
                return;
            };
            let mut workers = workers.lock().unwrap();
            let worker = workers.entry(namespace_of(&pod).into());
            if let Some(worker) = worker.or_insert_with(|| Some(Worker::start(client, behaviour))) {
                // One that has panicked on a bad script must not take the others with it.
                worker.send(pod).ok();
            }
        }
        // The server may be restarting.
        std::thread::sleep(Duration::from_millis(100));
    }
}

fn namespace_of(pod: &Value) -> &str {
    pod["metadata"]["namespace"].as_str().unwrap()
}

fn key(pod: &Value, is_terminating: bool) -> (String, bool) {
    (pod["metadata"]["uid"].to_string(), is_terminating)
}

fn annotation<'a>(pod: &'a Value, name: &str) -> Option<&'a str> {
    pod["metadata"]["annotations"][name].as_str()
}

/// From the range for benchmarks, which leads nowhere. Only EndpointSlices ever hold it.
fn address(pod: &Value) -> String {
    let uid = pod["metadata"]["uid"].as_str().unwrap();
    let [high, low] = [0, 2].map(|at| u8::from_str_radix(&uid[at..at + 2], 16).unwrap());
    format!("198.18.{high}.{low}")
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

impl Worker {
    fn start(client: &Client, behaviour: Behaviour) -> Sender<Value> {
        let (sender, pods) = channel();
        let worker = Self {
            client: client.clone(),
            behaviour,
            due: BTreeMap::new(),
            queued: 0,
            seen: HashSet::new(),
        };
        std::thread::spawn(move || worker.run(&pods));
        sender
    }

    fn run(mut self, pods: &Receiver<Value>) {
        loop {
            let next = self.due.first_key_value().map(|((at, _), _)| *at);
            let idle = next.map_or(Duration::MAX, |at| at - Instant::now());
            match pods.recv_timeout(idle) {
                Ok(pod) => self.admit(pod),
                Err(RecvTimeoutError::Timeout) => self.do_the_next_duty(),
                Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    }

    fn admit(&mut self, pod: Value) {
        let is_bound = pod["spec"]["nodeName"].is_string();
        let is_ending = is_terminating(&pod);
        let is_ours = is_bound || is_ending || (self.behaviour.binds && tag(&pod) != "unbound");
        if !is_ours || !self.seen.insert(key(&pod, is_ending)) {
            return;
        }
        let delay = match annotation(&pod, "test/stop") {
            Some("hold") if is_ending => return,
            Some(stop) if is_ending => Duration::from_millis(stop.parse().unwrap()),
            _ => Duration::ZERO,
        };
        let duty = Duty {
            pod,
            began: Instant::now(),
            is_bound,
            sent: Vec::new(),
        };
        self.queue(delay, duty);
    }

    fn queue(&mut self, delay: Duration, duty: Duty) {
        self.queued += 1;
        self.due.insert((Instant::now() + delay, self.queued), duty);
    }

    fn do_the_next_duty(&mut self) {
        let (_, mut duty) = self.due.pop_first().unwrap();
        let done = if is_terminating(&duty.pod) {
            self.end(&duty.pod)
        } else {
            self.play(&mut duty)
        };
        let gone_or_final = [": 404", ": 409", ": 422"];
        match done {
            Ok(None) => {}
            Ok(Some(delay)) => self.queue(delay, duty),
            Err(error) if gone_or_final.iter().any(|code| error.contains(code)) => {}
            // The server may be restarting.
            Err(_) => self.queue(Duration::from_millis(500), duty),
        }
    }

    fn send(&self, method: &str, pod: &Value, path: &str, body: &Value) -> Result<Value, String> {
        let namespace = namespace_of(pod);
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

    fn lacks_a_reference(&self, pod: &Value) -> bool {
        let variables = pod["spec"]["containers"][0]["env"].as_array();
        variables.into_iter().flatten().any(|variable| {
            let kinds = [
                ("configMapKeyRef", "configmaps"),
                ("secretKeyRef", "secrets"),
            ];
            kinds.iter().any(|(field, resource)| {
                let reference = &variable["valueFrom"][field];
                let (Some(name), Some(key)) =
                    (reference["name"].as_str(), reference["key"].as_str())
                else {
                    return false;
                };
                let found = self.send("GET", pod, &format!("{resource}/{name}"), &Value::Null);
                reference["optional"] != true && found.unwrap_or_default()["data"][key].is_null()
            })
        })
    }

    /// Returns how long until there is more to report.
    fn play(&self, duty: &mut Duty) -> Result<Option<Duration>, String> {
        let pod = &duty.pod;
        if self.seen.contains(&key(pod, true)) {
            return Ok(None);
        }
        let (mut script, first_second) = script(pod);
        if annotation(pod, "test/references").is_some() && self.lacks_a_reference(pod) {
            script = "waiting forever CreateContainerConfigError".into();
        }
        let speed: f64 = annotation(pod, "test/speed").map_or(1.0, |speed| speed.parse().unwrap());
        let second = first_second + duty.began.elapsed().as_secs_f64() * speed;
        let pause = annotation(pod, "test/pause-at").map(|at| at.parse().unwrap());
        let second = second.min(pause.unwrap_or(f64::MAX));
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
        let mut status = moment.status(&stamp);
        if status["phase"] == "Running" {
            status["podIP"] = json!(address(pod));
        }
        let status = self.report(pod, status)?;
        duty.pod["metadata"]["annotations"] = status["metadata"]["annotations"].clone();

        let is_over = super::is_ready(&status) || status["status"]["phase"] == "Failed";
        let until_next = moment.next_change.map(|next| (next - second) / speed);
        let delay = if speed > 1.0 && (!is_over || pause.is_some()) {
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
            let exit_code = annotation(pod, "test/exit").map_or(143, |code| code.parse().unwrap());
            self.report(pod, last_status(pod, exit_code, &now()))?;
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
