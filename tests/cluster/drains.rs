//! Drains, disruption budgets, and starting the new pod first.

use serde_json::{Value, json};
use std::sync::Arc;
use std::time::Duration;

use crate::Cluster;
use crate::access::grant;
use crate::harness::{
    ControlPlane, Deployment, Fault, Namespace, Options, Trace, eventually, eventually_eq,
};

tests![
    a_hung_drain_is_named_and_its_remedy_frees_it,
    what_holds_each_pod_is_said,
    a_new_pod_first_is_refused_where_it_cannot_work,
    an_interrupted_replace_leaves_an_extra_pod_on_record,
    an_autoscaler_is_held_and_a_failing_new_pod_is_taken_back,
    a_ready_new_pod_that_is_of_no_use_goes_and_the_old_one_stays,
    pods_with_nowhere_to_go_are_left_and_reported,
    a_pod_goes_only_where_its_own_rules_let_it,
    the_right_to_evict_is_asked_before_the_count_rises,
    operators_who_replace_at_once_keep_the_floor,
    refusals_of_the_eviction_api_are_foreseen,
    a_bad_node_may_hold_every_pod_of_a_workload,
];

/// Every namespace sees every node, so these cordon none of the shared ones.
pub fn plane_with_scheduler() -> Arc<ControlPlane> {
    let options = Options {
        with_scheduler: true,
        ..Options::default()
    };
    Arc::new(ControlPlane::start(options))
}

fn a_hung_drain_is_named_and_its_remedy_frees_it(_: &Cluster) {
    let ns = Namespace::create(&plane_with_scheduler());
    ns.deploy(Deployment::new("web", 1).starts_in(500));
    ns.create_budget("web-pdb", "web", json!({"minAvailable": 1}), 1);
    let old = ns.active("web").remove(0);
    let (node, mut trace) = (ns.node_of(&old), Trace::begin(&ns));
    let drain = ns.kubectl(&format!("drain {node}")).spawn();
    eventually_eq(true, || drain.errors().contains("Cannot evict pod"));

    let nodes = ns.run("status -o json").json()["nodes"].take();
    let block = &nodes[0]["blockedBy"][0];
    assert_eq!(
        json!([
            nodes[0]["name"],
            nodes[0]["cordoned"],
            nodes[0]["pods"],
            block["workload"],
            block["pdb"]
        ]),
        json!([node, true, 1, "web", "web-pdb"])
    );
    assert!(
        block["remedy"]
            .as_str()
            .unwrap()
            .contains(&format!("replace {old}"))
    );
    let rights = json!(["pods", "replicasets", "deployments", "poddisruptionbudgets"]);
    grant(&ns, "viewer", rights, json!(["get", "list", "watch"]));
    ns.run("status --as viewer")
        .said("a cordon does not show")
        .said("web-pdb");

    let screen = ns.dashboard("");
    screen
        .expect(&format!(
            "Node {node} is cordoned: 1 pod left, held by PDB web-pdb"
        ))
        .expect("web-pdb allows no eviction: 1 ready, 1 needed")
        .press("v")
        .expect("Replace the pod, which starts a new one first")
        .press("R")
        .expect("A new pod starts first");
    assert!(!screen.text().contains("Cordon it"));
    screen.apply().expect_gone("is cordoned: 1 pod left");
    drain.finish().succeeded();
    eventually_eq(1, || ns.replicas("web"));
    trace.follow_until(|trace| !trace.has(&old));
    trace.follow_to_the_end("1", 1);
    assert_eq!(trace.fewest_ready, 1);
    assert_eq!(ns.status("web")["standing"], json!([]));
}

fn what_holds_each_pod_is_said(_: &Cluster) {
    let ns = Namespace::create(&plane_with_scheduler());
    let node = &ns.add_nodes(1)[0];
    let protected = json!({"karpenter.sh/do-not-disrupt": "true"});
    for workload in [
        Deployment::new("double", 1),
        Deployment::new("batch", 1).with("spec.template.metadata.annotations", protected),
        Deployment::new("slow", 1).grace(600).held(),
        Deployment::new("crashing", 2),
        Deployment::new("stuck", 2).limits(0, 1),
        Deployment::new("homeless", 2),
        Deployment::new("free", 1),
    ] {
        ns.deploy(ns.on_own_nodes(workload));
    }
    ns.crash(&ns.active("crashing")[0]);
    ns.release("stuck", "crash");
    ns.await_state("stuck", "stalled");
    let taints = json!([{"key": "karpenter.sh/disrupted", "effect": "NoSchedule"}]);
    let path = format!("/api/v1/nodes/{node}");
    ns.plane
        .client
        .send("PATCH", &path, &json!({"spec": {"taints": taints}}));
    ns.delete(&format!("pods/{}", ns.active("homeless")[0]), json!({}));
    ns.delete(&format!("pods/{}", ns.active("slow")[0]), json!({}));
    for app in ["double", "crashing", "stuck", "homeless"] {
        ns.create_budget(app, app, json!({"minAvailable": 1}), 1);
    }
    ns.create_budget("second", "double", json!({"minAvailable": 0}), 1);

    let expected = [
        ("batch", "keeps Karpenter from evicting", "do-not-disrupt-"),
        (
            "crashing",
            "Failing pods have used it up",
            "replace crashing-",
        ),
        (
            "double",
            "double, second cover the same pod",
            "edit pdb second",
        ),
        ("homeless", "cannot be scheduled", "uncordon"),
        ("slow", "grace period of 10m", "--grace-period=1"),
        (
            "stuck",
            "stuck rollout of deployment/stuck",
            "undo deployment/stuck",
        ),
    ];
    eventually(|| {
        let node = ns.run("status -o json").json()["nodes"][0].take();
        let blocks = node["blockedBy"].as_array().cloned().unwrap_or_default();
        let fits = |(block, (workload, why, remedy)): (&Value, (&str, &str, &str))| {
            block["workload"] == workload
                && block["message"].as_str().unwrap().contains(why)
                && block.to_string().contains(remedy)
        };
        let is_right = blocks.len() == expected.len() && blocks.iter().zip(expected).all(fits);
        (is_right && node["cordoned"] == false)
            .then_some(())
            .ok_or(format!("{node:#}"))
    });
    ns.run("status").said("is being removed by Karpenter");
}

fn a_new_pod_first_is_refused_where_it_cannot_work(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.create_claim("data", "ReadWriteOnce");
    let volumes = json!([{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]);
    for workload in [
        Deployment::new("volume", 1).with("spec.template.spec.volumes", volumes),
        Deployment::new("capped", 2),
        Deployment::new("rolling", 2),
        Deployment::new("recreate", 1).recreate(),
        Deployment::new("quota", 1),
    ] {
        ns.deploy(workload);
    }
    ns.create_budget("recreate", "recreate", json!({"minAvailable": 1}), 1);
    ns.autoscale("capped", 1, 2);
    let refused = |app: &str, pod: &str, why: &str| {
        let replicas = ns.replicas(app);
        ns.run(&format!("replace {pod} --yes")).exited(1).said(why);
        assert_eq!((ns.replicas(app), ns.cost_of(pod)), (replicas, Value::Null));
    };
    let serving = ns.active("rolling").remove(0);
    ns.release("rolling", "crash");
    ns.await_state("rolling", "stalled");
    refused("rolling", &serving, "a rollout is under way");
    for (app, why) in [
        ("volume", "claim data is ReadWriteOnce"),
        ("capped", "HPA capped is at its maximum of 2"),
        ("recreate", "never runs a new pod beside an old one"),
    ] {
        refused(app, &ns.active(app)[0], why);
    }
    ns.limit_pods(8);
    refused("quota", &ns.active("quota")[0], "cannot start first: quota");
}

fn an_interrupted_replace_leaves_an_extra_pod_on_record(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    ns.patch("deployments/web", json!({"spec": {"minReadySeconds": 300}}));
    let old = ns.active("web").remove(0);
    let replace = ns.program(&format!("replace {old} --yes")).spawn();
    replace.expect("✓ deployment/web replicas 1 → 2");
    eventually_eq(1, || ns.status("web")["standing"].as_array().unwrap().len());
    ns.run(&format!("replace {old} --yes"))
        .exited(1)
        .said("someone has just added one");
    replace.interrupt().exited(130);
    ns.run(&format!("replace {old} --dry-run"))
        .said(&format!("finish it with: rollout-top remove {old}"));
    let standing = ns.status("web")["standing"][0].take();
    assert_eq!(json!([standing["from"], standing["to"]]), json!([1, 2]));
    assert_eq!((ns.replicas("web"), ns.cost_of(&old)), (2, Value::Null));
    ns.run("revert web --yes").succeeded();
    assert_eq!(ns.replicas("web"), 1);
}

fn an_autoscaler_is_held_and_a_failing_new_pod_is_taken_back(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 2));
    ns.autoscale("web", 2, 5);
    let is_as_before = || {
        let hpa = ns.get("horizontalpodautoscalers/web");
        let now = json!([
            ns.replicas("web"),
            hpa["spec"]["minReplicas"],
            ns.status("web")["standing"],
            ns.costs("web")
        ]);
        assert_eq!(now, json!([2, 2, [], []]));
    };
    let old = ns.active("web").remove(0);
    ns.run(&format!("replace {old} --dry-run=server"))
        .succeeded();
    ns.run(&format!("replace {old} --yes"))
        .succeeded()
        .said("minReplicas 2 → 3");
    is_as_before();

    ns.await_available("web");
    let before = ns.active("web");
    let crash =
        json!([{"op": "replace", "path": "/spec/containers/0/image", "value": "app:crash"}]);
    let _webhook = ns.mutate("pods", crash);
    let probe = || {
        ns.kubectl("run probe --image=x --dry-run=server -o json")
            .run()
            .stdout
    };
    eventually_eq(true, || probe().contains("app:crash"));
    ns.run(&format!("replace {} --yes", before[0]))
        .exited(1)
        .said("is failing");
    is_as_before();
    assert_eq!(ns.active("web"), before);
}

fn a_ready_new_pod_that_is_of_no_use_goes_and_the_old_one_stays(_: &Cluster) {
    let ns = Namespace::create(&plane_with_scheduler());
    let nodes = ns.add_nodes(2);
    let cordon = |verb: &str| {
        ns.kubectl(&format!("{verb} {}", nodes[1]))
            .run()
            .succeeded()
    };
    cordon("cordon");
    let only_the_first = json!({"example.com/only-here": "1"});
    let status = json!({"status": {"allocatable": {"example.com/only-here": "9"}}});
    let path = format!("/api/v1/nodes/{}/status", nodes[0]);
    ns.plane.client.send("PATCH", &path, &status);
    let web =
        Deployment::new("web", 1).in_container("resources", json!({"limits": only_the_first}));
    ns.deploy(ns.on_own_nodes(web));
    cordon("uncordon");
    let old = ns.active("web");

    // The new pod is ready by the time that its node is seen.
    let relay = ns.plane.relay();
    relay.inject(
        |request| match request.method == "PATCH" && request.path.contains("/scale") {
            true => Fault::Lag(Duration::from_secs(1)),
            false => Fault::None,
        },
    );
    ns.program_via(&relay, &format!("replace --node {} --yes", nodes[0]))
        .run()
        .exited(1)
        .said("the new pod landed on");
    assert_eq!((ns.active("web"), ns.replicas("web")), (old.clone(), 1));
    assert_eq!(ns.cost_of(&old[0]), Value::Null);
}

fn pods_with_nowhere_to_go_are_left_and_reported(_: &Cluster) {
    let ns = Namespace::create(&plane_with_scheduler());
    let node = &ns.add_nodes(1)[0];
    let protected = json!({"karpenter.sh/do-not-disrupt": "true"});
    let api = Deployment::new("api", 4).with("spec.template.metadata.annotations", protected);
    ns.deploy(ns.on_own_nodes(api));
    ns.deploy(ns.on_own_nodes(Deployment::new("web", 1)));
    let before = [ns.active("api"), ns.active("web")];
    let ended = ns
        .run(&format!("replace --node {node} --cordon --yes"))
        .exited(1)
        .said("no other node would take a new pod")
        .said("left on the node")
        .never_said("nothing to change");
    assert_eq!(ended.stdout.matches("not done").count(), 2, "{ended:?}");
    assert_eq!([ns.active("api"), ns.active("web")], before);
    ns.run(&format!("replace {} --yes", before[0][0]))
        .exited(1)
        .said("no other node");
    ns.run("status").said("is cordoned").never_said("Karpenter");

    ns.release("web", "crash");
    ns.kubectl(&format!("uncordon {node}")).run().succeeded();
    ns.await_status("web", |it| {
        it["state"] == "stalled" && it["causes"][0]["id"] == "crash-loop"
    });
    ns.create_budget("web", "web", json!({"minAvailable": 1}), 1);
    ns.kubectl(&format!("cordon {node}")).run().succeeded();
    let block = ns.run("status -o json").json()["nodes"][0]["blockedBy"][0].take();
    assert!(
        block["remedy"]
            .as_str()
            .unwrap()
            .contains("undo deployment/web"),
        "{block}"
    );
}

fn a_pod_goes_only_where_its_own_rules_let_it(_: &Cluster) {
    let ns = Namespace::create(&plane_with_scheduler());
    let nodes = ns.add_nodes(4);
    let port = json!([{"containerPort": 80, "hostPort": 9000}]);
    ns.deploy(ns.on_own_nodes(Deployment::new("web", 4).in_container("ports", port)));
    let tolerations = json!([{"operator": "Exists"}]);
    let tolerant = ns.on_own_nodes(Deployment::new("api", 4));
    ns.deploy(tolerant.with("spec.template.spec.tolerations", tolerations));
    ns.create_workload(&ns.on_own_nodes(Deployment::daemon_set("agent")));
    ns.await_state("agent", "complete");
    let replace = |name: &str| ns.run(&format!("replace {} --dry-run", ns.active(name)[0]));

    replace("web").succeeded();
    let own_node = ns.node_of(&ns.active("web")[0]);
    ns.kubectl(&format!("cordon {own_node}")).run().succeeded();
    replace("web")
        .exited(1)
        .said("no other node")
        .said("--under-floor");
    ns.create_budget("web", "web", json!({"maxUnavailable": 0}), 4);
    replace("web").exited(1).never_said("--under-floor");

    ns.kubectl(&format!("cordon {}", nodes.join(" ")))
        .run()
        .succeeded();
    replace("api").succeeded();
    replace("agent").succeeded();
}

fn the_right_to_evict_is_asked_before_the_count_rises(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    let rights = json!(["pods", "replicasets", "deployments", "deployments/scale"]);
    grant(
        &ns,
        "scaler",
        rights,
        json!(["get", "list", "watch", "patch"]),
    );
    let pod = ns.active("web").remove(0);
    for flag in ["--dry-run=server", "--yes"] {
        ns.run(&format!("replace {pod} {flag} --as scaler"))
            .exited(1)
            .said("nothing was sent: you may not create pods/eviction");
    }
    assert_eq!(ns.get("deployments/web")["metadata"]["generation"], 1);

    // Either pod may go, but not both.
    ns.run("scale web --replicas 2 --yes").succeeded();
    ns.await_available("web");
    ns.run(&format!("cost {pod} --set=-1000 --yes")).succeeded();
    ns.run("revert web --dry-run")
        .succeeded()
        .never_said("Outage");
}

fn operators_who_replace_at_once_keep_the_floor(cluster: &Cluster) {
    for (workload, floor, verb) in [
        (Deployment::new("web", 4), 3, "replace"),
        (Deployment::new("web", 3), 3, "replace"),
        (Deployment::stateful_set("web", 4), 3, "replace"),
        (Deployment::new("web", 4), 3, "remove"),
    ] {
        let ns = cluster.namespace();
        ns.create_workload(&workload.starts_in(300));
        ns.await_state("web", "complete");
        let (pods, mut trace) = (ns.active("web"), Trace::begin(&ns));
        let start = |pod| ns.program(&format!("{verb} {pod} --yes")).spawn();
        let ended = Vec::from_iter(
            Vec::from_iter(pods.iter().map(start))
                .into_iter()
                .map(|it| it.finish()),
        );
        let done = ended.iter().filter(|it| it.code == 0).count();
        let said =
            Vec::from_iter(ended.iter().map(|it| format!("{}{}", it.stdout, it.stderr))).join("\n");
        trace.follow_to_the_present(&ns);
        let least = if verb == "remove" { 4 - done } else { floor };
        assert!(
            done > 0 && trace.fewest_ready >= least,
            "{} ready:\n{said}",
            trace.fewest_ready
        );
    }
}

fn refusals_of_the_eviction_api_are_foreseen(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 4));
    let pods = ns.active("web");
    ns.crash(&pods[0]);
    ns.create_budget("web", "web", json!({"minAvailable": 4}), 3);
    ns.run(&format!("replace {} --dry-run=server", pods[0]))
        .succeeded();
    assert_eq!(ns.active("web"), pods);
    ns.run(&format!("replace {} --yes", pods[0]))
        .succeeded()
        .said("protects even pods that are not ready")
        .said(&format!("✓ delete pod/{}", pods[0]));

    // The printed command is refused by the budget too.
    ns.deploy(Deployment::new("api", 4));
    let pod = ns.active("api").remove(0);
    let plan = ns.run(&format!("replace {pod} --dry-run -o json")).json();
    let command = plan["commands"][0].as_str().unwrap();
    ns.create_budget("api", "api", json!({"maxUnavailable": 0}), 4);
    ns.paste_in_another_shell(command)
        .exited(1)
        .said("disruption budget");

    ns.create_budget("second", "api", json!({"minAvailable": 1}), 4);
    for verb in ["replace", "remove"] {
        ns.run(&format!("{verb} {pod} --yes"))
            .exited(1)
            .said("api, second cover the same pod");
    }
    grant(
        &ns,
        "blind",
        json!(["pods", "pods/eviction", "replicasets", "deployments"]),
        json!(["get", "list", "watch", "create"]),
    );
    ns.run(&format!("replace {pod} --yes --as blind"))
        .exited(1)
        .said("more than one PodDisruptionBudget")
        .never_said("outcome unknown");

    // A budget that has no room at any count.
    ns.run("scale api --replicas 5 --yes").succeeded();
    eventually_eq(json!(5), || {
        ns.get("poddisruptionbudgets/api")["status"]["currentHealthy"].take()
    });
    let standing = ns.status("api")["standing"].take();
    ns.next_second();
    ns.delete("poddisruptionbudgets/second", json!({}));
    ns.run(&format!("replace {pod} --yes")).succeeded();
    assert!(!ns.active("api").contains(&pod) && ns.replicas("api") == 5);
    assert_eq!(ns.status("api")["standing"], standing);
}

fn a_bad_node_may_hold_every_pod_of_a_workload(_: &Cluster) {
    let ns = Namespace::create(&plane_with_scheduler());
    let node = &ns.add_nodes(1)[0];
    ns.deploy(Deployment::new("elsewhere", 1));
    for app in ["api", "web"] {
        ns.deploy(ns.on_own_nodes(Deployment::new(app, 3)));
        ns.await_state(app, "complete");
        ns.active(app).iter().for_each(|pod| ns.crash(pod));
    }
    let bad_node = || ns.run("status -o json").json()["badNodes"][0].take();
    assert_eq!(
        json!([bad_node()["name"], bad_node()["pods"]]),
        json!([node, 6])
    );
    ns.run("status").said("--cordon").never_said("log");
    ns.kubectl(&format!("cordon {node}")).run().succeeded();
    ns.run("status")
        .said(&format!("replace --node {node}"))
        .never_said("--cordon");
}
