//! The hold: one that was asked for, and one that an earlier release wrote.

use serde_json::{Value, json};

use crate::Cluster;
use crate::harness::{Deployment, Namespace, Trace, eventually_eq};
use crate::pacer::{limits, pace};

tests![
    a_hold_is_never_paced_ahead_of_and_our_releases_cost_no_serving_pod,
    a_switch_of_format_1_shows_and_switches_back,
    pacing_or_switching_again_lifts_the_hold_of_format_1,
    a_half_step_of_format_1_is_mended,
];

fn hold_and_deadline(ns: &Namespace) -> Value {
    let spec = ns.get("deployments/web")["spec"].take();
    json!([spec["minReadySeconds"], spec["progressDeadlineSeconds"]])
}

/// As the release of format 1 left it, with a grace period of 600 s.
fn switched_in_format_1(
    cluster: &Cluster,
    replicas: u32,
    step: (u32, Value),
    applied: &str,
) -> Namespace {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", replicas).grace(600));
    let labels = json!({
        "rollout-top/original": "v1_25pct_25pct_0_600",
        "rollout-top/applied": applied,
    });
    let spec = json!({
        "strategy": {"rollingUpdate": {"maxSurge": step.0, "maxUnavailable": step.1}},
        "minReadySeconds": 605,
        "progressDeadlineSeconds": 1205,
    });
    ns.patch(
        "deployments/web",
        json!({"metadata": {"labels": labels}, "spec": spec}),
    );
    eventually_eq(json!(605), || {
        ns.list("replicasets")[0]["spec"]["minReadySeconds"].clone()
    });
    ns
}

fn twenty_in_format_1(cluster: &Cluster) -> Namespace {
    switched_in_format_1(cluster, 20, (0, json!("25%")), "v1_0_25pct_605_1205")
}

fn a_hold_is_never_paced_ahead_of_and_our_releases_cost_no_serving_pod(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 8).limits(4, 2));
    ns.run("policy web termination-complete --hold 600 --yes")
        .exited(1)
        .said("shorter than its progressDeadlineSeconds of 600");
    ns.run("policy web termination-complete --hold 500 --yes")
        .succeeded();
    assert_eq!(hold_and_deadline(&ns), json!([500, 600]));
    // Of two ReplicaSets from the same second, the controller takes either for the older.
    ns.await_age("deployments/web", 2);
    ns.await_state("web", "complete");

    let mut trace = Trace::begin(&ns);
    for (number, tag) in [(2, "a:crash"), (3, "b:crash"), (4, "c:crash"), (5, "good")] {
        ns.run(&format!("set image web app=app:{tag} --yes"))
            .succeeded();
        ns.await_status("web", |status| {
            let new = &status["revisions"][0];
            new["revision"] == number && new["desired"] == 3
        });
    }
    trace.follow_until(|trace| trace.ready_with("good") == 3);
    ns.await_terminating("web", 0);
    ns.run("pace web --dry-run")
        .said("waiting for new pods to be ready");
    assert_eq!(ns.status("web")["warnings"], json!([]));

    ns.run("undo web --to-revision 1 --yes")
        .succeeded()
        .said("Its hold is lifted too");
    trace.follow_to_the_end("1", 8);
    assert_eq!(trace.fewest_ready, 6);
    assert_eq!(hold_and_deadline(&ns), json!([null, 600]));
    assert_eq!(ns.status("web")["emulated"], true);
}

fn a_switch_of_format_1_shows_and_switches_back(cluster: &Cluster) {
    let ns = twenty_in_format_1(cluster);
    let status = ns.await_state("web", "complete");
    let shown = ["policy", "emulated", "floor", "budget"].map(|field| &status[field]);
    assert_eq!(json!(shown), json!(["TerminationComplete", true, 15, 25]));
    assert_eq!(status["warnings"][0]["id"], "old-switch");
    ns.run("status")
        .said("policy deployment/web termination-complete");
    ns.scale("web", 1);
    assert_eq!(
        ns.status("web")["floor"],
        1,
        "its own step would leave none"
    );

    ns.run("policy web termination-started --yes").succeeded();
    assert_eq!(limits(&ns), json!(["25%", "25%"]));
    assert_eq!(hold_and_deadline(&ns), json!([null, 600]));
    assert_eq!(
        ns.get("deployments/web")["metadata"]["labels"],
        json!({"app": "web"})
    );
}

fn pacing_or_switching_again_lifts_the_hold_of_format_1(cluster: &Cluster) {
    for by_the_pacer in [true, false] {
        let ns = twenty_in_format_1(cluster);
        ns.await_age("deployments/web", 2);
        ns.release("web", "a:crash");
        ns.await_status("web", |status| status["pods"]["failing"] == 5);
        let warnings = ns.status("web")["warnings"].take();
        assert_eq!(
            [&warnings[0]["id"], &warnings[1]["id"]],
            ["old-switch", "floor"]
        );
        if by_the_pacer {
            pace(&ns, "web").expect("lift the hold and correct the step");
        } else {
            let switch = ns.run("policy web termination-complete --yes");
            switch.succeeded().said("This lifts its hold of 10m05s");
        }
        assert_eq!(limits(&ns), json!(["1%", "15%"]));
        assert_eq!(hold_and_deadline(&ns), json!([null, 600]));
        eventually_eq(json!(15), || {
            ns.get("deployments/web")["status"]["availableReplicas"].take()
        });
        ns.release("web", "b:crash");
        let status = ns.await_status("web", |status| {
            status["revisions"][0]["revision"] == 3 && status["revisions"][0]["desired"] != 0
        });
        assert_eq!(
            json!([status["pods"]["ready"], status["warnings"]]),
            json!([15, []])
        );
    }
}

fn a_half_step_of_format_1_is_mended(cluster: &Cluster) {
    let ns = switched_in_format_1(cluster, 3, (0, json!(1)), "v1_1_0_605_1205");
    let status = ns.status("web");
    assert_eq!(
        json!([status["warnings"][0]["id"], status["floor"]]),
        json!(["half-step", 3])
    );
    ns.dashboard("")
        .expect("left it at a half step")
        .press("F")
        .expect("maxSurge 0 → 1%, maxUnavailable 1 → 0%")
        .apply()
        .expect("── done");
    assert_eq!(limits(&ns), json!(["1%", "0%"]));
    assert_eq!(ns.status("web")["warnings"], json!([]));
}
