//! Whatever sits still says why, and what only looks well is not complete.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::Cluster;
use crate::harness::{
    ControlPlane, Deployment, Namespace, Options, container_status, eventually, name_of, pod_status,
};

tests![
    the_real_scheduler_refuses_for_old_pods_and_claims,
    a_pod_that_is_ready_between_crashes_is_not_complete,
    a_throttled_warning_stays_until_the_pod_moves_on,
    an_init_container_and_a_silent_node_are_named_and_never_block,
    a_warning_that_no_rule_knows_blocks_once_it_has_lasted,
    a_controllers_warning_shows_while_nothing_moves,
    a_volume_in_use_is_known_in_any_wording,
];

fn ago(seconds: i64) -> String {
    let moment = jiff::Timestamp::now() - jiff::SignedDuration::from_secs(seconds);
    format!("{moment:.0}")
}

/// The first cause, so many seconds from now.
fn cause_later(ns: &Namespace, seconds: i64, target: &str) -> Value {
    let status = ns.run_later(seconds, &format!("status {target} -o json"));
    status.json()["workloads"][0]["causes"][0].clone()
}

fn await_wait_for(ns: &Namespace, target: &str, awaited: &str) -> Value {
    ns.await_status(target, |it| it["causes"][0]["waitingFor"] == awaited)["causes"][0].take()
}

fn the_real_scheduler_refuses_for_old_pods_and_claims(_: &Cluster) {
    let ns = Namespace::create(&Arc::new(ControlPlane::start(Options {
        with_scheduler: true,
        ..Options::default()
    })));
    for node in ["node-a", "node-b", "node-c"] {
        let label = format!("label --overwrite node {node} kubernetes.io/hostname={node}");
        ns.kubectl(&label).run().succeeded();
    }
    let apart = json!({"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [{
        "topologyKey": "kubernetes.io/hostname",
        "labelSelector": {"matchLabels": {"app": "web"}}}]}});
    ns.deploy(Deployment::new("web", 3).with("spec.template.spec.affinity", apart));
    ns.release("web", "2");
    await_wait_for(&ns, "web", "a node without one of its own old pods");
    ns.run_later(60, "wait web --fail-fast=0s")
        .exited(1)
        .said("Let one old pod stop first")
        .never_said("Add capacity");
    ns.dashboard("web")
        .expect("its own old pods")
        .press("F")
        .expect("maxUnavailable")
        .apply()
        .expect("done");
    ns.run("wait web").succeeded();

    let port = json!([{"containerPort": 9100, "hostPort": 9100}]);
    let surging = json!({"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}});
    let agent = Deployment::daemon_set("agent")
        .with("spec.template.spec.containers.0.ports", port)
        .with("spec.updateStrategy", surging);
    ns.create_workload(&agent);
    ns.run("wait ds/agent").succeeded();
    ns.release("daemonsets/agent", "2");
    ns.run("wait ds/agent --fail-fast=0s")
        .exited(1)
        .said("The old pods leave no node for a new one");
    ns.apply_remedy("ds/agent");
    ns.run("wait ds/agent").succeeded();

    let volumes = json!([{"name": "data", "persistentVolumeClaim": {"claimName": "uploads"}}]);
    ns.create_workload(&Deployment::new("files", 1).with("spec.template.spec.volumes", volumes));
    let cause = await_wait_for(&ns, "files", "its volume claim");
    assert_eq!(cause["id"], "volume");
    ns.run_later(60, "wait files --fail-fast=0s")
        .exited(1)
        .said(r#""uploads" not found"#);

    let claim = json!([{"metadata": {"name": "data"}, "spec": {"accessModes": ["ReadWriteOnce"],
        "resources": {"requests": {"storage": "1Gi"}}}}]);
    ns.create_workload(&Deployment::stateful_set("db", 1).with("spec.volumeClaimTemplates", claim));
    await_wait_for(&ns, "db", "its volume claim to be bound");
    ns.run_later(200, "wait db --fail-fast=0s")
        .exited(1)
        .said("claim data-db-0");

    let batch = Deployment::new("batch", 1).tag("unbound");
    ns.create_workload(&batch.with("spec.template.spec.schedulerName", json!("volcano")));
    ns.run_later(150, "wait batch --fail-fast=0s")
        .exited(1)
        .said("not seen by the scheduler volcano");
}

fn a_pod_that_is_ready_between_crashes_is_not_complete(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.create_workload(&Deployment::new("web", 1).tag("manual"));
    let pod = &ns.await_bound("web", 1)[0];
    let restart = |restarts| {
        let running = json!({"running": {"startedAt": ago(0)}});
        let mut container = container_status("app", true, restarts, running);
        container["lastState"] = json!({"terminated": {"exitCode": 1, "reason": "Error",
            "startedAt": ago(60), "finishedAt": ago(10)}});
        ns.set_status(pod, pod_status(true, vec![container]));
    };
    restart(1);
    ns.await_available("web");
    let status = ns.status("web");
    assert_eq!(
        json!([status["state"], status["causes"][0]["waitingFor"]]),
        json!(["progressing", "a restarted container to stay up"])
    );

    restart(4);
    ns.run("wait web --fail-fast=0s")
        .exited(1)
        .said("CrashLoopBackOff in 1 pod (container app), exit code 1");
    let status = ns.run_later(120, "status web -o json").json()["workloads"][0].take();
    assert_eq!(
        json!([status["state"], status["causes"]]),
        json!(["complete", []])
    );
}

fn waiting_pod(ns: &Namespace, name: &str, reason: &str) -> String {
    ns.create_workload(&Deployment::new(name, 1).tag("manual"));
    let pod = ns.await_bound(name, 1).remove(0);
    let waiting = container_status("app", false, 0, json!({"waiting": {"reason": reason}}));
    ns.set_status(&pod, json!({"containerStatuses": [waiting]}));
    pod
}

fn a_throttled_warning_stays_until_the_pod_moves_on(cluster: &Cluster) {
    let ns = cluster.namespace();
    for (name, count) in [("web", 25), ("api", 3)] {
        let pod = waiting_pod(&ns, name, "ContainerCreating");
        ns.post_event(&pod, "Warning", "NetworkNotReady", "no CNI", count);
    }
    let throttled = cause_later(&ns, 280, "web");
    assert_eq!(
        json!([throttled["id"], throttled["blocking"]]),
        json!(["sandbox", true])
    );
    assert_eq!(cause_later(&ns, 280, "api")["id"], "waiting");
}

fn an_init_container_and_a_silent_node_are_named_and_never_block(cluster: &Cluster) {
    let ns = cluster.namespace();
    let init = json!([{"name": "wait-for-db", "image": "busybox"}]);
    let db = Deployment::stateful_set("db", 1).tag("manual");
    ns.create_workload(&db.with("spec.template.spec.initContainers", init));
    let running = json!({"running": {"startedAt": ago(0)}});
    let running = container_status("wait-for-db", false, 0, running);
    let pod = &ns.await_bound("db", 1)[0];
    ns.set_status(pod, json!({"initContainerStatuses": [running]}));
    waiting_pod(&ns, "web", "ContainerCreating");

    let init = cause_later(&ns, 500, "db");
    assert_eq!(init["blocking"], false);
    assert_eq!(
        init["message"],
        "waiting for an init container to end: Init:Running in 1 pod (container wait-for-db)"
    );
    let silent = cause_later(&ns, 500, "web");
    assert_eq!(
        json!([silent["waitingFor"], silent["blocking"]]),
        json!(["its node to start it", false])
    );
}

fn a_warning_that_no_rule_knows_blocks_once_it_has_lasted(cluster: &Cluster) {
    let ns = cluster.namespace();
    waiting_pod(&ns, "new", "SomethingNew");
    ns.run_later(400, "wait new --fail-fast=0s")
        .exited(1)
        .said("SomethingNew in 1 pod (container app)");

    let pod = waiting_pod(&ns, "gpu", "ContainerCreating");
    let reason = "FailedPrepareDynamicResources";
    ns.post_event(&pod, "Warning", reason, "driver not registered", 30);
    ns.run_later(400, "wait gpu --fail-fast=0s")
        .exited(1)
        .said(reason);

    let pod = waiting_pod(&ns, "big", "ContainerCreating");
    ns.post_event(&pod, "Warning", "DNSConfigForming", "too many servers", 30);
    assert_eq!(cause_later(&ns, 400, "big")["blocking"], false);
}

fn a_controllers_warning_shows_while_nothing_moves(cluster: &Cluster) {
    let ns = cluster.namespace();
    let held = Deployment::stateful_set("db", 1).with("spec.minReadySeconds", json!(3_000));
    ns.create_workload(&held);
    ns.await_status("db", |status| status["pods"]["ready"] == 1);
    ns.post_event_about("statefulsets/db", "Warning", "FailedUpdate", "denied", 5);
    await_wait_for(&ns, "db", "its controller");
    ns.run_later(150, "wait db --fail-fast=0s")
        .exited(1)
        .said("FailedUpdate: denied");

    ns.deploy(Deployment::new("web", 1));
    let set = format!("replicasets/{}", name_of(&ns.list("replicasets")[0]));
    ns.post_event_about(&set, "Warning", "FailedDelete", "denied", 5);
    assert_eq!(cause_later(&ns, 150, "web"), Value::Null);
}

fn a_volume_in_use_is_known_in_any_wording(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    let old = ns.active("web").remove(0);
    ns.release("web", "manual");
    let new = eventually(|| {
        let mut pods = ns.active("web").into_iter();
        pods.find(|pod| *pod != old).ok_or("no new pod".into())
    });
    let message = r#"Waiting for detach for volume "pvc-1" before it can be attached"#;
    ns.post_event(&new, "Warning", "FailedAttachVolume", message, 1);
    ns.run("wait web --fail-fast=0s")
        .exited(1)
        .said("Switch the strategy to Recreate");
}
