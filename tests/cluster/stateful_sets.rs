//! StatefulSets, on their real controller.

use serde_json::{Value, json};

use crate::Cluster;
use crate::harness::{Deployment, Verdict, agrees_with_kubectl, eventually_eq, pod_status};
use crate::kinds::{revisions, start};

tests![
    a_stateful_set_rolls_to_its_partition_and_scales_by_ordinal,
    a_broken_stateful_pod_is_said_to_block_the_rollback_and_does,
    a_broken_stateful_pod_is_said_to_hold_up_scaling_and_does,
    a_stateful_set_of_one_stalls_and_a_first_revision_offers_no_undo,
];

fn a_stateful_set_rolls_to_its_partition_and_scales_by_ordinal(cluster: &Cluster) {
    let ns = cluster.namespace();
    start(
        &ns,
        Deployment::stateful_set("db", 4)
            .held()
            .with("spec.updateStrategy.rollingUpdate.partition", json!(3)),
    );
    ns.release("statefulsets/db", "2");
    let status = ns.await_status("sts/db", |status| {
        revisions(status) == json!([[2, true, 0, 0], [1, false, 3, 1]])
    });
    assert_eq!(
        json!([status["budget"], status["floor"], status["policy"]]),
        json!([4, 3, "TerminationComplete"])
    );
    agrees_with_kubectl(&ns, "sts/db", Verdict::Waiting);
    ns.end_terminating("db", 1);
    assert_eq!(
        revisions(&ns.await_state("db", "complete")),
        json!([[2, true, 1, 0], [1, false, 3, 0]])
    );
    agrees_with_kubectl(&ns, "statefulset db", Verdict::Done);

    let screen = ns.dashboard("");
    screen
        .expect_row(&["sts/db", "complete", "the partition keeps 3 old pods"])
        .expect("partition 3");
    screen
        .press("\r")
        .expect_row(&["db-3", "goes 1st: by its number"])
        .press("C")
        .expect("A StatefulSet scales down by ordinal");
    screen
        .press("s2")
        .expect("Pods that will go: db-3, db-2")
        .apply()
        .expect("── done");
    eventually_eq(vec!["db-0".to_owned(), "db-1".into()], || {
        ns.end_terminating("db", 1);
        ns.active("db")
    });
    ns.run("pause db --yes")
        .exited(1)
        .said("A StatefulSet cannot be paused");
}

fn a_broken_stateful_pod_is_said_to_block_the_rollback_and_does(cluster: &Cluster) {
    let ns = cluster.namespace();
    start(&ns, Deployment::stateful_set("db", 2));
    ns.release("statefulsets/db", "crash");
    assert_eq!(
        ns.await_state("db", "stalled")["causes"][0]["id"],
        "crash-loop"
    );
    assert_eq!(
        ns.run("undo sts/db --yes -o json")
            .succeeded()
            .said("delete pod db-1 --wait=false")
            .warnings(),
        ["broken-pod"]
    );
    let status = ns.await_status("db", |status| status["revisions"][0]["revision"] == 3);
    assert_eq!(
        json!([status["state"], status["pods"]["failing"]]),
        json!(["stalled", 1])
    );
    ns.run("status db")
        .said("Next: Delete db-1.")
        .never_said("or undo");
    ns.delete("pods/db-1", Value::Null);
    ns.run("wait db").succeeded();
}

fn a_broken_stateful_pod_is_said_to_hold_up_scaling_and_does(cluster: &Cluster) {
    let ns = cluster.namespace();
    start(&ns, Deployment::stateful_set("db", 4));
    let crash = |pod| {
        let container = json!({"name": "app", "image": "app:1", "imageID": "", "ready": false,
            "restartCount": 3,
            "state": {"waiting": {"reason": "CrashLoopBackOff"}}});
        ns.set_status(pod, pod_status(false, vec![container]));
    };
    let ready = || ns.get("statefulsets/db")["status"]["readyReplicas"].take();
    // One broken pod among those that go holds nothing up.
    crash("db-2");
    eventually_eq(json!(3), ready);
    assert!(
        ns.run("scale db --replicas 2 --yes -o json")
            .succeeded()
            .warnings()
            .is_empty()
    );
    ns.await_state("db", "complete");

    crash("db-0");
    eventually_eq(json!(1), ready);
    assert_eq!(
        ns.run("scale db --replicas 1 --yes -o json")
            .said("not ready: db-0")
            .warnings(),
        ["outage", "broken-pod"]
    );
    ns.await_status("db", |status| {
        status["summary"] == "the scale-down to 1 waits: CrashLoopBackOff in 1 pod (container app)"
    });
    assert_eq!(ns.active("db"), ["db-0", "db-1"]);
    ns.set_status("db-0", pod_status(true, Vec::new()));
    ns.run("wait db").succeeded();
}

fn a_stateful_set_of_one_stalls_and_a_first_revision_offers_no_undo(cluster: &Cluster) {
    let ns = cluster.namespace();
    start(&ns, Deployment::stateful_set("db", 1));
    ns.release("statefulsets/db", "crash");
    ns.create_workload(&Deployment::new("web", 1).tag("crash"));
    let next_step = |name| ns.await_state(name, "stalled")["causes"][0]["nextStep"].take();
    assert_eq!(
        next_step("db"),
        "Fix the error in the container's log, or undo."
    );
    assert_eq!(next_step("web"), "Fix the error in the container's log.");
}
