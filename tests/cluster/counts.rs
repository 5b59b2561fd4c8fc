//! Our counts against the controller's own, and the eight states.

use serde_json::{Value, json};

use crate::Cluster;
use crate::harness::{
    Deployment, Fault, Namespace, eventually, eventually_eq, is_terminating, name_of,
};

tests![
    rolling_update_scaled_and_paused_midway,
    recreate,
    three_overlapping_revisions,
    a_terminating_pod_keeps_its_row_when_its_replica_set_is_gone,
    pods_belong_by_owner_and_not_by_label,
    countdowns_follow_the_servers_clock,
    pending_until_the_controller_has_seen_the_spec,
    selectors_targets_and_all_namespaces_choose_the_workloads,
];

/// Waits until each ReplicaSet's ready and terminating counts are the controller's, and the rest is
/// as expected.
#[track_caller]
fn agree(ns: &Namespace, state: &str, ready: u64, terminating: u64) -> Value {
    eventually(|| {
        let (ours, pods) = (ns.status("web"), ns.pods("web"));
        for set in ns.list("replicasets") {
            let row = ours["revisions"]
                .as_array()
                .unwrap()
                .iter()
                .find(|row| row["name"] == name_of(&set));
            let counted = ["ready", "terminating"]
                .map(|class| row.map_or(0, |row| row["pods"][class].as_u64().unwrap()));
            let theirs = match ns.plane.counts_terminating() {
                true => set["status"]["terminatingReplicas"]
                    .as_u64()
                    .ok_or("no terminatingReplicas yet")?,
                false => pods
                    .iter()
                    .filter(|pod| {
                        is_terminating(pod)
                            && pod["metadata"]["ownerReferences"][0]["name"] == name_of(&set)
                    })
                    .count() as u64,
            };
            if counted != [set["status"]["readyReplicas"].as_u64().unwrap_or(0), theirs] {
                return Err(format!("{counted:?} against {}", set["status"]));
            }
        }
        let totals = ours["pods"]["ready"] == ready
            && ours["pods"]["terminating"] == terminating
            && ours["state"] == state;
        totals.then(|| ours.clone()).ok_or(ours.to_string())
    })
}

fn rolling_update_scaled_and_paused_midway(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 15).held());
    agree(&ns, "complete", 15, 0);
    ns.release("web", "manual");
    let status = ns.await_status("web", |status| status["pods"]["starting"] == 7);
    assert_eq!(
        [&status["budget"], &status["floor"], &status["footprint"]],
        [19, 12, 22]
    );
    agree(&ns, "progressing", 12, 3);
    ns.run("status web")
        .said("3 over the limit of 19, as Kubernetes does not count 3 terminating pods");

    ns.scale("web", 8);
    agree(&ns, "progressing", 6, 12);
    ns.patch("deployments/web", json!({"spec": {"paused": true}}));
    ns.end_terminating("web", usize::MAX);
    agree(&ns, "paused", 6, 0);
}

fn recreate(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 4).held().recreate());
    ns.release("web", "2");
    let status = agree(&ns, "progressing", 0, 4);
    assert_eq!(
        json!([status["state"], status["budget"], status["policy"]]),
        json!(["progressing", 4, "TerminationComplete"])
    );
    ns.end_terminating("web", 4);
    agree(&ns, "complete", 4, 0);
}

fn three_overlapping_revisions(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 8).held());
    ns.release("web", "2");
    agree(&ns, "draining", 8, 8);
    ns.release("web", "manual");
    let status = agree(&ns, "progressing", 6, 10);
    let revisions: Vec<Value> = status["revisions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| json!([row["revision"], row["current"]]))
        .collect();
    assert_eq!(
        revisions,
        [json!([3, true]), json!([2, false]), json!([1, false])]
    );
}

fn a_terminating_pod_keeps_its_row_when_its_replica_set_is_gone(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(
        Deployment::new("web", 2)
            .held()
            .with("spec.revisionHistoryLimit", json!(0)),
    );
    let watching = ns.dashboard("");
    ns.release("web", "2");
    ns.await_available("web");
    eventually_eq(1, || ns.list("replicasets").len());
    watching
        .expect_row(&["web", "finishing", "4 3 !"])
        .expect("deleted");
    let status = ns.await_state("web", "draining");
    assert_eq!(status["revisions"][1]["pods"]["terminating"], 2);
}

fn pods_belong_by_owner_and_not_by_label(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 2));
    let containers = json!([{"name": "app", "image": "app:1"}]);
    ns.post(
        "pods",
        json!({"metadata": {"name": "web-lookalike", "labels": {"app": "web"}},
            "spec": {"containers": containers}}),
    );
    ns.set_status(
        &ns.active("web")
            .into_iter()
            .find(|name| name != "web-lookalike")
            .unwrap(),
        json!({"phase": "Failed", "reason": "Evicted"}),
    );
    let status = ns.await_status("web", |status| {
        status["state"] == "complete" && status["pods"]["finished"] == 1
    });
    assert_eq!([&status["pods"]["ready"], &status["footprint"]], [2, 2]);
}

fn countdowns_follow_the_servers_clock(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 2).held());
    ns.scale("web", 1);
    ns.await_terminating("web", 1);
    ns.run("status")
        .said("old pods end within ")
        .never_said("overdue");
    let relay = ns.plane.relay();
    relay.inject(|_| Fault::ShiftClock(3_600));
    ns.program_via(&relay, "status")
        .run()
        .said("overdue in 1 pod");

    // Every answer at start-up carries the same news, which must count once.
    for (shift, minutes_left) in [(60, 8), (-60, 10)] {
        let deadline = ns
            .pods("web")
            .iter()
            .find_map(|pod| pod["metadata"]["deletionTimestamp"].as_str()?.parse().ok());
        let left = jiff::Timestamp::now()
            .duration_until(deadline.unwrap())
            .as_secs();
        // Half a minute from either edge, however long the test has taken so far.
        let shift = shift + left - 570;
        relay.inject(move |_| Fault::ShiftClock(shift));
        ns.program_via(&relay, "status")
            .run()
            .said(&format!("old pods end within {minutes_left}:"));
    }
}

fn pending_until_the_controller_has_seen_the_spec(cluster: &Cluster) {
    let ns = cluster.namespace_without_controllers();
    ns.create_workload(&Deployment::new("web", 0));
    assert_eq!(ns.status("web")["state"], "pending");
    ns.time_out("wait web --for available");
}

fn selectors_targets_and_all_namespaces_choose_the_workloads(cluster: &Cluster) {
    let (ns, other) = (cluster.namespace(), cluster.namespace());
    let team = json!(ns.name);
    ns.deploy(Deployment::new("web", 2).with("metadata.labels.team", team.clone()));
    ns.deploy(Deployment::new("api", 1));
    other.deploy(Deployment::new("db", 1).with("metadata.labels.team", team));
    let names = |arguments: &str| {
        let workloads =
            ns.run(&format!("{arguments} -o json")).succeeded().json()["workloads"].take();
        let mut names: Vec<String> = workloads
            .as_array()
            .unwrap()
            .iter()
            .map(|row| format!("{}:{}", row["name"].as_str().unwrap(), row["pods"]["ready"]))
            .collect();
        names.sort();
        names.join(" ")
    };
    assert_eq!(names("status"), "api:1 web:2");
    assert_eq!(names("status deployment web"), "web:2");
    assert_eq!(names(&format!("-l team={} status", ns.name)), "web:2");
    assert_eq!(
        names(&format!("status -A -l team={}", ns.name)),
        "db:1 web:2"
    );
    assert_eq!(names(&format!("-n {} status", other.name)), "db:1");
    ns.run("").succeeded().said("TOTAL");
    ns.run("status nope")
        .exited(1)
        .said(r#"there is no workload "nope""#);
    ns.run("status -l a=b=c").exited(2);

    let relay = ns.plane.relay();
    ns.program_via(&relay, "status web").run().succeeded();
    let pod_requests = relay.requests(|request| request.resource() == "pods");
    assert!(
        !pod_requests.is_empty()
            && pod_requests
                .iter()
                .all(|(_, request)| request.path.contains("labelSelector=app%3Dweb"))
    );
}
