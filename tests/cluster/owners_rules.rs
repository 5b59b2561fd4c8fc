//! `wait` against the rules of those who own each kind, on statuses written by hand. No controller
//! runs.

use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::Cluster;
use crate::harness::{Deployment, Fault, Namespace, Verdict, verdict_of_kubectl};

tests![
    deployments,
    stateful_sets,
    daemon_sets,
    argo_rollouts,
    deployment_configs,
    a_stateful_set_that_recreates,
];

const CASES: u64 = 30;

fn deployments(cluster: &Cluster) {
    compare(cluster, "deployments", deployment, by_kubectl);
}

fn stateful_sets(cluster: &Cluster) {
    compare(cluster, "statefulsets", stateful_set, by_kubectl);
}

fn daemon_sets(cluster: &Cluster) {
    compare(cluster, "daemonsets", daemon_set, by_kubectl);
}

fn argo_rollouts(cluster: &Cluster) {
    compare(cluster, "rollouts", argo_rollout, by_argo);
}

fn deployment_configs(cluster: &Cluster) {
    compare(
        cluster,
        "deploymentconfigs",
        deployment_config,
        by_openshift,
    );
}

fn compare(
    cluster: &Cluster,
    resource: &str,
    generate: fn(&mut Rng) -> (Deployment, Value),
    by_its_owner: fn(&Namespace, &Value) -> Verdict,
) {
    let ns = cluster.namespace_without_controllers();
    let mut verdicts = Vec::new();
    for seed in 0..CASES {
        let (workload, status) = generate(&mut Rng::with_seed(seed));
        ns.create_workload(&workload);
        let object = ns.patch(&format!("{resource}/web/status"), json!({"status": status}));
        let theirs = by_its_owner(&ns, &object);
        let (spec, status) = (&object["spec"], &object["status"]);
        assert_eq!(by_us(&ns, resource), theirs, "seed {seed}: {spec} {status}");
        verdicts.push(theirs);
    }
    let is_varied = verdicts.contains(&Verdict::Done) && verdicts.contains(&Verdict::Waiting);
    assert!(is_varied, "{verdicts:?}");
}

/// A verdict is printed in the same moment as the first change, so the next second tells.
fn by_us(ns: &Namespace, resource: &str) -> Verdict {
    let waiting = ns
        .program(&format!("wait {resource}/web --for available -o json"))
        .spawn();
    waiting.expect(r#""event":"#);
    // Its only way on from here is this deletion.
    ns.delete(
        &format!("{resource}/web"),
        json!({"propagationPolicy": "Background"}),
    );
    match waiting.finish() {
        finished if finished.code == 0 => Verdict::Done,
        finished if finished.stdout.contains("was deleted") => Verdict::Waiting,
        finished => {
            finished.exited(1);
            Verdict::Failed
        }
    }
}

/// Mostly the value that a finished rollout has.
fn mostly<T: Clone>(random: &mut Rng, usual: T, others: &[T]) -> T {
    if random.u32(..4) > 0 {
        usual
    } else {
        random.choice(others).unwrap().clone()
    }
}

fn progressing(reason: &str) -> Value {
    let holds = if ["ProgressDeadlineExceeded", "RolloutCancelled"].contains(&reason) {
        "False"
    } else {
        "True"
    };
    // Later than the template, or a missed deadline would be the last rollout's.
    let updated = format!("{:.0}", jiff::Timestamp::now() + Duration::from_secs(60));
    json!([{"type": "Progressing", "status": holds, "reason": reason, "lastUpdateTime": updated}])
}

fn counts(random: &mut Rng) -> Value {
    json!({
        "observedGeneration": mostly(random, 1, &[0, 1]),
        "replicas": mostly(random, 3, &[4]),
        "updatedReplicas": mostly(random, 3, &[0, 2]),
        "readyReplicas": 3,
        "availableReplicas": mostly(random, 3, &[2]),
    })
}

fn deployment(random: &mut Rng) -> (Deployment, Value) {
    let mut status = counts(random);
    status["conditions"] = progressing(mostly(
        random,
        "NewReplicaSetAvailable",
        &["ReplicaSetUpdated", "ProgressDeadlineExceeded"],
    ));
    let paused = json!(mostly(random, false, &[true]));
    (
        Deployment::new("web", mostly(random, 3, &[2, 4])).with("spec.paused", paused),
        status,
    )
}

fn stateful_set(random: &mut Rng) -> (Deployment, Value) {
    let mut status = counts(random);
    (status["readyReplicas"], status["availableReplicas"]) =
        (json!(mostly(random, 3, &[2])), json!(random.u32(..3)));
    (status["updateRevision"], status["currentRevision"]) =
        (json!("b"), json!(random.choice(["a", "b"])));
    let strategies = [
        json!({}),
        json!({"type": "RollingUpdate"}),
        json!({"rollingUpdate": {"partition": 1}}),
        json!({"rollingUpdate": {"partition": 9}}),
    ];
    let strategy = random.choice(strategies).unwrap();
    let strategy = mostly(
        random,
        strategy.clone(),
        &[strategy, json!({"type": "OnDelete"})],
    );
    (
        Deployment::stateful_set("web", mostly(random, 3, &[0, 2, 4]))
            .with("spec.updateStrategy", strategy),
        status,
    )
}

fn daemon_set(random: &mut Rng) -> (Deployment, Value) {
    let status = json!({
        "observedGeneration": mostly(random, 1, &[0]),
        "desiredNumberScheduled": mostly(random, 3, &[0, 2, 4]),
        "currentNumberScheduled": random.u32(2..5),
        "updatedNumberScheduled": mostly(random, 3, &[2]),
        "numberAvailable": mostly(random, 3, &[2]),
        "numberMisscheduled": random.u32(..2),
        "numberReady": 3,
    });
    let strategy = mostly(random, "RollingUpdate", &["RollingUpdate", "OnDelete"]);
    (
        Deployment::daemon_set("web").with("spec.updateStrategy.type", json!(strategy)),
        status,
    )
}

fn by_kubectl(ns: &Namespace, object: &Value) -> Verdict {
    verdict_of_kubectl(ns, &format!("{}/web", object["kind"].as_str().unwrap()))
}

fn argo_rollout(random: &mut Rng) -> (Deployment, Value) {
    let mut status = counts(random);
    status["observedGeneration"] = json!(mostly(random, "1", &["0", "5f8d7c"]));
    status["phase"] = json!(random.choice([
        "",
        "",
        "",
        "Healthy",
        "Healthy",
        "Progressing",
        "Paused",
        "Degraded"
    ]));
    status["controllerPause"] = json!(mostly(random, false, &[false, true]));
    status["workloadObservedGeneration"] = json!(mostly(random, "2", &["1"]));
    (status["currentPodHash"], status["stableRS"]) =
        (json!("b"), json!(mostly(random, "b", &["a", "b"])));
    status["blueGreen"] = json!({"activeSelector": mostly(random, "b", &["a"])});
    status["conditions"] = progressing(mostly(
        random,
        "NewReplicaSetAvailable",
        &["ReplicaSetUpdated", "RolloutAborted"],
    ));
    let strategies = [
        json!({"canary": {}}),
        json!({"canary": {"trafficRouting": {"nginx": {}}}}),
        json!({"blueGreen": {}}),
    ];
    let workload = Deployment::new("web", 3)
        .of_kind("argoproj.io/v1alpha1", "Rollout")
        .with(
            "metadata.annotations",
            json!({"rollout.argoproj.io/workload-generation": "2"}),
        )
        .with("spec.strategy", random.choice(strategies).unwrap())
        .with(
            "spec.workloadRef",
            mostly(random, Value::Null, &[json!({"name": "source"})]),
        )
        .with(
            "spec.restartAt",
            mostly(
                random,
                Value::Null,
                &[Value::Null, json!("2026-01-01T00:00:00Z")],
            ),
        );
    (workload, status)
}

/// The order of checks in Argo Rollouts' `GetRolloutPhase` and `CalculateRolloutPhase`.
fn by_argo(_: &Namespace, object: &Value) -> Verdict {
    let (spec, status) = (&object["spec"], &object["status"]);
    let count = |field: &str| status[field].as_u64().unwrap();
    let is_behind = status["observedGeneration"] == "0"
        || (spec["workloadRef"].is_object() && status["workloadObservedGeneration"] != "2");
    if is_behind || status["controllerPause"] == true {
        return Verdict::Waiting;
    }
    let unfinished = [
        spec["restartAt"].is_string(),
        count("updatedReplicas") < 3 || count("availableReplicas") < count("updatedReplicas"),
        spec["strategy"]["blueGreen"].is_object() && status["blueGreen"]["activeSelector"] != "b",
        spec["strategy"]["canary"] == json!({}) && count("replicas") > count("updatedReplicas"),
        status["stableRS"] != "b",
    ];
    match status["phase"].as_str().unwrap() {
        "Healthy" => Verdict::Done,
        "Degraded" => Verdict::Failed,
        "" if status["conditions"][0]["reason"] == "RolloutAborted" => Verdict::Failed,
        "" if !unfinished.contains(&true) => Verdict::Done,
        _ => Verdict::Waiting,
    }
}

fn deployment_config(random: &mut Rng) -> (Deployment, Value) {
    let mut status = counts(random);
    let reasons = [
        "NewReplicationControllerAvailable",
        "ReplicationControllerUpdated",
        "ProgressDeadlineExceeded",
        "RolloutCancelled",
    ];
    (status["latestVersion"], status["conditions"]) =
        (json!(2), progressing(random.choice(reasons).unwrap()));
    let workload = Deployment::new("web", 3).of_kind("apps.openshift.io/v1", "DeploymentConfig");
    (
        workload.with("spec.selector", json!({"app": "web"})),
        status,
    )
}

/// As OpenShift's `DeploymentConfigStatusViewer` has it, the counts never decide.
fn by_openshift(_: &Namespace, object: &Value) -> Verdict {
    match object["status"]["conditions"][0]["reason"]
        .as_str()
        .unwrap()
    {
        _ if object["status"]["observedGeneration"] == 0 => Verdict::Waiting,
        "NewReplicationControllerAvailable" => Verdict::Done,
        "ProgressDeadlineExceeded" | "RolloutCancelled" => Verdict::Failed,
        _ => Verdict::Waiting,
    }
}

/// No release that we can run has this strategy, so the relay writes it in.
fn a_stateful_set_that_recreates(cluster: &Cluster) {
    let ns = cluster.namespace_without_controllers();
    ns.create_workload(
        &Deployment::stateful_set("db", 0).with("spec.updateStrategy.type", json!("OnDelete")),
    );
    let done = json!([{"type": "Progressing", "status": "False", "reason": "RecreateCompleted"}]);
    ns.patch(
        "statefulsets/db/status",
        json!({"status": {"observedGeneration": 1, "replicas": 0, "conditions": done}}),
    );
    let relay = ns.plane.relay();
    relay.inject(|_| Fault::Rewrite(|text| text.replace("OnDelete", "Recreate")));
    ns.program_via(&relay, "status db")
        .run()
        .said("sts/db: Recreate")
        .said("complete")
        .never_said("RollingUpdate");
    ns.program_via(&relay, "wait db --for available")
        .run()
        .succeeded();
}
