//! What someone who arrives after the change can tell of a Service, and whom it blames.

use serde_json::{Value, json};

use crate::Cluster;
use crate::harness::{Deployment, Namespace, eventually_eq, pod_status};
use crate::services::{await_unserved, deploy_exposed, web};

tests![
    a_switch_to_a_colour_with_no_pods_fails,
    a_bad_selector_fails_under_any_name_of_the_service,
    a_first_deploy_that_misses_its_own_service_fails,
    a_canary_with_the_same_bad_release_hides_nothing,
    a_new_chart_version_changes_no_verdict,
    a_worker_that_shares_labels_is_not_blamed,
    a_start_from_zero_is_no_gap,
    a_lost_label_is_raised_with_no_history,
    a_service_for_one_pod_has_no_gap,
    a_grace_period_of_zero_is_too_soon,
];

fn select(ns: &Namespace, service: &str, selector: Value) {
    let path = format!("services/{service}?fieldManager=editor");
    ns.patch(&path, json!({"spec": {"selector": selector}}));
}

fn a_switch_to_a_colour_with_no_pods_fails(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.expose("shop", json!({"part": "shop", "colour": "blue"}), json!({}));
    for (colour, replicas) in [("blue", 1), ("green", 0)] {
        let workload = Deployment::new(colour, replicas).listens_on("http");
        let labels = json!({"part": "shop", "colour": colour});
        let workload = workload.label("part", "shop").label("colour", colour);
        ns.deploy(workload.with("spec.selector.matchLabels", labels));
    }
    select(&ns, "shop", json!({"colour": "green"}));
    for command in ["wait", "wait blue"] {
        ns.run(command).exited(1).said("it selects colour=green");
    }
}

fn a_bad_selector_fails_under_any_name_of_the_service(cluster: &Cluster) {
    let ns = cluster.namespace();
    let metrics = json!({"ports": [{"port": 9090}]});
    ns.expose("metrics", json!({"app": "web"}), metrics);
    ns.expose("front", json!({"app": "web"}), json!({}));
    ns.deploy(web(1));
    select(&ns, "front", json!({"app": "wbe"}));
    ns.run("wait web").exited(1).said("it selects app=wbe");
    select(&ns, "front", json!({"app": "web", "tier": "front"}));
    ns.run("wait web").exited(1).said("it selects tier=front");
}

fn a_first_deploy_that_misses_its_own_service_fails(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.expose("web", json!({"app.kubernetes.io/name": "web"}), json!({}));
    ns.deploy(web(1));
    ns.run("wait web").exited(1).said("lack that label");
}

fn a_canary_with_the_same_bad_release_hides_nothing(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.expose("shop", json!({"part": "shop"}), json!({}));
    let of_the_shop = |name| Deployment::new(name, 1).label("part", "shop");
    for name in ["web", "canary"] {
        ns.deploy(of_the_shop(name).listens_on("http"));
    }
    for name in ["web", "canary"] {
        ns.roll_to(&of_the_shop(name).listens_on("web").tag("manual"));
    }
    ns.run("wait")
        .exited(1)
        .said("will have no endpoint once the old pods go");
}

fn a_new_chart_version_changes_no_verdict(cluster: &Cluster) {
    let ns = cluster.namespace();
    let ports = json!({"ports": [{"name": "main", "port": 80, "targetPort": "http"},
        {"name": "metrics", "port": 9090, "targetPort": "metrics"}]});
    ns.expose("web", json!({"app": "web"}), ports);
    ns.deploy(web(1));
    let label_it = || {
        let mut service = ns.get("services/web");
        let later = json!(jiff::Timestamp::now() + jiff::SignedDuration::from_secs(6));
        let owner = &mut service["metadata"]["managedFields"][0];
        owner["time"] = later;
        owner["fieldsV1"]["f:metadata"] = json!({"f:labels": {"f:chart": {}}});
        let owners = service["metadata"]["managedFields"].take();
        ns.patch(
            "services/web",
            json!({"metadata": {"labels": {"chart": "2"}}}),
        );
        ns.patch(
            "services/web",
            json!({"metadata": {"managedFields": owners}}),
        );
    };
    label_it();
    ns.run("wait web --strict").succeeded();

    ns.roll_to(&web(1).listens_on("web"));
    ns.await_available("web");
    ns.await_terminating("web", 0);
    label_it();
    assert_ne!(await_unserved(&ns)["causes"][0]["remedy"], Value::Null);
}

fn a_worker_that_shares_labels_is_not_blamed(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.expose("shop", json!({"part": "shop"}), json!({}));
    ns.deploy(web(1).label("part", "shop"));
    let worker = Deployment::new("worker", 1).listens_on("metrics");
    ns.deploy(worker.label("part", "shop"));
    ns.roll_to(&web(1).label("part", "shop").listens_on("web"));
    ns.await_available("web");
    ns.await_terminating("web", 0);
    ns.run("wait worker --strict").succeeded();
    ns.run("wait").exited(1).never_said("worker is not served");
}

fn a_start_from_zero_is_no_gap(cluster: &Cluster) {
    let ns = cluster.namespace();
    deploy_exposed(&ns, web(0));
    let started = web(2).tag("2").starts_in(2_000);
    ns.patch("deployments/web", json!({"spec": started.0["spec"]}));
    ns.run("wait web --strict").succeeded();
}

fn a_lost_label_is_raised_with_no_history(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.expose("web", json!({"app": "web", "tier": "a"}), json!({}));
    ns.deploy(
        web(1)
            .label("tier", "a")
            .with("spec.revisionHistoryLimit", json!(0)),
    );
    let without_it = json!({"metadata": {"labels": {"tier": null}}});
    ns.patch("deployments/web", json!({"spec": {"template": without_it}}));
    ns.await_available("web");
    eventually_eq(1, || ns.list("replicasets").len());
    ns.await_terminating("web", 0);
    ns.run("wait web").exited(1).said("it selects tier=a");
}

fn a_service_for_one_pod_has_no_gap(cluster: &Cluster) {
    let ns = cluster.namespace();
    let db = Deployment::stateful_set("db", 1).listens_on("http");
    ns.expose(
        "db-0",
        json!({"statefulset.kubernetes.io/pod-name": "db-0"}),
        json!({}),
    );
    ns.create_workload(&db);
    ns.await_state("db", "complete");
    ns.roll_to(&db.tag("2").starts_in(2_000));
    ns.run("wait db").succeeded().never_said("service-gap");
}

fn a_grace_period_of_zero_is_too_soon(cluster: &Cluster) {
    let ns = cluster.namespace();
    deploy_exposed(&ns, web(1).grace(0));
    let old = ns.active("web");
    ns.roll_to(&web(1).grace(0).tag("manual"));
    let wait = ns.program("wait web --strict").spawn();
    wait.expect("web progressing");
    let pods = ns.await_bound("web", 2);
    let new = pods.iter().find(|pod| !old.contains(pod)).unwrap();
    ns.set_status(new, pod_status(true, Vec::new()));
    wait.finish().exited(1).said("Its grace period is 0s");
}
