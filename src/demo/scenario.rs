//! What the demo opens on: a release of which one part is stuck and one has left its Service, a
//! rollout that drains slowly, one whose old pods are killed, a colleague's scale that still stands,
//! twins that roll out again and again, of which one is paced, and a workload of every other kind.

use serde_json::{Value, json};

use super::controller::tick;
use super::kubelet::BAD_IMAGE;
use super::store::{Store, name, time};

const TWINS: [&str; 2] = ["orders-stock", "orders-paced"];
/// It renames the port that its Service targets.
const RENAMING_IMAGE: &str = "shop/coupons:1.3.0";
const RELEASE_EVERY: i64 = 75;

pub fn release_the_twins(store: &mut Store, since_opening: i64) {
    for name in TWINS {
        release(
            store,
            &format!("shop/{name}:1.{}", 1 + since_opening / RELEASE_EVERY),
        );
    }
}

fn add_the_twins(store: &mut Store) {
    let limits = json!({"maxSurge": "25%", "maxUnavailable": "25%"});
    let [stock, mut paced] = TWINS.map(|name| deployment(name, "1.0", 20, 600, limits.clone()));
    paced["metadata"]["labels"] = json!({
        "rollout-top/original": "v1_25pct_25pct_0_600",
        "rollout-top/applied": "v2_1pct_15pct_0_600",
    });
    paced["spec"]["strategy"]["rollingUpdate"] = json!({"maxSurge": "1%", "maxUnavailable": "15%"});
    for twin in [stock, paced] {
        store.create("deployments", twin, None);
    }
}

fn note_a_scale(store: &mut Store, at: i64) {
    if let Some(mut cart) = store.get("deployments", "cart") {
        cart["metadata"]["labels"] = json!({
            "rollout-top/replicas": format!("v1_4_6_{at}"),
            "rollout-top/replicas-by": "v1_on-call",
        });
        store.put("deployments", cart);
    }
}

fn of_kind(kind: &str, name: &str, tag: &str, replicas: u32) -> Value {
    let mut workload = deployment(name, tag, replicas, 10, Value::Null);
    workload["kind"] = json!(kind);
    workload
}

fn add(store: &mut Store, workload: Value, owner: Option<&Value>) -> Value {
    let resource = workload["kind"].as_str().unwrap_or_default().to_lowercase() + "s";
    store.create(&resource, workload, owner)
}

fn add_other_kinds(store: &mut Store) {
    let plain = [
        ("StatefulSet", "ledger", 3),
        ("DaemonSet", "log-agent", 0),
        ("ReplicaSet", "cache", 2),
        ("ReplicationController", "mailer", 1),
    ];
    for (kind, name, replicas) in plain {
        add(store, of_kind(kind, name, "1.4", replicas), None);
    }
    let mut job = of_kind("Job", "reindex", "7.3.0", 0);
    (job["spec"]["parallelism"], job["spec"]["completions"]) = (json!(2), json!(40));
    job["spec"]["podReplacementPolicy"] = json!("TerminatingOrFailed");
    job["status"] = json!({"succeeded": 12});
    add(store, job, None);

    let mut config = of_kind("DeploymentConfig", "invoices", "3.0", 2);
    config["status"] = json!({"latestVersion": 1, "conditions": [
        {"type": "Progressing", "status": "True", "reason": "NewReplicationControllerAvailable"}]});
    let config = add(store, config, None);
    let numbered_by = "openshift.io/deployment-config.latest-version";
    add_revision(
        store,
        &config,
        "ReplicationController",
        numbered_by,
        (1, "3.0", 2),
    );

    let mut canary = of_kind("Rollout", "recommend", "2.0", 5);
    canary["spec"]["strategy"] = json!({"canary": {"steps": [{"setWeight": 20}, {"pause": {}}]}});
    canary["status"] = json!({"phase": "Paused", "stableRS": "1", "currentPodHash": "2",
        "currentStepIndex": 1, "pauseConditions": [{"reason": "CanaryPauseStep"}]});
    let canary = add(store, canary, None);
    for revision in [(1, "1.9", 4), (2, "2.0", 1)] {
        add_revision(
            store,
            &canary,
            "ReplicaSet",
            "rollout.argoproj.io/revision",
            revision,
        );
    }
}

fn add_revision(
    store: &mut Store,
    owner: &Value,
    kind: &str,
    numbered_by: &str,
    (number, tag, replicas): (u32, &str, u32),
) {
    let mut revision = of_kind(kind, name(owner), tag, replicas);
    revision["metadata"] = json!({"name": format!("{}-{number}", name(owner)),
        "annotations": {numbered_by: number.to_string()}});
    add(store, revision, Some(owner));
}

pub fn opening(now: i64) -> Store {
    let mut store = Store::new(now - 3 * 3_600);
    let workloads = [
        (
            "api",
            "5.0.3",
            24,
            20,
            json!({"maxSurge": 2, "maxUnavailable": 0}),
        ),
        (
            "cart",
            "1.8.0",
            6,
            30,
            json!({"maxSurge": "25%", "maxUnavailable": "25%"}),
        ),
        (
            "checkout",
            "2.3.1",
            20,
            30,
            json!({"maxSurge": "25%", "maxUnavailable": "25%"}),
        ),
        (
            "coupons",
            "1.2.4",
            3,
            10,
            json!({"maxSurge": "25%", "maxUnavailable": "25%"}),
        ),
        (
            "payments",
            "4.1.7",
            4,
            30,
            json!({"maxSurge": 1, "maxUnavailable": 0}),
        ),
        (
            "search",
            "7.2.0",
            12,
            180,
            json!({"maxSurge": "25%", "maxUnavailable": "25%"}),
        ),
    ];
    for (name, tag, replicas, grace, limits) in workloads {
        store.create(
            "deployments",
            deployment(name, tag, replicas, grace, limits),
            None,
        );
        store.create("services", service(name), None);
    }
    add_the_twins(&mut store);
    add_other_kinds(&mut store);
    note_a_scale(&mut store, now - 2 * 3_600);
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "checkout"});
    let cpu = |key: &str, percent: u32| json!([{"resource": {"name": "cpu", key: {"averageUtilization": percent}}}]);
    let autoscaler = json!({"metadata": {"name": "checkout"},
        "spec": {"scaleTargetRef": target, "minReplicas": 10, "maxReplicas": 40,
        "metrics": cpu("target", 60)},
        "status": {"currentReplicas": 20, "desiredReplicas": 20,
        "currentMetrics": cpu("current", 58)}});
    store.create("horizontalpodautoscalers", autoscaler, None);

    let start = store.now;
    let releases = [
        (now - 190, BAD_IMAGE),
        (now - 189, "shop/payments:4.2.0"),
        (now - 188, RENAMING_IMAGE),
        (now - 45, "shop/search:7.3.0"),
        (now - 14, "shop/api:5.1.0"),
    ];
    for second in [start, start + 4, start + 8, start + 9]
        .into_iter()
        .chain(now - 190..now - 160)
        .chain((now - 160..now - 45).step_by(4))
        .chain(now - 45..=now)
    {
        store.now = second;
        releases
            .iter()
            .filter(|(at, _)| *at == second)
            .for_each(|(_, image)| release(&mut store, image));
        tick(&mut store, second);
    }
    store
}

fn service(name: &str) -> Value {
    json!({"metadata": {"name": name}, "spec": {"selector": {"app": name},
        "ports": [{"port": 80, "targetPort": "http"}]}})
}

fn deployment(name: &str, tag: &str, replicas: u32, grace: u32, limits: Value) -> Value {
    let container = json!({"name": "app", "image": format!("shop/{name}:{tag}"),
        "ports": [{"name": "http", "containerPort": 8080}],
        "readinessProbe": {"httpGet": {"path": "/healthz", "port": 8080}, "periodSeconds": 10},
        "resources": {"limits": {"memory": "512Mi"}}});
    json!({"kind": "Deployment", "metadata": {"name": name,
        "annotations": {"kubernetes.io/change-cause": format!("release {tag}")}},
        "spec": {"replicas": replicas, "selector": {"matchLabels": {"app": name}},
        "progressDeadlineSeconds": 600,
            "strategy": {"type": "RollingUpdate", "rollingUpdate": limits},
            "template": {"metadata": {"labels": {"app": name}},
                "spec": {"terminationGracePeriodSeconds": grace, "containers": [container]}}}})
}

fn release(store: &mut Store, image: &str) {
    let (name, tag) = image
        .trim_start_matches("shop/")
        .split_once(':')
        .unwrap_or_default();
    if let Some(mut deployment) = store.get("deployments", name) {
        let before = deployment["spec"]["template"].clone();
        deployment["spec"]["template"]["spec"]["containers"][0]["image"] = json!(image);
        if image == RENAMING_IMAGE {
            let container = &mut deployment["spec"]["template"]["spec"]["containers"][0];
            container["ports"][0]["name"] = json!("web");
        }
        deployment["metadata"]["annotations"]["kubernetes.io/change-cause"] =
            json!(format!("release {tag}"));
        if deployment["spec"]["template"] != before {
            deployment["metadata"]["managedFields"] = json!([{"manager": "ci",
                "time": time(store.now), "fieldsV1": {"f:spec": {"f:template": {}}}}]);
        }
        store.put("deployments", deployment);
    }
}
