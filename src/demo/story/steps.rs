//! Plays a script up to some second, with the kubelet's own back-offs and words.

use serde_json::{Value, json};

use super::pod::{Container, Pod, Role, Stamp, State};
use super::recorder::Recorder;

/// Of pulls and restarts alike. It doubles up to the limit.
const FIRST_BACK_OFF: f64 = 10.0;
const LONGEST_BACK_OFF: f64 = 300.0;
const LONGEST_MOUNT_BACK_OFF: f64 = 122.0;
const SANDBOX_RETRY: f64 = 13.0;
const PROBE_PERIOD: f64 = 10.0;
/// How long the node controller lets a node be silent.
const NODE_GRACE: f64 = 50.0;

/// A pod at one second of its story.
pub struct Moment {
    pod: Pod,
    recorder: Recorder,
    now: f64,
    horizon: f64,
    /// The second at which it next changes, if it ever does.
    #[allow(
        dead_code,
        reason = "the demo polls, and the tests' kubelet reads this"
    )]
    pub next_change: Option<f64>,
}

/// `None` once the horizon is reached.
type Played = Option<()>;

impl Moment {
    pub fn of(script: &str, spec: &Value, second: f64) -> Self {
        let mut moment = Self {
            pod: Pod::new(spec),
            recorder: Recorder::default(),
            now: 0.0,
            horizon: second,
            next_change: None,
        };
        let mut steps = script.split(';').chain(["start 0", "gate 0"]);
        steps.try_for_each(|step| moment.play(&Vec::from_iter(step.split_whitespace())));
        moment
    }

    pub fn status(&self, stamp: Stamp) -> Value {
        self.pod.status(stamp)
    }

    /// Each keeps its name as the story goes on.
    pub fn events(&self, pod: &Value, stamp: Stamp) -> Vec<Value> {
        let metadata = &pod["metadata"];
        let about = json!({"kind": "Pod", "namespace": metadata["namespace"],
            "name": metadata["name"], "uid": metadata["uid"]});
        let uid = metadata["uid"].as_str().unwrap_or_default();
        let events = self
            .recorder
            .events
            .iter()
            .enumerate()
            .map(|(index, event)| {
                json!({
                    "metadata": {"name": format!("{uid}.{index}")},
                    "involvedObject": about,
                    "type": event.severity,
                    "reason": event.reason,
                    "message": event.message,
                    "count": event.count,
                    "firstTimestamp": stamp(event.first),
                    "lastTimestamp": stamp(event.last),
                })
            });
        events.collect()
    }

    fn play(&mut self, words: &[&str]) -> Played {
        let word = |index: usize| words.get(index).copied().unwrap_or_default();
        let amount = word(1).parse().unwrap_or(f64::INFINITY);
        match word(0) {
            "" => Some(()),
            "unschedulable" => self.unschedulable(amount, word(2)),
            "reject" => self.reject(word(1)),
            "attach" => self.attach(amount, word(2)),
            "mount" => self.mount(amount, word(2)),
            "sandbox" => self.sandbox(amount),
            "pull" => self.pull(amount),
            "pull-error" => self.pull_errors(amount, word(2)),
            "waiting" => self.wait(amount, word(2)),
            "init-crash" => self.crashes(amount, Role::Init, 1, "Error"),
            "crash" if word(2) == "oom" => self.crashes(amount, Role::Regular, 137, "OOMKilled"),
            "crash" => self.crashes(amount, Role::Regular, 1, "Error"),
            "reboot" => self.reboot(),
            "start" => self.start(amount),
            "gate" => self.gate(amount),
            "finish" => self.finish(amount),
            "silence" => self.silence(amount),
            // A slip in a script shows as a pod that never starts.
            _ => self.wait(f64::INFINITY, "UnknownStep"),
        }
    }

    fn pass(&mut self, seconds: f64) -> Played {
        self.now += seconds;
        if self.now <= self.horizon {
            return Some(());
        }
        self.next_change = Some(self.now).filter(|next| next.is_finite());
        None
    }

    fn warn(&mut self, reason: &str, message: &str) {
        self.recorder.record(self.now, "Warning", reason, message);
    }

    fn tell(&mut self, reason: &str, message: &str) {
        self.recorder.record(self.now, "Normal", reason, message);
    }

    fn set(&mut self, kind: &str, holds: bool) {
        self.pod.set(self.now, kind, holds, "", "");
    }

    fn first(&mut self, role: Role) -> Option<&mut Container> {
        self.pod
            .containers
            .iter_mut()
            .find(|container| container.role == role)
    }

    fn unschedulable(&mut self, seconds: f64, help: &str) -> Played {
        let why = "0/3 nodes are available: 3 Insufficient cpu.";
        self.pod
            .set(self.now, "PodScheduled", false, "Unschedulable", why);
        self.warn("FailedScheduling", why);
        self.pod.is_nominated = help == "preempt";
        // The autoscaler looks every 10 s.
        self.pass(10.0)?;
        match help {
            "scale-up" => self.tell(
                "TriggeredScaleUp",
                "pod triggered scale-up: [{pool 3->4 (max: 9)}]",
            ),
            "nominated" => self.tell(
                "Nominated",
                "Pod should schedule on: nodeclaim/default-x2x4k",
            ),
            "no-help" => self.tell(
                "NotTriggerScaleUp",
                "pod didn't trigger scale-up: 1 max node group size reached",
            ),
            _ => {}
        }
        self.pass((seconds - 10.0).max(0.0))?;
        self.pod.is_nominated = false;
        Some(())
    }

    fn reject(&mut self, reason: &str) -> Played {
        self.set("PodScheduled", true);
        // A real round trip through the controller and the scheduler takes about this long.
        self.pass(1.0)?;
        (self.pod.phase, self.pod.rejection) = ("Failed", Some(reason.into()));
        self.pass(f64::INFINITY)
    }

    fn admit(&mut self) {
        if self.pod.admitted.is_none() {
            self.pod.admitted = Some(self.now);
            let has_init = self
                .pod
                .containers
                .iter()
                .any(|container| container.role != Role::Regular);
            self.set("PodScheduled", true);
            self.set("Initialized", !has_init);
            self.set("PodReadyToStartContainers", false);
            self.set("ContainersReady", false);
            self.set("Ready", false);
        }
    }

    fn attach(&mut self, seconds: f64, holder: &str) -> Played {
        self.admit();
        let how = match holder {
            "" => "exclusively attached to one node and can't be attached to another".into(),
            holder => format!("used by pod(s) {holder}"),
        };
        self.warn(
            "FailedAttachVolume",
            &format!("Multi-Attach error for volume \"data\" Volume is already {how}"),
        );
        self.pass(seconds)?;
        self.tell(
            "SuccessfulAttachVolume",
            "AttachVolume.Attach succeeded for volume \"data\"",
        );
        Some(())
    }

    fn mount(&mut self, seconds: f64, what: &str) -> Played {
        self.admit();
        let why = if what == "secret" {
            "secret \"db\" not found"
        } else {
            "mount failed: exit status 32"
        };
        let (until, mut back_off) = (self.now + seconds, 0.5);
        while self.now < until {
            self.warn(
                "FailedMount",
                &format!("MountVolume.SetUp failed for volume \"data\" : {why}"),
            );
            self.pass(back_off)?;
            back_off = LONGEST_MOUNT_BACK_OFF.min(back_off * 2.0);
        }
        Some(())
    }

    fn sandbox(&mut self, seconds: f64) -> Played {
        self.admit();
        let until = self.now + seconds;
        while self.now < until {
            let id = self.now.to_bits();
            let why = format!(
                "failed to setup network for sandbox \"{id:x}\": no IP addresses available"
            );
            self.warn(
                "FailedCreatePodSandBox",
                &format!("Failed to create pod sandbox: {why}"),
            );
            self.pass(SANDBOX_RETRY)?;
        }
        Some(())
    }

    /// The status stands still during a pull, although the sandbox is ready.
    fn pull(&mut self, seconds: f64) -> Played {
        self.admit();
        self.pass(seconds)
    }

    /// Runs the init containers and starts the sidecars, in order, up to the first of this role.
    fn reach(&mut self, role: Role) -> Played {
        self.admit();
        self.set("PodReadyToStartContainers", true);
        for index in 0..self.pod.containers.len() {
            let (started, container) = (self.now, &mut self.pod.containers[index]);
            if container.role == role {
                break;
            } else if container.ready {
                continue;
            }
            container.state = State::Running { since: started };
            self.pass(0.5)?;
            let container = &mut self.pod.containers[index];
            container.ready = true;
            if container.role == Role::Init {
                container.state = State::Terminated {
                    code: 0,
                    reason: "Completed",
                    started,
                    finished: self.now,
                };
            }
        }
        self.set("Initialized", role == Role::Regular);
        Some(())
    }

    fn pull_errors(&mut self, count: f64, kind: &str) -> Played {
        self.reach(Role::Regular)?;
        let image = self.first(Role::Regular)?.image.clone();
        let (reason, why) = match kind {
            "invalid" => return self.wait(f64::INFINITY, "InvalidImageName"),
            "signature" => (
                "SignatureValidationFailed",
                "SignatureValidationFailed: Source image rejected",
            ),
            "unavailable" => ("RegistryUnavailable", "the registry is unavailable"),
            "qps" => ("ErrImagePull", "pull QPS exceeded"),
            "429" => ("ErrImagePull", "unexpected status: 429 Too Many Requests"),
            "503" => ("ErrImagePull", "unexpected status: 503 Service Unavailable"),
            _ => (
                "ErrImagePull",
                "rpc error: code = NotFound desc = manifest unknown",
            ),
        };
        for attempt in (0..).take_while(|attempt| f64::from(*attempt) < count) {
            self.warn(
                "Failed",
                &format!("Failed to pull image \"{image}\": {why}"),
            );
            self.first(Role::Regular)?.state = State::waiting(reason, why);
            self.pass(2.0)?;
            // As before 1.32, which adds the last error here.
            self.first(Role::Regular)?.state = State::waiting(
                "ImagePullBackOff",
                &format!("Back-off pulling image \"{image}\""),
            );
            self.pass(back_off(attempt) - 2.0)?;
        }
        Some(())
    }

    fn wait(&mut self, seconds: f64, reason: &str) -> Played {
        self.reach(Role::Regular)?;
        let why = if reason == "CreateContainerConfigError" {
            "secret \"db\" not found"
        } else {
            "it cannot start"
        };
        self.first(Role::Regular)?.state = State::waiting(reason, why);
        self.warn("Failed", &format!("Error: {why}"));
        self.pass(seconds)
    }

    /// Starts each container of the role that is not running. All but the first are well.
    fn run(&mut self, role: Role) -> Played {
        self.reach(role)?;
        let now = self.now;
        let of_role = self
            .pod
            .containers
            .iter_mut()
            .filter(|container| container.role == role);
        for (index, container) in
            of_role
                .enumerate()
                .take(if role == Role::Init { 1 } else { usize::MAX })
        {
            if matches!(container.state, State::Running { .. }) {
                continue;
            }
            if let ended @ State::Terminated { .. } =
                std::mem::replace(&mut container.state, State::Running { since: now })
            {
                container.last_state = Some(ended);
            }
            container.restarts += u32::from(container.last_state.is_some());
            container.ready = index > 0;
        }
        if role == Role::Regular {
            self.pod.phase = "Running";
        }
        Some(())
    }

    fn exit(&mut self, role: Role, after: f64, code: i32, reason: &'static str) -> Played {
        self.run(role)?;
        let started = self.now;
        self.pass(after)?;
        let finished = self.now;
        self.first(role)?.state = State::Terminated {
            code,
            reason,
            started,
            finished,
        };
        Some(())
    }

    /// The first restart is at once. The back-off begins with the second.
    fn crashes(&mut self, count: f64, role: Role, code: i32, reason: &'static str) -> Played {
        for crash in (0..).take_while(|crash| f64::from(*crash) < count) {
            self.exit(role, 2.0, code, reason)?;
            self.pass(1.0)?;
            if crash > 0 {
                let (length, container) = (back_off(crash - 1), self.first(role)?);
                let name = container.name.clone();
                let waiting = State::waiting(
                    "CrashLoopBackOff",
                    &format!("back-off {length}s restarting failed container={name}"),
                );
                container.last_state = Some(std::mem::replace(&mut container.state, waiting));
                self.warn(
                    "BackOff",
                    &format!("Back-off restarting failed container {name}"),
                );
                self.pass(length - 1.0)?;
            }
        }
        Some(())
    }

    fn reboot(&mut self) -> Played {
        self.exit(Role::Regular, 0.0, 255, "Unknown")?;
        self.exit(Role::Regular, 0.0, 255, "Unknown")
    }

    fn start(&mut self, seconds: f64) -> Played {
        self.run(Role::Regular)?;
        let until = self.now + seconds;
        while self.now < until {
            self.warn("Unhealthy", "Readiness probe failed: connection refused");
            self.pass(PROBE_PERIOD.min(until - self.now))?;
        }
        self.first(Role::Regular)?.ready = true;
        self.set("ContainersReady", true);
        Some(())
    }

    fn gate(&mut self, seconds: f64) -> Played {
        self.start(0.0)?;
        if seconds > 0.0 {
            self.pod.set(
                self.now,
                "Ready",
                false,
                "ReadinessGatesNotReady",
                "a readiness gate has no condition",
            );
            self.pass(seconds)?;
        }
        for gate in self.pod.gates.clone() {
            self.set(&gate, true);
        }
        self.set("Ready", true);
        Some(())
    }

    fn finish(&mut self, seconds: f64) -> Played {
        self.exit(Role::Regular, 1.0, 0, "Completed")?;
        self.pass(seconds)?;
        self.pod.phase = "Succeeded";
        self.pass(f64::INFINITY)
    }

    /// The node controller overrules Ready, and leaves the rest as the kubelet last had it.
    fn silence(&mut self, seconds: f64) -> Played {
        self.gate(0.0)?;
        self.pass(seconds + NODE_GRACE)?;
        self.set("Ready", false);
        self.warn("NodeNotReady", "Node is not ready");
        self.pass(f64::INFINITY)
    }

    /// Whether a scheduler has found it a node.
    pub fn is_scheduled(&self) -> bool {
        self.pod.holds("PodScheduled")
    }
}

fn back_off(earlier_failures: i32) -> f64 {
    LONGEST_BACK_OFF.min(FIRST_BACK_OFF * 2f64.powi(earlier_failures))
}
