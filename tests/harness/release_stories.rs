//! Seeded releases. Each way to doom one has a twin that looks much the same, and finishes.

use serde_json::{Value, json};

use super::{Deployment, Namespace, core_object};

pub struct Release {
    /// Applied and ready before it.
    pub before: Vec<Value>,
    pub after: Vec<Value>,
    /// The id of what stops it, if it is doomed.
    pub cause: &'static str,
}

pub struct Setting<'a> {
    pub ns: &'a Namespace,
    pub is_doomed: bool,
    pub random: fastrand::Rng,
    pub seed: u64,
}

type Story = fn(&mut Setting) -> Release;

pub const STORIES: [(&str, Story); 20] = [
    ("selector", selector),
    ("invalid field", invalid_field),
    ("pod security", pod_security),
    ("limit range", limit_range),
    ("service account", service_account),
    ("quota for the surge", quota_for_the_surge),
    ("quota for larger pods", quota_for_larger_pods),
    ("quota for all together", quota_for_all_together),
    ("quota in the release", quota_in_the_release),
    ("config map", config_map),
    ("key", key),
    ("secret", secret),
    ("claim", claim),
    ("exclusive claim", exclusive_claim),
    ("host port", host_port),
    ("anti-affinity", anti_affinity),
    ("size", size),
    ("node selector", node_selector),
    ("service label", service_label),
    ("service port", service_port),
];

impl Setting<'_> {
    fn pick<T>(&self, doomed: T, sound: T) -> T {
        if self.is_doomed { doomed } else { sound }
    }

    fn timed(&mut self, workload: Deployment) -> Deployment {
        let workload = workload
            .starts_in(self.random.u32(..1_200))
            .stops_in(self.random.u32(..1_500));
        let workload = workload.with(
            "spec.template.metadata.annotations.test/references",
            json!(""),
        );
        workload.grace(2).in_container("resources", cpu(1))
    }

    /// Whose old pods stay until a new one is ready.
    fn surging(&mut self, replicas: u32) -> Deployment {
        let surge = self.random.u32(1..=2);
        self.timed(Deployment::new("web", replicas))
            .limits(surge, 0)
    }

    /// Of any kind, size and strategy, and what it becomes.
    fn any(&mut self) -> (Deployment, Deployment) {
        let replicas = self.random.u32(1..=5);
        let before = match self.random.u32(..8) {
            0 => Deployment::stateful_set("web", replicas.min(3)),
            1 => Deployment::daemon_set("web"),
            2 => Deployment::new("web", replicas).recreate(),
            3 => Deployment::new("web", replicas).limits(0, self.random.u32(1..=2)),
            4 => Deployment::new("web", replicas)
                .limits(self.random.u32(1..=3), self.random.u32(..=2)),
            _ => Deployment::new("web", replicas),
        };
        let before = self.timed(before);
        let mut after = before.clone().tag("2");
        if before.0["kind"] != "DaemonSet" && self.random.u32(..4) == 0 {
            after = after.with("spec.replicas", json!(self.random.u32(1..=4)));
        }
        (before, after)
    }
}

fn cpu(millis: u32) -> Value {
    json!({"requests": {"cpu": format!("{millis}m")}})
}

fn quota(hard: Value) -> Value {
    core_object("ResourceQuota", "compute", json!({"spec": {"hard": hard}}))
}

fn service(label: &str, port: &str) -> Value {
    let ports = json!([{"name": "main", "port": 80, "targetPort": port}]);
    core_object(
        "Service",
        "web",
        json!({"spec": {"selector": {"track": label}, "ports": ports}}),
    )
}

fn reads(workload: Deployment, source: &str, key: &str) -> Deployment {
    let variable = json!({"name": "A", "valueFrom": {source: {"name": "settings", "key": key}}});
    workload.in_container("env", json!([variable]))
}

fn mounts(workload: Deployment) -> Deployment {
    let volume = json!({"name": "data", "persistentVolumeClaim": {"claimName": "data"}});
    workload.with("spec.template.spec.volumes", json!([volume]))
}

fn release(cause: &'static str, before: &[Value], after: &[Value]) -> Release {
    let present = |all: &[Value]| all.iter().filter(|it| !it.is_null()).cloned().collect();
    Release {
        before: present(before),
        after: present(after),
        cause,
    }
}

fn selector(setting: &mut Setting) -> Release {
    let (before, after) = setting.any();
    let after = after.label("tier", "a");
    let moved = after
        .clone()
        .with("spec.selector.matchLabels.tier", json!("a"));
    release("invalid", &[before.0], &[setting.pick(moved, after).0])
}

fn invalid_field(setting: &mut Setting) -> Release {
    let (before, after) = setting.any();
    let port = json!([{"containerPort": setting.pick(80_000, 8_000)}]);
    release(
        "invalid",
        &[before.0],
        &[after.in_container("ports", port).0],
    )
}

fn pod_security(setting: &mut Setting) -> Release {
    let labels = json!({"pod-security.kubernetes.io/enforce": "baseline"});
    let namespace = core_object(
        "Namespace",
        &setting.ns.name,
        json!({"metadata": {"labels": labels}}),
    );
    let (before, after) = setting.any();
    let after = after.in_container(
        "securityContext",
        json!({"capabilities": {"add": [setting.pick("SYS_ADMIN", "CHOWN")]}}),
    );
    release(
        "create-denied",
        &[namespace.clone(), before.0],
        &[namespace, after.0],
    )
}

fn limit_range(setting: &mut Setting) -> Release {
    let limits = json!([{"type": "Container", "max": {"memory": "1Gi"}}]);
    let range = core_object("LimitRange", "limits", json!({"spec": {"limits": limits}}));
    let (before, after) = setting.any();
    let resources = json!({"limits": {"memory": setting.pick("2Gi", "64Mi")}});
    let after = after.in_container("resources", resources);
    release(
        "create-denied",
        &[range.clone(), before.0],
        &[range, after.0],
    )
}

fn service_account(setting: &mut Setting) -> Release {
    let (before, after) = setting.any();
    let after = after.with("spec.template.spec.serviceAccountName", json!("robot"));
    let account = setting.pick(
        Value::Null,
        core_object("ServiceAccount", "robot", json!({})),
    );
    release("create-denied", &[before.0], &[account, after.0])
}

fn quota_for_the_surge(setting: &mut Setting) -> Release {
    let replicas = setting.random.u32(1..=3);
    let before = setting.surging(replicas);
    let (spare, after) = match (setting.is_doomed, setting.random.bool()) {
        (true, true) => (0, before.clone()),
        // The old pods are scaled up first, and fill it.
        (true, false) => (1, before.clone().with("spec.replicas", json!(replicas + 1))),
        (false, true) => (1, before.clone()),
        (false, false) => (0, before.clone().limits(1, 1)),
    };
    release(
        "quota",
        &[before.0, quota(json!({"pods": replicas + spare}))],
        &[after.tag("2").0],
    )
}

fn quota_for_larger_pods(setting: &mut Setting) -> Release {
    let replicas = setting.random.u32(2..=4);
    let before = setting.surging(replicas).limits(1, 1);
    let after = before.clone().tag("2").in_container("resources", cpu(3));
    let hard = format!("{}m", setting.pick(3 * replicas - 1, 3 * replicas + 3));
    release(
        "quota",
        &[before.0, quota(json!({"requests.cpu": hard}))],
        &[after.0],
    )
}

fn quota_for_all_together(setting: &mut Setting) -> Release {
    let each = ["api", "web"].map(|name| setting.timed(Deployment::new(name, 1)).limits(0, 1));
    let [api, web] = each
        .clone()
        .map(|it| it.tag("2").with("spec.replicas", json!(3)).0);
    let [old_api, old_web] = each.map(|it| it.0);
    release(
        "quota",
        &[
            old_api,
            old_web,
            quota(json!({"pods": setting.pick(5, 12)})),
        ],
        &[api, web],
    )
}

fn quota_in_the_release(setting: &mut Setting) -> Release {
    let before = setting.surging(2);
    let (old, new) = setting.pick((9, 2), (2, 9));
    let after = [quota(json!({"pods": new})), before.clone().tag("2").0];
    release("quota", &[before.0, quota(json!({"pods": old}))], &after)
}

fn config_map(setting: &mut Setting) -> Release {
    let (before, after) = setting.any();
    let settings = core_object("ConfigMap", "settings", json!({"data": {"mode": "fast"}}));
    let after = [
        setting.pick(Value::Null, settings),
        reads(after, "configMapKeyRef", "mode").0,
    ];
    release("config-error", &[before.0], &after)
}

/// The release takes a key away. In the sound one, the template stops reading it too.
fn key(setting: &mut Setting) -> Release {
    let (before, after) = setting.any();
    let settings = |key: &str| core_object("ConfigMap", "settings", json!({"data": {key: "1"}}));
    let after = reads(after, "configMapKeyRef", setting.pick("old", "new"));
    let before = [settings("old"), reads(before, "configMapKeyRef", "old").0];
    release("config-error", &before, &[settings("new"), after.0])
}

fn secret(setting: &mut Setting) -> Release {
    let (before, after) = setting.any();
    let settings = core_object(
        "Secret",
        "settings",
        json!({"stringData": {"token": "s3cret"}}),
    );
    let after = reads(after, "secretKeyRef", "token").0;
    match (setting.is_doomed, setting.random.bool()) {
        (true, _) => release("config-error", &[before.0], &[after]),
        (false, true) => release("", &[before.0], &[settings, after]),
        (false, false) => release("", &[settings, before.0], &[after]),
    }
}

fn claim(setting: &mut Setting) -> Release {
    if !setting.is_doomed {
        setting.ns.create_claim("data", "ReadWriteMany");
    }
    let (before, after) = setting.any();
    release("volume", &[before.0], &[mounts(after).0])
}

fn exclusive_claim(setting: &mut Setting) -> Release {
    setting.ns.create_claim("data", "ReadWriteOncePod");
    let surging = mounts(setting.surging(1));
    let before = setting.pick(surging.clone(), surging.recreate());
    let after = before.clone().tag("2");
    release("unschedulable", &[before.0], &[after.0])
}

/// There are three nodes.
fn one_to_a_node(setting: &mut Setting, apart: impl Fn(Deployment) -> Deployment) -> Release {
    let (replicas, unavailable, grown) = match (setting.is_doomed, setting.random.bool()) {
        (true, true) => (3, 0, 3),
        (true, false) => (2, 1, 4),
        (false, true) => (2, 0, 2),
        (false, false) => (3, 1, 3),
    };
    let before = apart(
        setting
            .surging(replicas)
            .limits(1 - unavailable, unavailable),
    );
    let after = before.clone().tag("2").with("spec.replicas", json!(grown));
    release("unschedulable", &[before.0], &[after.0])
}

fn host_port(setting: &mut Setting) -> Release {
    let ports = json!([{"containerPort": 80, "hostPort": 10_000 + setting.seed}]);
    one_to_a_node(setting, |it| it.in_container("ports", ports.clone()))
}

fn anti_affinity(setting: &mut Setting) -> Release {
    let term = json!({"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app": "web"}}});
    let apart =
        json!({"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}});
    one_to_a_node(setting, |it| {
        it.with("spec.template.spec.affinity", apart.clone())
    })
}

fn size(setting: &mut Setting) -> Release {
    let (before, after) = setting.any();
    let after = after.in_container("resources", cpu(setting.pick(1_001, 10)));
    release("unschedulable", &[before.0], &[after.0])
}

fn node_selector(setting: &mut Setting) -> Release {
    let before = setting.surging(2);
    let node = json!({"kubernetes.io/hostname": setting.pick("node-z", "node-b")});
    let after = before
        .clone()
        .tag("2")
        .with("spec.template.spec.nodeSelector", node);
    release("unschedulable", &[before.0], &[after.0])
}

fn service_label(setting: &mut Setting) -> Release {
    let (before, after) = setting.any();
    let before = [
        service("blue", "http"),
        before.listens_on("http").label("track", "blue").0,
    ];
    let after = after.listens_on("http").label("track", "green").0;
    release(
        "unserved",
        &before,
        &[service(setting.pick("blue", "green"), "http"), after],
    )
}

fn service_port(setting: &mut Setting) -> Release {
    let (before, after) = setting.any();
    let before = [
        service("blue", "http"),
        before.listens_on("http").label("track", "blue").0,
    ];
    let after = after.listens_on("web").label("track", "blue").0;
    release(
        "unserved",
        &before,
        &[setting.pick(Value::Null, service("blue", "web")), after],
    )
}
