//! Every cause, and the events and logs that back it up.

use serde_json::{Value, json};

use crate::Cluster;
use crate::harness::{Deployment, Namespace, container_status, name_of, pod_status};
use crate::ignoring::needs_kubernetes;

tests![
    crashes_and_pulls_on_the_new_revision_stall_it,
    a_scheduling_gate_and_a_crashing_sidecar_give_their_causes,
    a_slow_healthy_start_and_a_healthy_sidecar_are_not_flagged,
    failures_on_one_node_say_so,
    a_quota_shows_although_no_pod_exists,
    an_admission_refusal_shows_although_no_pod_exists,
    an_overdue_pod_names_its_finalizer_or_node,
    the_deadline_fails_this_rollout_and_not_the_next,
    events_are_folded,
    logs_open_on_the_failing_container,
];

fn ago(seconds: i64) -> String {
    format!(
        "{:.0}",
        jiff::Timestamp::now() - jiff::SignedDuration::from_secs(seconds)
    )
}

#[track_caller]
fn await_cause(ns: &Namespace, name: &str, id: &str, words: &str) -> Value {
    ns.await_status(name, |status| {
        status["causes"][0]["id"] == id
            && status["causes"][0]["message"]
                .as_str()
                .unwrap()
                .contains(words)
    })
}

fn crashes_and_pulls_on_the_new_revision_stall_it(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 8));
    let screen = ns.dashboard("");
    let cases = [
        (
            "crash",
            "crash-loop",
            "CrashLoopBackOff in 4 pods (container app), exit code 1; only on the new revision",
        ),
        (
            "missing",
            "image-pull",
            "ImagePullBackOff in 4 pods (container app), app:missing",
        ),
        (
            "oom",
            "oom-killed",
            "OOMKilled in 4 pods (container app), limit 512Mi",
        ),
    ];
    for (tag, id, words) in cases {
        ns.release("web", tag);
        let status = await_cause(&ns, "web", id, words);
        assert_eq!(
            json!([status["state"], status["pods"]["failing"]]),
            json!(["stalled", 4])
        );
    }
    screen
        .expect_row(&["web", "stalled"])
        .expect("OOMKilled in 4 pods")
        .expect("deadline in 9:")
        .expect("first failure: OOMKilled");
    screen
        .press("x")
        .expect("oom-killed OOMKilled in 4 pods (container app), limit 512Mi")
        .expect("Raise the memory limit");
}

fn a_scheduling_gate_and_a_crashing_sidecar_give_their_causes(cluster: &Cluster) {
    let ns = cluster.namespace();
    needs_kubernetes(&ns, 29);
    let gates = json!([{"name": "example.com/queue"}]);
    ns.create_workload(
        &Deployment::new("gated", 1)
            .tag("unbound")
            .with("spec.template.spec.schedulingGates", gates),
    );
    assert_eq!(
        await_cause(&ns, "gated", "scheduling-gated", "example.com/queue")["state"],
        "progressing"
    );
    let relay = ns.plane.relay();
    relay.inject(|_| crate::harness::Fault::ShiftClock(400));
    ns.program_via(&relay, "wait gated --fail-fast=0s")
        .run()
        .exited(1)
        .said("scheduling-gated");

    let sidecar = json!([{"name": "helper", "image": "helper", "restartPolicy": "Always"}]);
    ns.create_workload(
        &Deployment::new("web", 1)
            .tag("manual")
            .with("spec.template.spec.initContainers", sidecar),
    );
    let crashing = container_status(
        "helper",
        false,
        3,
        json!({"waiting": {"reason": "CrashLoopBackOff"}}),
    );
    ns.set_status(
        &ns.await_bound("web", 1)[0],
        json!({"initContainerStatuses": [crashing]}),
    );
    assert_eq!(
        await_cause(&ns, "web", "crash-loop", "container helper")["state"],
        "stalled"
    );
}

fn a_slow_healthy_start_and_a_healthy_sidecar_are_not_flagged(cluster: &Cluster) {
    let ns = cluster.namespace();
    let probe = json!({"tcpSocket": {"port": 80}, "periodSeconds": 10, "failureThreshold": 60});
    let sidecar = json!([{"name": "mesh", "image": "mesh", "restartPolicy": "Always"}]);
    let deployment = Deployment::new("web", 1)
        .tag("manual")
        .with("spec.template.spec.containers.0.startupProbe", probe);
    ns.create_workload(&deployment.with("spec.template.spec.initContainers", sidecar));
    let pod = &ns.await_bound("web", 1)[0];
    let report = |ready| {
        let running = json!({"running": {"startedAt": ago(300)}});
        let mut status = pod_status(
            ready,
            vec![container_status("app", ready, 0, running.clone())],
        );
        status["conditions"][0]["lastTransitionTime"] = json!(ago(305));
        status["initContainerStatuses"] = json!([container_status("mesh", true, 0, running)]);
        ns.set_status(pod, status);
    };
    report(false);
    ns.post_event(
        pod,
        "Warning",
        "Unhealthy",
        "Startup probe failed: connection refused",
        29,
    );
    let status = ns.await_state("web", "progressing");
    assert_eq!(
        json!([status["causes"], status["pods"]["starting"]]),
        json!([[], 1])
    );
    report(true);
    let containers = if ns.plane.minor_version >= 29 {
        "ready 2/2"
    } else {
        "ready 1/1"
    };
    ns.dashboard("")
        .expect("complete")
        .press("\r")
        .expect_row(&[pod, containers]);
}

fn failures_on_one_node_say_so(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 24));
    let crashing = container_status(
        "app",
        false,
        5,
        json!({"waiting": {"reason": "CrashLoopBackOff"}}),
    );
    for pod in ns
        .pods("web")
        .iter()
        .filter(|pod| pod["spec"]["nodeName"] == "node-b")
    {
        ns.set_status(name_of(pod), pod_status(false, vec![crashing.clone()]));
    }
    assert_eq!(
        await_cause(&ns, "web", "crash-loop", "only on node node-b")["state"],
        "degraded"
    );
}

fn a_quota_shows_although_no_pod_exists(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.limit_pods(2);
    ns.create_workload(&Deployment::new("web", 3));
    await_cause(&ns, "web", "quota", "exceeded quota: pods");
    ns.dashboard("")
        .expect_row(&["web", "stalled", "2/3", "exceeded quota"])
        .press("s")
        .expect("Replicas 3");
    // The advice rests on this: an annotation reaches the ReplicaSet, which queues it whatever its
    // back-off.
    ns.delete("resourcequotas/pods", json!({}));
    ns.kubectl("annotate deploy/web retry=1").run().succeeded();
    ns.await_state("web", "complete");
    assert_eq!(
        ns.list("replicasets")[0]["metadata"]["annotations"]["retry"],
        "1"
    );
}

fn an_admission_refusal_shows_although_no_pod_exists(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.create_workload(
        &Deployment::new("web", 1).with("spec.template.spec.priorityClassName", json!("nope")),
    );
    assert_eq!(
        await_cause(
            &ns,
            "web",
            "create-denied",
            "no PriorityClass with name nope"
        )["footprint"],
        0
    );
}

fn an_overdue_pod_names_its_finalizer_or_node(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("node", 1).held().grace(1));
    ns.deploy(Deployment::new("finalizer", 1).grace(1).with(
        "spec.template.metadata.finalizers",
        json!(["example.com/drain"]),
    ));
    ns.release("node", "2");
    ns.release("finalizer", "2");
    assert_eq!(
        await_cause(&ns, "node", "overdue", "not confirmed gone by node node-")["state"],
        "draining"
    );
    let id = if ns.plane.minor_version >= 27 {
        "finalizer"
    } else {
        "overdue"
    };
    await_cause(&ns, "finalizer", id, "held by finalizer example.com/drain");
    ns.dashboard("node")
        .press("\r")
        .expect_row(&["terminating", "overdue"]);
}

fn the_deadline_fails_this_rollout_and_not_the_next(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    ns.patch(
        "deployments/web",
        json!({"spec": {"progressDeadlineSeconds": 3}}),
    );
    ns.await_available("web");
    ns.release("web", "manual");
    assert_eq!(
        await_cause(&ns, "web", "deadline", "deadline of 3s")["state"],
        "failed"
    );
    ns.run("wait web")
        .exited(1)
        .said("no progress within the deadline");
    ns.kubectl("rollout status deployment/web").run().exited(1);
    ns.run("wait web --for available").exited(1);
    ns.run("undo web --yes").succeeded();
    ns.run("wait web").succeeded();
}

fn events_are_folded(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 3));
    ns.deploy(Deployment::new("web-other", 1));
    let screen = ns.dashboard("");
    screen
        .press("e")
        .expect_row(&["ScalingReplicaSet", "deployment/web:"])
        .expect_row(&["SuccessfulCreate", "×3"]);
    ns.active("web")
        .iter()
        .for_each(|pod| ns.post_event(pod, "Warning", "Unhealthy", "Readiness probe failed", 2));
    screen.expect_row(&["Unhealthy", "and 2 more ×6: Readiness probe failed"]);
    assert!(!screen.text().contains("web-other"));
}

fn logs_open_on_the_failing_container(cluster: &Cluster) {
    let ns = cluster.namespace();
    let containers =
        json!([{"name": "app", "image": "app:1"}, {"name": "proxy", "image": "proxy"}]);
    ns.deploy(Deployment::new("web", 3).with("spec.template.spec.containers", containers));
    let pod = &ns.active("web")[1];
    let crashing = container_status(
        "proxy",
        false,
        5,
        json!({"waiting": {"reason": "CrashLoopBackOff"}}),
    );
    ns.set_status(
        pod,
        pod_status(
            false,
            vec![
                container_status("app", true, 0, json!({"running": {}})),
                crashing,
            ],
        ),
    );
    let screen = ns.dashboard("");
    screen
        .expect("degraded")
        .press("l")
        .expect(&format!("logs of {pod}"))
        .expect("current log of proxy")
        .expect("red text")
        .expect("tick 3");
    screen
        .press("\t")
        .expect("current log of app")
        .press("p")
        .expect("previous log of app")
        .expect("ended");
    assert!(!screen.text().contains("the-end"));
    screen
        .press("w")
        .expect("the-end")
        .press("/PREV\r")
        .expect("2 lines below")
        .press("n")
        .expect("No further match.");
}
