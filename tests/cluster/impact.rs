//! What a plan says that it costs, against what the server and the controllers then do.

use serde_json::{Value, json};

use crate::Cluster;
use crate::access::grant;
use crate::harness::{Deployment, Namespace, eventually_eq};

tests![
    each_plan_says_how_few_stay_ready,
    a_new_template_fits_the_quota_or_is_refused_as_foreseen,
    a_pods_demand_agrees_with_the_servers,
    a_quota_that_cannot_be_read_is_not_said_to_fit,
    an_operators_workload_names_its_owner,
];

fn plan(ns: &Namespace, command: &str) -> Value {
    let dry_run = ns.run(&format!("{command} --dry-run -o json"));
    let (warnings, result) = (dry_run.warnings(), &dry_run.json()["results"][0]);
    json!([result["fewestReady"], result["fitsQuota"], warnings])
}

fn quota(ns: &Namespace, name: &str, spec: Value) {
    ns.post(
        "resourcequotas",
        json!({"metadata": {"name": name}, "spec": spec}),
    );
    eventually_eq(true, || {
        ns.get(&format!("resourcequotas/{name}"))["status"]["used"].is_object()
    });
}

fn each_plan_says_how_few_stay_ready(cluster: &Cluster) {
    let ns = cluster.namespace();
    let on_delete = json!({"type": "OnDelete"});
    let partition = json!({"rollingUpdate": {"partition": 1}});
    let all_at_once = json!({"rollingUpdate": {"maxUnavailable": "100%"}});
    for workload in [
        Deployment::new("web", 8),
        Deployment::new("single", 1),
        Deployment::new("loose", 1).limits(0, 1),
        Deployment::new("recreate", 2).recreate(),
        Deployment::stateful_set("db", 1),
        Deployment::stateful_set("cache", 2).with("spec.updateStrategy", partition),
        Deployment::stateful_set("by-hand", 1).with("spec.updateStrategy", on_delete),
        Deployment::daemon_set("agent"),
        Deployment::daemon_set("hasty").with("spec.updateStrategy", all_at_once),
    ] {
        ns.create_workload(&workload);
    }
    ns.run("wait").succeeded();
    let (web, single) = (&ns.active("web")[0], &ns.active("single")[0]);
    for (command, fewest) in [
        ("restart web", 6),
        ("restart single", 1),
        ("restart loose", 0),
        ("set image recreate app=app:2", 0),
        ("restart db", 0),
        ("restart cache", 1),
        ("restart by-hand", 1),
        ("restart agent", 2),
        ("restart hasty", 0),
        ("scale web --replicas 9", 8),
        ("scale web --replicas 3", 3),
        ("scale db --replicas 0", 0),
        (&format!("remove {web}"), 7),
        (&format!("replace {web}"), 7),
        (&format!("replace {single}"), 1),
        (&format!("replace {single} --under-floor"), 0),
    ] {
        let plan = plan(&ns, command);
        let is_an_outage = plan[2].as_array().unwrap().contains(&json!("outage"));
        assert_eq!(
            json!([plan[0], is_an_outage]),
            json!([fewest, fewest == 0]),
            "{command}"
        );
    }
    ns.run("restart web --dry-run")
        .said("The number of ready pods can drop from 8 to 6.");

    ns.patch(
        "deployments/single",
        json!({"spec": {"strategy": {"type": "Recreate", "rollingUpdate": null}}}),
    );
    let node = ns.get(&format!("pods/{single}"))["spec"]["nodeName"].take();
    ns.run(&format!(
        "replace --node {} -l app=single --yes",
        node.as_str().unwrap()
    ))
    .exited(1)
    .said("ready pods are still on the node");

    // The resume is what stops the pods.
    ns.run("pause recreate --yes").succeeded();
    ns.release("recreate", "2");
    ns.await_state("recreate", "paused");
    assert_eq!(plan(&ns, "resume recreate"), json!([0, null, ["outage"]]));
    assert_eq!(plan(&ns, "nudge web"), json!([null, null, []]));
}

fn a_new_template_fits_the_quota_or_is_refused_as_foreseen(cluster: &Cluster) {
    let ns = cluster.namespace();
    let requests = "spec.template.spec.containers.0.resources.requests";
    ns.deploy(Deployment::new("web", 2).with(requests, json!({"cpu": "600m"})));
    quota(&ns, "compute", json!({"hard": {"requests.cpu": "4"}}));
    let resize = |cpu| format!("set resources web --requests cpu={cpu}");
    assert_eq!(plan(&ns, &resize("1")), json!([2, true, []]));
    assert_eq!(
        plan(&ns, &resize("4")),
        json!([2, false, ["unschedulable", "quota"]])
    );
    // Both fit in the end, but the second must start beside the last old pod.
    ns.run(&format!("{} --yes", resize("1900m")))
        .succeeded()
        .said("has room for 1 of its pods");
    let stalled = ns.await_state("web", "stalled");
    assert_eq!(stalled["causes"][0]["id"], "quota");
    ns.await_status("web", |status| status["footprint"] == 2);
    assert_eq!(plan(&ns, "undo web"), json!([2, true, []]));

    ns.create_workload(&Deployment::new("idle", 0));
    ns.run("scale idle --replicas 1 --dry-run")
        .said("a container does not state requests.cpu");
}

fn a_pods_demand_agrees_with_the_servers(cluster: &Cluster) {
    let agrees = |ns: &Namespace, workload: Deployment, room: u32| {
        ns.create_workload(&workload);
        let fits = |replicas| plan(ns, &format!("scale web --replicas {replicas}"))[1].take();
        assert_eq!([fits(room), fits(room + 1)], [true, false]);
        ns.scale("web", room + 1);
        ns.await_status("web", |status| {
            status["causes"][0]["id"] == "quota" && status["pods"]["ready"] == room
        });
    };
    let cpu = json!({"hard": {"requests.cpu": "1"}});
    let requests = "spec.template.spec.containers.0.resources";
    let small = Deployment::new("web", 0).with(requests, json!({"requests": {"cpu": "250m"}}));

    let ns = cluster.namespace();
    let defaults = json!({"type": "Container", "defaultRequest": {"cpu": "500m"}});
    ns.post(
        "limitranges",
        json!({"metadata": {"name": "defaults"}, "spec": {"limits": [defaults]}}),
    );
    quota(&ns, "compute", cpu.clone());
    let none = json!({"hard": {"pods": "0"}, "scopes": ["BestEffort"]});
    quota(&ns, "best-effort", none);
    agrees(&ns, Deployment::new("web", 0).with(requests, json!({})), 2);

    let ns = cluster.namespace();
    let class = json!({"metadata": {"name": ns.name}, "handler": "kata",
        "overhead": {"podFixed": {"cpu": "250m"}}});
    let classes = "/apis/node.k8s.io/v1/runtimeclasses";
    ns.plane.client.send("POST", classes, &class);
    quota(&ns, "compute", cpu.clone());
    let in_a_vm = small.clone();
    agrees(
        &ns,
        in_a_vm.with("spec.template.spec.runtimeClassName", json!(ns.name)),
        2,
    );

    let ns = cluster.namespace();
    crate::ignoring::needs_kubernetes(&ns, 34);
    quota(&ns, "compute", cpu);
    let limit = json!({"limits": {"cpu": "1"}});
    agrees(&ns, small.with("spec.template.spec.resources", limit), 4);
}

fn a_quota_that_cannot_be_read_is_not_said_to_fit(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    let core = json!(["deployments", "replicasets", "pods"]);
    grant(&ns, "core", core, json!(["list", "get", "watch", "patch"]));
    ns.run("restart web --dry-run --as core")
        .said("Quotas cannot be read");

    // Nor is a change of all with this label said to be whole.
    ns.run("restart -l app=web --yes --as core")
        .exited(4)
        .said("statefulsets (not permitted)");
    assert_eq!(ns.get("deployments/web")["metadata"]["generation"], 2);
    ns.next_second();
    ns.run("restart deploy -l app=web --yes --as core")
        .succeeded();
}

fn an_operators_workload_names_its_owner(cluster: &Cluster) {
    let ns = cluster.namespace();
    let owner = ns.post("configmaps", json!({"metadata": {"name": "main"}}));
    let reference = json!([{"apiVersion": "v1", "kind": "ConfigMap", "name": "main",
        "uid": owner["metadata"]["uid"], "controller": true}]);
    ns.deploy(Deployment::new("web", 1).with("metadata.ownerReferences", reference));
    ns.release("web", "2");
    ns.await_available("web");
    for command in ["scale web --replicas 2", "restart web", "undo web"] {
        let plan = ns.run(&format!("{command} --dry-run -o json")).said("main");
        assert_eq!(plan.warnings(), ["controlled"], "{command}");
    }
}
