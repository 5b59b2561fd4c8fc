//! Rollouts that are healthy but awkward, and rollouts that are broken.

use serde_json::json;

use super::Deployment;

pub struct Story {
    /// `T` stands for a number of seconds within `length`.
    pub script: &'static str,
    pub length: (u32, u32),
    /// What a healthy one is shown to wait for, or the cause of a broken one.
    pub expected: &'static str,
}

const fn story(script: &'static str, length: (u32, u32), expected: &'static str) -> Story {
    Story {
        script,
        length,
        expected,
    }
}

pub const HEALTHY: [Story; 20] = [
    story(
        "unschedulable T scale-up; pull 5",
        (180, 240),
        "waiting for a new node",
    ),
    story(
        "unschedulable T nominated; pull 5",
        (100, 150),
        "waiting for a new node",
    ),
    story(
        "unschedulable T preempt",
        (100, 180),
        "waiting for preempted pods",
    ),
    story("unschedulable T", (40, 70), "waiting for a node with room"),
    story("pull-error 1 qps; pull T", (5, 20), ""),
    story(
        "pull-error 3 429; pull T",
        (5, 20),
        "waiting for the registry",
    ),
    story(
        "pull-error 3 503; pull T",
        (5, 20),
        "waiting for the registry",
    ),
    story(
        "pull-error 3 unavailable; pull T",
        (5, 20),
        "waiting for the registry",
    ),
    story("start T", (40, 75), ""),
    story("mount 3; pull T", (190, 230), ""),
    story("mount 6 secret; pull T", (40, 90), ""),
    story("attach 30 other-pod; pull T", (60, 120), ""),
    story("sandbox T; pull 5", (45, 90), "waiting for the pod network"),
    story("waiting T CreateContainerConfigError", (12, 25), ""),
    story("reboot; start T", (40, 75), ""),
    story("crash 2; start T", (20, 60), ""),
    story("init-crash 2; pull T", (5, 20), ""),
    story("crash 1 oom; start T", (10, 30), ""),
    story("gate T", (60, 200), "waiting for its readiness gate"),
    story(
        "waiting T SomethingNew",
        (45, 90),
        "SomethingNew in container app: it cannot start",
    ),
];

pub const BROKEN: [Story; 20] = [
    story("pull T; pull-error forever missing", (0, 5), "image-pull"),
    story("pull-error forever invalid", (0, 0), "image-pull"),
    story("pull T; pull-error forever signature", (0, 5), "image-pull"),
    story("pull-error forever unavailable", (0, 0), "image-pull"),
    story("pull-error forever 429", (0, 0), "image-pull"),
    story("pull T; crash forever", (0, 20), "crash-loop"),
    story(
        "unschedulable T scale-up; crash forever",
        (30, 90),
        "crash-loop",
    ),
    story("pull T; crash forever oom", (0, 20), "oom-killed"),
    story("pull T; init-crash forever", (0, 20), "init-failing"),
    story(
        "pull T; waiting forever CreateContainerConfigError",
        (0, 20),
        "config-error",
    ),
    story("mount forever secret", (0, 0), "config-error"),
    story("mount forever", (0, 0), "volume"),
    story("attach forever", (0, 0), "volume"),
    story("sandbox forever", (0, 0), "sandbox"),
    story("reject OutOfcpu", (0, 0), "rejected"),
    story("reject SysctlForbidden", (0, 0), "rejected"),
    story("unschedulable forever no-help", (0, 0), "unschedulable"),
    story("unschedulable forever", (0, 0), "unschedulable"),
    story("pull T; start forever", (0, 20), "probe-failing"),
    story("gate forever", (0, 0), "readiness-gate"),
];

impl Story {
    /// In `tests/recordings`, in the folder of its verdict.
    pub fn file_name(&self) -> String {
        let words = self.script.replace(" T", "").replace("; ", "_");
        words.replace(' ', "-") + ".jsonl"
    }

    /// The same Deployment, with pods that follow this story.
    pub fn told_of(
        &self,
        deployment: Deployment,
        speed: u32,
        random: &mut fastrand::Rng,
    ) -> Deployment {
        let seconds = random.u32(self.length.0..=self.length.1);
        let mut deployment = deployment
            .tag("2")
            .story(&self.script.replace(" T", &format!(" {seconds}")), speed);
        if self.script.contains("gate") {
            deployment = deployment.with(
                "spec.template.spec.readinessGates",
                json!([{"conditionType": "example.com/lb"}]),
            );
        }
        if self.script.contains("init") {
            deployment = deployment.with(
                "spec.template.spec.initContainers",
                json!([{"name": "migrate", "image": "migrate"}]),
            );
        }
        deployment
    }
}
