//! `wait --undo-on-failure`.

use serde_json::{Value, json};

use crate::Cluster;
use crate::harness::{Deployment, Fault, eventually_eq};
use crate::services::{await_unserved, deploy_exposed, web};

tests![
    a_stateful_set_has_its_broken_pod_replaced,
    what_fails_goes_back_to_what_served_and_the_rest_stays,
    a_release_that_leaves_its_service_is_rolled_back,
    a_rollback_that_fails_too_is_reported,
    it_goes_past_a_revision_whose_pods_failed_and_are_gone,
    a_finished_release_is_not_blamed_for_a_quota_or_one_pod,
    a_service_that_moved_with_the_release_is_named_after_the_undo,
    it_does_not_undo_without_a_cause_a_link_or_its_own_revision,
];

fn what_fails_goes_back_to_what_served_and_the_rest_stays(cluster: &Cluster) {
    let ns = cluster.namespace();
    for name in ["fine", "late", "web"] {
        ns.deploy(Deployment::new(name, 2));
    }
    ns.release("web", "oom");
    ns.await_state("web", "stalled");
    for (name, tag) in [("fine", "2"), ("late", "manual"), ("web", "crash")] {
        ns.release(name, tag);
    }
    ns.run("wait --undo-on-failure --read-only")
        .exited(2)
        .said("read-only");

    let wait = ns.program("wait --fail-fast=0s --undo-on-failure").spawn();
    wait.expect("undo deployment/web to revision 1");
    ns.await_bound("late", 3);
    let pods = ns.pods("late");
    let new_pod = pods.iter().find(|pod| !crate::harness::is_ready(pod));
    ns.crash(crate::harness::name_of(new_pod.unwrap()));
    wait.finish()
        .exited(1)
        .said("crash-loop")
        .said("web failed, and was rolled back to revision 1. The rollback is complete.")
        .said("late failed, and was rolled back to revision 1. The rollback is complete.");
    let images = ["fine", "late", "web"].map(|name| ns.image(&format!("deployments/{name}")));
    assert_eq!(images, ["app:2", "app:1", "app:1"]);
    ns.run("wait --undo-on-failure").succeeded();
}

fn a_release_that_leaves_its_service_is_rolled_back(cluster: &Cluster) {
    let ns = cluster.namespace();
    deploy_exposed(&ns, web(1));
    ns.roll_to(&web(1).listens_on("web"));
    let wait = ns
        .run("wait web --revision 2 --undo-on-failure -o json")
        .exited(1);
    let result: Value = wait.stdout.lines().last().unwrap().parse().unwrap();
    let rollback = &result["rollbacks"][0];
    assert_eq!(
        json!([
            result["event"],
            result["result"],
            rollback["revision"],
            rollback["result"]
        ]),
        json!(["result", "failed", 1, "done"])
    );
    assert_eq!(result["workloads"][0]["causes"][0]["id"], "unserved");
    eventually_eq(1, || ns.endpoints("web", "main")[0].len());
}

fn a_rollback_that_fails_too_is_reported(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.create_workload(&Deployment::new("web", 1).recreate().tag("oom"));
    ns.await_state("web", "stalled");
    ns.run("wait web --fail-fast=0s --undo-on-failure")
        .exited(1)
        .said("no earlier revision");
    ns.release("web", "crash");
    ns.await_status("web", |status| status["causes"][0]["id"] == "crash-loop");
    // As after an hour.
    ns.kubectl("delete events --all --wait=false")
        .run()
        .succeeded();
    ns.run("wait web --fail-fast=0s --undo-on-failure")
        .exited(1)
        .said("was rolled back to revision 1, but then it has been blocked");
    assert_eq!(ns.image("deployments/web"), "app:oom");
}

fn it_goes_past_a_revision_whose_pods_failed_and_are_gone(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1).recreate());
    for (tag, cause) in [("crash", "crash-loop"), ("missing", "image-pull")] {
        ns.release("web", tag);
        ns.await_status("web", |status| status["causes"][0]["id"] == cause);
    }
    ns.run("wait web --fail-fast=0s --undo-on-failure")
        .exited(1)
        .said("rolled back to revision 1. The rollback is complete");
}

fn a_finished_release_is_not_blamed_for_a_quota_or_one_pod(cluster: &Cluster) {
    let ns = cluster.namespace();
    for name in ["api", "web"] {
        ns.deploy(Deployment::new(name, 3));
        ns.release(name, "2");
    }
    ns.run("wait").succeeded();
    ns.crash(&ns.active("api")[0]);
    ns.limit_pods(6);
    ns.patch("deployments/web", json!({"spec": {"replicas": 4}}));
    for name in ["api", "web"] {
        ns.await_status(name, |status| status["causes"][0]["blocking"] == true);
        ns.run(&format!("wait {name} --fail-fast=0s --undo-on-failure"))
            .exited(1)
            .said("no cause shows that its revision is at fault");
        assert_eq!(ns.image(&format!("deployments/{name}")), "app:2");
    }
}

fn a_service_that_moved_with_the_release_is_named_after_the_undo(cluster: &Cluster) {
    let ns = cluster.namespace();
    deploy_exposed(&ns, web(2));
    ns.roll_to(&web(2).listens_on("web").tag("crash"));
    let ports = json!([{"name": "main", "port": 80, "targetPort": "web"}]);
    ns.patch("services/web", json!({"spec": {"ports": ports}}));
    ns.run("wait web --fail-fast=0s --undo-on-failure")
        .exited(1)
        .said("Correct the Service's selector or targetPort")
        .never_said("once the old pods go");
    assert_eq!(await_unserved(&ns)["causes"][0]["remedy"], Value::Null);
}

fn it_does_not_undo_without_a_cause_a_link_or_its_own_revision(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    ns.release("web", "manual");
    ns.time_out("wait web --undo-on-failure")
        .said("no cause shows that it has failed");

    let wait = ns
        .program("wait web --fail-fast=0s --undo-on-failure")
        .spawn();
    wait.expect("web progressing");
    ns.release("web", "crash");
    let not_ours = "its revision is not the one that this wait was for";
    wait.finish().exited(1).said(not_ours);
    ns.run("wait web --revision 2 --undo-on-failure")
        .exited(1)
        .said(not_ours);

    let relay = ns.plane.relay();
    let wait = ns
        .program_via(&relay, "wait web --timeout 8s --undo-on-failure")
        .spawn();
    wait.expect("web stalled");
    relay.inject(|request| match request.method.as_str() {
        "GET" => Fault::status(500),
        _ => Fault::None,
    });
    relay.cut();
    wait.finish().exited(4);
    assert_eq!(ns.image("deployments/web"), "app:crash");

    ns.run("wait web --timeout 8s --undo-on-failure")
        .exited(1)
        .said("The rollback is complete");
}

fn a_stateful_set_has_its_broken_pod_replaced(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.create_workload(&Deployment::stateful_set("db", 2));
    ns.await_state("db", "complete");
    let first = ns.get("pods/db-0")["metadata"]["uid"].take();
    ns.release("statefulsets/db", "crash");
    ns.run("wait db --fail-fast=0s --undo-on-failure")
        .exited(1)
        .said("evict pod/db-1")
        .said("The rollback is complete");
    assert_eq!(ns.get("pods/db-0")["metadata"]["uid"], first);
}
