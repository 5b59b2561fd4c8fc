//! Pods as real kubelets report them, on a fast clock: the awkward pass, and the broken fail.
//! The stories that need no more than one Deployment are judged from `tests/recordings`.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::Cluster;
use crate::harness::{ControlPlane, Deployment, Namespace, Options, eventually_eq};
use crate::ignoring::needs_kubernetes;

tests![
    with_the_real_scheduler,
    a_wait_shows_its_time_and_counts_as_starting_until_it_blocks,
    a_slow_first_start_and_a_jobs_finished_container_are_no_failure,
    an_old_pod_on_a_dead_node_does_not_fail_what_is_available,
    a_finalizer_holds_up_a_stateful_set_and_not_a_deployment,
    a_volume_held_by_the_old_pod_is_a_deadlock_that_recreate_ends,
    old_evictions_are_history_and_refused_pods_count_once_deleted,
    a_quota_that_the_rollout_turns_over_is_no_failure,
    normal_events_are_read_by_reason_and_only_when_needed,
    a_scale_does_not_reset_how_long_it_has_stalled,
];

const SPEED: u32 = 20;

fn with_the_real_scheduler(_: &Cluster) {
    let ns = Namespace::create(&Arc::new(ControlPlane::start(Options {
        with_scheduler: true,
        ..Options::default()
    })));
    let wanting = |name, replicas, cpu| {
        Deployment::new(name, replicas).with(
            "spec.template.spec.containers.0.resources.requests.cpu",
            json!(cpu),
        )
    };
    ns.deploy(wanting("low", 3, "1").held());
    let class = json!({"metadata": {"name": "high"}, "value": 1_000});
    ns.plane
        .client
        .send("POST", "/apis/scheduling.k8s.io/v1/priorityclasses", &class);
    eventually_eq(true, || {
        ns.kubectl("run probe --image=x --dry-run=server")
            .argument(r#"--overrides={"spec":{"priorityClassName":"high"}}"#)
            .run()
            .code
            == 0
    });
    ns.create_workload(
        &wanting("high", 1, "1").with("spec.template.spec.priorityClassName", json!("high")),
    );
    let waiting = ns.program("wait high --fail-fast=0s").spawn();
    waiting.expect("waiting for preempted pods to leave");
    ns.end_terminating("low", 1);
    waiting.finish().succeeded();

    ns.create_workload(&wanting("big", 1, "4"));
    let waiting = ns.program("wait big --fail-fast=0s").spawn();
    waiting.expect("waiting for a node with room: Unschedulable in 1 pod: 0/3 nodes are available");
    ns.post_event(
        &ns.active("big")[0],
        "Normal",
        "TriggeredScaleUp",
        "pod triggered scale-up",
        1,
    );
    waiting.expect("waiting for a new node");
    let node = json!({"metadata": {"name": "node-d"}, "status": {"capacity": {"cpu": "8",
        "memory": "64Gi", "pods": "110"}}});
    ns.plane.client.send("POST", "/api/v1/nodes", &node);
    waiting.finish().succeeded();

    // A DaemonSet's pod stays on a node that is tainted later.
    ns.create_workload(&Deployment::daemon_set("agent"));
    ns.await_status("agent", |status| {
        status["state"] == "complete" && status["desired"] == 4
    });
    ns.kubectl("taint node node-d repair:NoSchedule")
        .run()
        .succeeded();
    // The controller counts afresh only when something else wakes it, after it has seen the taint.
    eventually_eq(json!(3), || {
        let wake = json!({"wake": jiff::Timestamp::now().to_string()});
        let mut agent = ns.patch(
            "daemonsets/agent",
            json!({"metadata": {"annotations": wake}}),
        );
        agent["status"]["desiredNumberScheduled"].take()
    });
    let status = ns.await_status("agent", |status| status["desired"] == 3);
    assert_eq!(
        json!([status["state"], status["footprint"], status["budget"]]),
        json!(["complete", 4, 4])
    );
    ns.run("wait ds/agent").succeeded();
}

fn a_wait_shows_its_time_and_counts_as_starting_until_it_blocks(cluster: &Cluster) {
    let ns = cluster.namespace();
    let web = Deployment::new("web", 2).story("unschedulable forever scale-up", SPEED);
    ns.create_workload(&web.pause_at(70));
    let screen = ns.program("").in_terminal(180, 30);
    screen.expect_row(&["progressing", "0/2 2 0 0", "waiting for a new node, 1:"]);
    screen
        .press("x")
        .expect("This usually clears by itself. If not, the rollout counts as stalled in ");
    let cause = ns.status("web")["causes"][0].take();
    assert_eq!(
        json!([
            cause["blocking"],
            cause["waitingFor"],
            cause["blocksAt"].is_string()
        ]),
        json!([false, "a new node", true])
    );

    ns.create_workload(&Deployment::new("api", 1).story("sandbox forever", 60));
    let status = ns.await_state("api", "stalled");
    assert_eq!(
        json!([status["pods"]["starting"], status["pods"]["failing"]]),
        json!([0, 1])
    );
    ns.dashboard("api")
        .press("\r")
        .expect_row(&["api-", "failing", "ContainerCreating"]);
}

fn a_slow_first_start_and_a_jobs_finished_container_are_no_failure(cluster: &Cluster) {
    let ns = cluster.namespace();
    let sidecar = json!([{"name": "migrate", "image": "migrate"}, {"name": "mesh", "image": "mesh",
        "restartPolicy": "Always"}]);
    ns.create_workload(
        &Deployment::new("web", 1)
            .story("start 150", SPEED)
            .pause_at(140)
            .with("spec.template.spec.initContainers", sidecar),
    );
    let job = Deployment::job("seed").with("spec.template.spec.restartPolicy", json!("OnFailure"));
    ns.create_workload(&job.story("crash 1; finish 100", SPEED));
    let waiting = ns.program("wait web job/seed --fail-fast=0s").spawn();
    waiting.expect("waiting for its probe to pass");
    ns.resume_story("web");
    waiting.finish().succeeded().never_said("CrashLoopBackOff");
}

fn an_old_pod_on_a_dead_node_does_not_fail_what_is_available(cluster: &Cluster) {
    let ns = cluster.namespace();
    let before = Deployment::new("web", 1)
        .grace(1)
        .story("silence 60", SPEED);
    ns.deploy(before.clone().pause_at(30));
    ns.resume_story("web");
    let status = ns.await_state("web", "degraded");
    assert_eq!(status["causes"][0]["id"], "node-not-ready");
    ns.patch(
        "deployments/web",
        json!({"spec": before.story("pull 1", 1).0["spec"]}),
    );
    let relay = ns.plane.relay();
    ns.await_status("web", |status| status["causes"][0]["id"] == "overdue");
    relay.inject(|_| crate::harness::Fault::ShiftClock(120));
    ns.program_via(&relay, "wait web --for available --fail-fast=0s")
        .run()
        .succeeded();
    ns.program_via(&relay, "wait web --fail-fast=0s")
        .run()
        .exited(1)
        .said("not confirmed gone by node");
}

fn a_finalizer_holds_up_a_stateful_set_and_not_a_deployment(cluster: &Cluster) {
    let ns = cluster.namespace();
    needs_kubernetes(&ns, 27);
    for workload in [Deployment::new("web", 1), Deployment::stateful_set("db", 1)] {
        ns.create_workload(&workload.with(
            "spec.template.metadata.finalizers",
            json!(["example.com/drain"]),
        ));
    }
    ns.run("wait").succeeded();
    ns.release("web", "2");
    ns.release("statefulsets/db", "2");
    ns.run("wait web --fail-fast=0s").succeeded();
    ns.await_status("db", |status| {
        status["causes"][0]["waitingFor"] == "a finalizer"
    });
    // Some controllers say this of any pod that they stop, until it is gone.
    let (set, now) = (ns.get("statefulsets/db"), jiff::Timestamp::now());
    ns.post(
        "events",
        json!({"metadata": {"name": "db.recreating"}, "type": "Warning",
            "reason": "RecreatingFailedPod", "message": "recreating failed Pod db-0",
            "count": 9, "lastTimestamp": format!("{now:.0}"),
            "involvedObject": {"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "db",
                "namespace": ns.name, "uid": set["metadata"]["uid"]}}),
    );
    assert_eq!(ns.status("db")["causes"][0]["id"], "finalizer");
    ns.dashboard("db").press("\r").expect_row(&[
        "db-0",
        "finished",
        "held by finalizer example.com/drain",
    ]);
    let relay = ns.plane.relay();
    relay.inject(|_| crate::harness::Fault::ShiftClock(60));
    let told = ns
        .program_via(&relay, "wait db --fail-fast=0s")
        .run()
        .exited(1);
    told.said("finalizer: finalizer in 1 pod, held by finalizer example.com/drain")
        .said("Next: Check the finalizer's controller");
    ns.program_via(&relay, "wait web --fail-fast=0s")
        .run()
        .succeeded();
}

fn a_volume_held_by_the_old_pod_is_a_deadlock_that_recreate_ends(cluster: &Cluster) {
    let ns = cluster.namespace();
    let before = Deployment::new("web", 1).held();
    ns.deploy(before.clone());
    let script = format!("attach forever {}", ns.active("web")[0]);
    ns.patch(
        "deployments/web",
        json!({"spec": before.story(&script, 1).0["spec"]}),
    );
    ns.run("wait web --fail-fast=1s")
        .exited(1)
        .said("Multi-Attach error")
        .said("Switch the strategy to Recreate");
    ns.run("policy web recreate --yes").succeeded();
    ns.await_status("web", |status| {
        status["causes"][0]["waitingFor"] == "a volume to be released"
    });
}

fn old_evictions_are_history_and_refused_pods_count_once_deleted(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 3).starts_in(300));
    for pod in ns.active("web") {
        ns.set_status(
            &pod,
            json!({"phase": "Failed", "reason": "Evicted", "message": "low on memory"}),
        );
    }
    ns.await_status("web", |status| {
        status["pods"]["finished"] == 3
            && status["state"] == "complete"
            && status["causes"] == json!([])
    });

    ns.create_workload(&Deployment::stateful_set("db", 1).story("reject OutOfcpu", 1));
    ns.run("wait db --fail-fast=1s")
        .exited(1)
        .said("rejected: OutOfcpu");
    ns.delete("statefulsets/db", Value::Null);

    ns.create_workload(&Deployment::daemon_set("agent").story("reject OutOfcpu", 1));
    ns.await_status("agent", |status| status["causes"][0]["id"] == "rejected");
}

fn a_quota_that_the_rollout_turns_over_is_no_failure(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 2).limits(1, 1).held());
    ns.limit_pods(2);
    ns.release("web", "2");
    let status = ns.await_status("web", |status| {
        status["causes"][0]["id"] == "quota" && status["pods"]["terminating"] == 1
    });
    assert_eq!(
        json!([status["state"], status["causes"][0]["waitingFor"]]),
        json!(["progressing", "its own pods to free the quota"])
    );
}

fn normal_events_are_read_by_reason_and_only_when_needed(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    let relay = ns.plane.relay();
    let selectors = || {
        ns.program_via(&relay, "status").run().succeeded();
        let requests = relay.requests(|request| request.resource() == "events");
        let selectors = requests.iter().map(|(_, request)| {
            request
                .path
                .split(['=', '&'])
                .nth(1)
                .unwrap()
                .replace("%3D", "=")
        });
        Vec::from_iter(selectors.collect::<std::collections::BTreeSet<_>>())
    };
    assert_eq!(selectors(), ["type=Warning"]);
    ns.create_workload(&Deployment::new("big", 1).story("unschedulable forever", 1));
    ns.await_status("big", |status| status["causes"][0]["id"] == "unschedulable");
    assert_eq!(
        selectors(),
        [
            "reason=Nominated",
            "reason=NotTriggerScaleUp",
            "reason=TriggeredScaleUp",
            "type=Warning"
        ]
    );

    // Without the right to read them, nobody can say that no help is coming.
    relay.inject(|_| crate::harness::Fault::ShiftClock(200));
    ns.program_via(&relay, "status big").run().said("stalled");
    crate::access::grant(
        &ns,
        "viewer",
        json!(["pods", "replicasets", "deployments"]),
        json!(["list", "watch"]),
    );
    ns.program_via(&relay, "status big --as viewer")
        .run()
        .said("waiting for a node with room");
}

fn a_scale_does_not_reset_how_long_it_has_stalled(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 2));
    ns.release("web", "crash");
    let age = |text: &str| {
        text.split_once("▌web ")?
            .1
            .split_once(" stalled ")?
            .1
            .split_once('s')?
            .0
            .parse::<u32>()
            .ok()
    };
    ns.dashboard("")
        .expect_that("six seconds", |text| age(text) >= Some(6));
    ns.scale("web", 4);
    ns.await_status("web", |status| {
        status["pods"]["ready"] == 3 || status["pods"]["ready"] == 4
    });
    let late = ns.dashboard("");
    assert!(
        age(&late.expect_row(&["web", "stalled"]).text()) >= Some(6),
        "{}",
        late.text()
    );
    // No pacing gets it past a crash loop, so no duration is promised.
    let forecast = ns
        .run("policy web termination-complete --dry-run -o json")
        .json()["forecast"]
        .take();
    assert_eq!(
        json!([forecast["blockedBy"], forecast["seconds"]]),
        json!(["crash-loop", null])
    );
}
