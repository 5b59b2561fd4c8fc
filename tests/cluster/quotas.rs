//! ResourceQuotas: who holds them, when they have room, and what forecasts make of them.

use serde_json::{Value, json};

use crate::Cluster;
use crate::harness::{Deployment, Namespace, Terminal, eventually, eventually_eq, name_of};
use crate::ignoring::needs_kubernetes;

tests![
    the_policy_is_the_remedy_where_its_forecast_ends_sooner,
    terminating_pods_hold_it_and_then_a_nudge_ends_the_back_off,
    forecasts_stop_where_the_real_quota_does,
    what_admission_adds_to_a_pod_counts,
    a_refused_replica_set_fails_fast,
];

/// Each refusal doubles the controller's wait, so these stand in for minutes of them.
pub fn deepen_the_back_off(ns: &Namespace) {
    let is_refused = |set: &Value| set["status"]["conditions"][0]["type"] == "ReplicaFailure";
    let refused = eventually(|| {
        ns.list("replicasets")
            .into_iter()
            .find(is_refused)
            .ok_or("none".into())
    });
    let path = format!("replicasets/{}", name_of(&refused));
    for attempt in 0..20 {
        let poked = ns.patch(
            &path,
            json!({"spec": {"minReadySeconds": (attempt + 1) % 2}}),
        );
        eventually_eq(true, || {
            ns.get(&path)["status"]["observedGeneration"].as_u64()
                >= poked["metadata"]["generation"].as_u64()
        });
    }
}

fn terminating_pods_hold_it_and_then_a_nudge_ends_the_back_off(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 8).held());
    ns.limit_pods(10);
    ns.release("web", "2");
    let screen = ns.program("").in_terminal(200, 40);
    screen.expect(
        "exceeded quota: pods (pods 10/10); 4 of your terminating pods hold it, free within 9:",
    );
    // Its steps of one pod would take longer than the waves of four that the quota allows.
    ns.run("status web").never_said("termination-complete");

    // A retry that was already due can get there first, so it may take another release.
    let mut releases = 3..8;
    while !nudged_to_the_end(&ns, &screen) {
        ns.release("web", &releases.next().unwrap().to_string());
    }
    screen.expect_row(&["web", "complete", "8/8"]);
}

fn the_policy_is_the_remedy_where_its_forecast_ends_sooner(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 8).limits(4, 0).held());
    ns.limit_pods(12);
    ns.release("web", "2");
    ns.await_status("web", |status| {
        let remedy = status["causes"][0]["remedy"].as_str().unwrap_or_default();
        status["pods"]["terminating"] == 4 && remedy.contains("termination-complete")
    });
    let [switched, as_it_is] =
        ["termination-complete", "termination-started --max-surge 5"].map(|policy| {
            let plan = ns.run(&format!("policy web {policy} --dry-run -o json"));
            plan.succeeded().json()["forecast"]["seconds"]
                .as_u64()
                .unwrap()
        });
    assert!(switched < as_it_is, "{switched} {as_it_is}");
}

/// Returns whether a nudge was needed.
fn nudged_to_the_end(ns: &Namespace, screen: &Terminal) -> bool {
    deepen_the_back_off(ns);
    let is_backing_off = |status: &Value| status["causes"][0]["id"] == "backoff";
    let mut was_nudged = false;
    loop {
        ns.end_terminating("web", 8);
        let status = ns.await_status("web", |status| {
            is_backing_off(status)
                || status["pods"]["terminating"] != 0
                || status["state"] == "complete"
        });
        if status["state"] == "complete" {
            return was_nudged;
        } else if !is_backing_off(&status) {
            continue;
        }
        assert!(!status.to_string().contains("used: pods=10"), "{status}");
        let said = "the quota has room and the controller is backing off";
        screen.expect_that("the back-off, or its end", |text| {
            text.contains(said) || text.contains(" 8/8 ")
        });
        screen.press("F").expect_that("an answer", |text| {
            text.contains("Nudge") || !text.contains(said)
        });
        if screen.text().contains("Nudge") {
            screen
                .expect("makes its controller try again now")
                .apply()
                .expect_gone("╭");
            was_nudged = true;
            ns.await_status("web", |status| !is_backing_off(status));
        }
        screen.escape();
    }
}

fn add_quota(ns: &Namespace, name: &str, spec: Value) {
    ns.post(
        "resourcequotas",
        json!({"metadata": {"name": name}, "spec": spec}),
    );
    eventually_eq(true, || {
        ns.get(&format!("resourcequotas/{name}"))["status"]["used"].is_object()
    });
}

fn forecasts_stop_where_the_real_quota_does(cluster: &Cluster) {
    let gpu = "example.com/gpu";
    let high = json!({"matchExpressions": [{"scopeName": "PriorityClass", "operator": "In",
        "values": ["high"]}]});
    let cases = [
        (json!({"hard": {"pods": "5"}}), 5),
        // The sidecar and the app take 300m, and the init container beside the sidecar 500m.
        (json!({"hard": {"cpu": "2200m"}}), 4),
        (
            json!({"hard": {"limits.memory": "4Gi"}, "scopes": ["NotBestEffort"]}),
            6,
        ),
        (
            json!({"hard": {format!("requests.{gpu}"): "7"}, "scopes": []}),
            3,
        ),
        (json!({"hard": {"pods": "3"}, "scopes": ["Terminating"]}), 9),
        (json!({"hard": {"pods": "3"}, "scopes": ["BestEffort"]}), 9),
        (json!({"hard": {"pods": "3"}, "scopeSelector": high}), 9),
    ];
    let container = |name, cpu, memory| {
        json!({"name": name, "image": "app:1",
        "resources": {"limits": {"cpu": cpu, "memory": memory}}})
    };
    let (mut app, mut sidecar) = (
        container("app", "200m", "512Mi"),
        container("mesh", "100m", "128Mi"),
    );
    (app["resources"]["limits"][gpu], sidecar["restartPolicy"]) = (json!("2"), json!("Always"));
    let workload = Deployment::new("web", 2)
        .with("spec.template.spec.containers", json!([app]))
        .with(
            "spec.template.spec.initContainers",
            json!([sidecar, container("migrate", "400m", "64Mi")]),
        );
    for (spec, fitting) in cases {
        let ns = cluster.namespace();
        needs_kubernetes(&ns, 29);
        ns.deploy(workload.clone());
        add_quota(&ns, "team", spec.clone());
        let scaled = ns.run("scale web --replicas 9 --yes").succeeded();
        if fitting == 9 {
            scaled.never_said("Quota");
            ns.await_available("web");
            continue;
        }
        scaled.said(&format!(
            "has room for {fitting} of its pods, so {} will be refused",
            9 - fitting
        ));
        let status = ns.await_status("web", |status| {
            status["causes"][0]["id"] == "quota" && status["pods"]["ready"] == fitting
        });
        assert_eq!(status["footprint"], fitting, "{spec}");
    }

    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 8).grace(120));
    let forecast = || {
        ns.run("policy web rolling-update --max-surge 3 --dry-run -o json")
            .json()["forecast"]
            .take()
    };
    let unlimited = forecast();
    ns.limit_pods(10);
    let limited = forecast();
    assert_eq!(
        json!([
            unlimited["worstFootprint"],
            limited["worstFootprint"],
            limited["cappedBy"]
        ]),
        json!([16, 10, "pods"])
    );
    assert!(
        limited["seconds"].as_u64() >= Some(240),
        "two waves of four: {limited}"
    );
}

fn what_admission_adds_to_a_pod_counts(cluster: &Cluster) {
    let ns = cluster.namespace();
    let defaults = json!({"limits": [{"type": "Container", "defaultRequest": {"cpu": "400m"}}]});
    ns.post(
        "limitranges",
        json!({"metadata": {"name": "defaults"}, "spec": defaults}),
    );
    eventually_eq(true, || {
        ns.kubectl("run probe --image=x --dry-run=server -o json")
            .run()
            .stdout
            .contains("400m")
    });
    add_quota(&ns, "team", json!({"hard": {"requests.cpu": "1"}}));
    ns.create_workload(&Deployment::new("web", 3));
    let status = ns.await_state("web", "stalled");
    assert_eq!(
        status["causes"][0]["message"],
        "exceeded quota: team (requests.cpu 800m/1)"
    );
    deepen_the_back_off(&ns);
    ns.delete("resourcequotas/team", Value::Null);
    ns.run("nudge web --yes").succeeded();
    ns.run("wait web").succeeded();
}

fn a_refused_replica_set_fails_fast(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 2));
    add_quota(
        &ns,
        "sets",
        json!({"hard": {"count/replicasets.apps": "1"}}),
    );
    ns.release("web", "2");
    ns.run("wait web --fail-fast=1s")
        .exited(1)
        .said("exceeded quota: sets");
}
