//! What the demo opens on: a rollout that is stuck, one that drains slowly, one under way, two at
//! rest, and twins that roll out again and again, of which one is paced.

use serde_json::{Value, json};

use super::controller::tick;
use super::kubelet::BAD_IMAGE;
use super::store::Store;

const TWINS: [&str; 2] = ["orders-stock", "orders-paced"];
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
        "rollout-top/applied": "v1_0_25pct_605_1205",
    });
    let spec = &mut paced["spec"];
    spec["strategy"]["rollingUpdate"]["maxSurge"] = json!(0);
    (spec["minReadySeconds"], spec["progressDeadlineSeconds"]) = (json!(605), json!(1_205));
    for twin in [stock, paced] {
        store.create("deployments", twin, None);
    }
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
    }
    add_the_twins(&mut store);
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
        (now - 45, "shop/search:7.3.0"),
        (now - 14, "shop/api:5.1.0"),
    ];
    for second in [start, start + 4, start + 8, start + 9]
        .into_iter()
        .chain(now - 190..now - 175)
        .chain(now - 45..=now)
    {
        releases
            .iter()
            .filter(|(at, _)| *at == second)
            .for_each(|(_, image)| release(&mut store, image));
        tick(&mut store, second);
    }
    store
}

fn deployment(name: &str, tag: &str, replicas: u32, grace: u32, limits: Value) -> Value {
    let container = json!({"name": "app", "image": format!("shop/{name}:{tag}"),
        "resources": {"limits": {"memory": "512Mi"}}});
    json!({"metadata": {"name": name,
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
        deployment["spec"]["template"]["spec"]["containers"][0]["image"] = json!(image);
        deployment["metadata"]["annotations"]["kubernetes.io/change-cause"] =
            json!(format!("release {tag}"));
        store.put("deployments", deployment);
    }
}
