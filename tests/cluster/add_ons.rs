//! OpenShift's DeploymentConfig and Argo's Rollout, as minimal CRDs on the real API server. Their
//! controllers are not run: the tests write what those would, and the real controllers run the
//! pods.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::Cluster;
use crate::harness::{ControlPlane, Deployment, Namespace, Options, eventually_eq};

tests![
    deployment_configs_and_argo_rollouts,
    desired_comes_from_a_deployment_in_the_five_cases,
    absent_kinds_are_never_watched
];

/// Desired, and what each revision wants.
fn wants(status: &Value) -> Value {
    json!([
        status["desired"],
        status["revisions"]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| &row["desired"])
            .collect::<Vec<_>>()
    ])
}

/// On a control plane of its own, so that the other tests see a cluster without these kinds.
fn deployment_configs_and_argo_rollouts(_: &Cluster) {
    let plane = Arc::new(ControlPlane::start(Options::default()));
    plane.install_add_ons();
    deployment_config(&Namespace::create(&plane));
    argo_rollout(&Namespace::create(&plane));
}

fn deployment_config(ns: &Namespace) {
    let strategy =
        json!({"type": "Rolling", "rollingParams": {"maxSurge": 2, "maxUnavailable": 1}});
    let parent = Deployment::new("web", 3)
        .of_kind("apps.openshift.io/v1", "DeploymentConfig")
        .with("spec.selector", json!({"app": "web"}));
    let parent = ns.create_workload(&parent.with("spec.strategy", strategy));
    let observe = |generation: u32, counts: u32, reason: &str| {
        let status = json!({"observedGeneration": generation, "latestVersion": 2,
            "conditions": [{"type": "Progressing", "status": "True", "reason": reason}],
            "replicas": counts, "updatedReplicas": counts, "availableReplicas": counts});
        ns.patch("deploymentconfigs/web/status", json!({"status": status}));
    };
    let create = |version: u32, replicas| {
        let name = format!("web-{version}");
        let child = Deployment::child_of(
            &parent,
            &name,
            replicas,
            json!({"openshift.io/deployment-config.latest-version": version.to_string()}),
        );
        ns.create_workload(
            &child
                .of_kind("v1", "ReplicationController")
                .with("spec.selector", json!({"revision": name})),
        );
    };
    let resize = |version: u32, replicas: u32| {
        ns.patch(
            &format!("replicationcontrollers/web-{version}"),
            json!({"spec": {"replicas": replicas}}),
        )
    };
    observe(1, 0, "ReplicationControllerUpdated");
    let status = ns.status("dc/web");
    assert_eq!(
        json!([wants(&status), status["budget"], status["floor"]]),
        json!([[3, []], 5, 2]),
        "first creation"
    );
    create(1, 10);
    create(2, 0);
    assert_eq!(
        wants(&ns.await_status("web", |status| status["pods"]["ready"] == 10)),
        json!([3, [0, 10]])
    );
    let screen = ns.dashboard("");
    screen
        .expect("1 workload")
        .expect("its revisions want 10 in all, and the DeploymentConfig wants 3");
    resize(1, 8);
    resize(2, 2);
    assert_eq!(wants(&ns.status("web")), json!([3, [2, 8]]));

    screen
        .press("+")
        .expect("controller decides which revision changes")
        .apply()
        .expect("── done");
    assert_eq!(
        wants(&ns.status("web")),
        json!([4, [2, 8]]),
        "a scale mid-rollout goes to the parent only"
    );
    ["web-1", "web-2"].iter().for_each(|child| {
        ns.delete(
            &format!("replicationcontrollers/{child}"),
            json!({"propagationPolicy": "Background"}),
        )
    });
    eventually_eq(json!([[4, []], 0]), || {
        let status = ns.status("web");
        json!([wants(&status), status["footprint"]])
    });
    create(2, 4);
    // The counts are reached while a post hook still runs.
    observe(2, 4, "ReplicationControllerUpdated");
    assert_eq!(
        ns.await_status("web", |status| status["pods"]["ready"] == 4)["state"],
        "progressing"
    );
    observe(2, 4, "NewReplicationControllerAvailable");
    ns.run("wait dc/web").succeeded();
    let pod = &ns.active("web")[2];
    ns.run(&format!("cost {pod} --set -1 --yes")).succeeded();
    assert_eq!(
        ns.run("scale dc/web --replicas 3 --yes -o json")
            .succeeded()
            .json()["victims"]["certain"],
        json!([pod])
    );
    ns.run("undo dc/web --yes").exited(1).said("use oc");
}

fn argo_rollout(ns: &Namespace) {
    let steps = json!([{"setWeight": 20}, {"pause": {"duration": "10m"}}, {"setWeight": 60}]);
    let parent = Deployment::new("web", 5)
        .of_kind("argoproj.io/v1alpha1", "Rollout")
        .with("spec.strategy.canary.steps", steps);
    let parent = ns.create_workload(&parent);
    for (hash, revision, replicas) in [("aaa", "1", 4), ("bbb", "2", 1)] {
        let child = Deployment::child_of(
            &parent,
            &format!("web-{hash}"),
            replicas,
            json!({"rollout.argoproj.io/revision": revision}),
        );
        ns.create_workload(&child.of_kind("apps/v1", "ReplicaSet"));
    }
    let report = |status: Value| ns.patch("rollouts/web/status", json!({"status": status}));
    report(
        json!({"observedGeneration": "1", "phase": "Paused", "stableRS": "aaa",
            "currentPodHash": "bbb", "currentStepIndex": 1,
        "pauseConditions": [{"reason": "CanaryPauseStep"}], "replicas": 5, "updatedReplicas": 1,
        "availableReplicas": 5}),
    );
    let screen = ns.dashboard("");
    screen
        .expect("1 workload")
        .expect_row(&["ro/web", "paused", "5/5", "step 2/3: pause 10m"]);
    screen
        .expect("2 web-bbb canary")
        .expect("1 web-aaa stable")
        .press("u")
        .expect("use Argo's kubectl plugin");
    ns.run(&format!("cost {} --set 5 --yes", ns.active("web")[0]))
        .succeeded();
    ns.run("scale rollout/web --replicas 6 --yes").succeeded();
    assert_eq!(
        json!([
            ns.get("rollouts/web")["spec"]["replicas"],
            ns.status("ro/web")["state"]
        ]),
        json!([6, "pending"])
    );
    report(
        json!({"observedGeneration": "2", "phase": "Degraded", "message": "RolloutAborted",
            "pauseConditions": null}),
    );
    ns.run("wait web").exited(1).said("RolloutAborted");
}

fn desired_comes_from_a_deployment_in_the_five_cases(cluster: &Cluster) {
    for (old, new) in [(10, 0), (8, 2)] {
        let ns = cluster.namespace();
        let screen = ns.dashboard("");
        for (name, tag, replicas) in [("web-old", "0", old), ("web-new", "1", new)] {
            let labels = json!({"app": "web", "pod-template-hash": tag});
            let set = Deployment::new(name, replicas)
                .tag(tag)
                .of_kind("apps/v1", "ReplicaSet")
                .with("metadata.labels", labels.clone());
            ns.create_workload(
                &set.with("spec.selector.matchLabels", labels.clone())
                    .with("spec.template.metadata.labels", labels),
            );
        }
        ns.await_bound("web", 10);
        ns.create_workload(&Deployment::new("web", 3));
        screen
            .expect_row(&["web", "complete", "3/3"])
            .expect("1 workload");
        assert_eq!(wants(&ns.status("deploy/web")), json!([3, [3]]));
    }
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 3).limits(1, 0));
    assert_eq!(wants(&ns.status("web")), json!([3, [3]]));
    ns.release("web", "manual");
    ns.await_bound("web", 4);
    ns.scale("web", 4);
    eventually_eq(json!([4, [1, 4]]), || wants(&ns.status("web")));
    ns.run("status web")
        .said("the rollout wants 1 pod more than the Deployment's 4");
    ns.kubectl("delete replicasets --all").run().succeeded();
    eventually_eq(json!([4, [4]]), || wants(&ns.status("web")));
}

fn absent_kinds_are_never_watched(cluster: &Cluster) {
    let ns = cluster.namespace();
    let relay = ns.plane.relay();
    assert_eq!(
        ns.run("status -o json").succeeded().json()["unread"],
        json!([])
    );
    ns.program_via(&relay, "")
        .in_terminal(80, 24)
        .expect("● live");
    let asked = relay.requests(|request| {
        request.path.contains("argoproj") || request.path.contains("openshift")
    });
    assert_eq!(
        asked
            .iter()
            .map(|(_, request)| request.path.matches('/').count())
            .collect::<Vec<_>>(),
        [3, 3],
        "discovery, once each"
    );
    ns.run("status dc/web")
        .exited(1)
        .said(r#"there is no DeploymentConfig "web""#);
}
