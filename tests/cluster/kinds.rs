//! What kinds other than Deployments share, and those with no suite of their own.

use serde_json::{Value, json};

use crate::Cluster;
use crate::harness::{Deployment, Namespace, Verdict, agrees_with_kubectl, is_ready, name_of};

tests![
    a_daemon_set_has_its_own_budget_and_waits_on_delete,
    undo_and_restart_store_what_kubectl_stores,
    terminating_pods_of_deleted_workloads_are_counted,
    bare_replica_sets_and_replication_controllers,
    a_replica_set_with_an_unknown_controller_names_it,
    a_quota_shows_for_kinds_with_no_condition_for_it,
    forbidden_kinds_are_named_and_break_nothing,
];

pub fn start(ns: &Namespace, workload: Deployment) {
    ns.create_workload(&workload);
    ns.run(&format!("wait {}", name_of(&workload.0)))
        .succeeded();
}

/// Revision number, whether it is current, and its ready and terminating pods.
pub fn revisions(status: &Value) -> Value {
    let rows = status["revisions"].as_array().unwrap().iter();
    rows.map(|row| {
        json!([
            row["revision"],
            row["current"],
            row["pods"]["ready"],
            row["pods"]["terminating"]
        ])
    })
    .collect()
}

fn a_daemon_set_has_its_own_budget_and_waits_on_delete(cluster: &Cluster) {
    let ns = cluster.namespace();
    start(
        &ns,
        Deployment::daemon_set("agent").with(
            "spec.updateStrategy.rollingUpdate.maxUnavailable",
            json!("40%"),
        ),
    );
    ns.release("daemonsets/agent", "manual");
    let status = ns.await_status("ds/agent", |status| status["pods"]["starting"] == 2);
    assert_eq!(
        [
            &status["desired"],
            &status["budget"],
            &status["floor"],
            &status["pods"]["ready"]
        ],
        [3, 3, 1, 1]
    );
    agrees_with_kubectl(&ns, "ds/agent", Verdict::Waiting);
    ns.release("daemonsets/agent", "2");
    ns.await_state("agent", "complete");
    agrees_with_kubectl(&ns, "ds/agent", Verdict::Done);
    ns.run("scale ds/agent --replicas 1 --yes")
        .exited(1)
        .said("one pod on each node");

    ns.patch(
        "daemonsets/agent",
        json!({"spec": {"updateStrategy": {"type": "OnDelete", "rollingUpdate": null}}}),
    );
    ns.release("daemonsets/agent", "3");
    ns.await_status("agent", |status| {
        status["summary"] == "OnDelete: 3 old pods to delete by hand"
    });
    agrees_with_kubectl(&ns, "ds/agent", Verdict::Failed);
    ns.active("agent")
        .iter()
        .for_each(|pod| ns.delete(&format!("pods/{pod}"), Value::Null));
    ns.run("wait ds/agent").succeeded();
}

fn undo_and_restart_store_what_kubectl_stores(cluster: &Cluster) {
    for (workload, object) in [
        (Deployment::stateful_set("db", 1), "statefulsets/db"),
        (Deployment::daemon_set("agent"), "daemonsets/agent"),
    ] {
        let (ours, theirs) = (cluster.namespace(), cluster.namespace());
        let stored = |ns: &Namespace| {
            ns.run(&format!("wait {object}")).succeeded();
            let mut stored = ns.get(object);
            let restarted =
                stored["spec"]["template"]["metadata"]["annotations"]["kubectl.kubernetes.io/restartedAt"].take();
            json!([
                stored["metadata"]["annotations"],
                stored["spec"],
                restarted.is_string()
            ])
        };
        for ns in [&ours, &theirs] {
            start(ns, workload.clone());
            for tag in ["2", "3"] {
                ns.release(object, tag);
                stored(ns);
            }
        }
        ours.run(&format!("history {object} --diff 1 3"))
            .said("image: app:1")
            .said("image: app:3")
            .never_said("$patch");
        for command in ["undo", "undo --to-revision=1", "restart", "undo"] {
            ours.run(&format!("{command} {object} --yes")).succeeded();
            theirs
                .kubectl(&format!("rollout {command} {object}"))
                .run()
                .succeeded();
            assert_eq!(stored(&ours), stored(&theirs), "{object} after {command}");
        }
    }
}

fn terminating_pods_of_deleted_workloads_are_counted(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 2).held());
    start(&ns, Deployment::stateful_set("db", 1).held());
    ns.deploy(Deployment::new("api", 2).held());
    let screen = ns.dashboard("");
    screen.expect("3 workloads");
    ns.scale("api", 1);
    ["deployments/web", "statefulsets/db"]
        .iter()
        .for_each(|workload| ns.delete(workload, Value::Null));
    screen
        .expect_row(&["api", "finishing"])
        .expect("Left out: 3 terminating pods with no workload here.");
    assert_eq!(ns.run("status -o json").json()["unclaimedTerminating"], 3);
    ns.run("status -l app=web")
        .succeeded()
        .never_said("Left out");
    ["web", "db"]
        .iter()
        .for_each(|name| ns.end_terminating(name, usize::MAX));
    screen.expect_gone("Left out");
}

fn bare_replica_sets_and_replication_controllers(cluster: &Cluster) {
    let ns = cluster.namespace();
    let set = Deployment::new("set", 6).of_kind("apps/v1", "ReplicaSet");
    let controller = Deployment::new("old", 6)
        .of_kind("v1", "ReplicationController")
        .with("spec.selector", json!({"app": "old"}));
    for (workload, target) in [(set, "rs/set"), (controller, "rc/old")] {
        let name = name_of(&workload.0).to_owned();
        start(&ns, workload);
        // The newest pod is on the emptiest node, so it goes first only if crowding does not count.
        let mut pods = ns.pods(&name);
        pods.sort_by_key(|pod| {
            ns.pods(&name)
                .iter()
                .filter(|other| other["spec"]["nodeName"] == pod["spec"]["nodeName"])
                .count()
        });
        for (pod, hours) in pods.iter().zip([1, 4, 16, 64, 256, 1_024]) {
            let since = format!(
                "{:.0}",
                jiff::Timestamp::now() - jiff::SignedDuration::from_hours(hours)
            );
            ns.set_status(
                name_of(pod),
                json!({"conditions": [{"type": "Ready", "status": "True",
                    "lastTransitionTime": since}]}),
            );
        }
        let victims = ns
            .run(&format!("scale {target} --replicas 5 --yes -o json"))
            .succeeded()
            .json()["victims"]
            .take();
        assert_eq!(
            [&victims["certain"], &victims["went"]],
            [&json!([name_of(&pods[0])]); 2]
        );
        ns.run(&format!("cost {} --set -1 --yes", name_of(&pods[5])))
            .succeeded();
        ns.run(&format!("scale {name} --replicas 4 --yes"))
            .succeeded()
            .said(&format!("the predicted pods went: {}", name_of(&pods[5])));
        ns.await_state(target, "complete");
        let removed = ns
            .run(&format!("remove {} --yes -o json", name_of(&pods[4])))
            .succeeded()
            .json();
        assert_eq!(removed["victims"]["went"][0], name_of(&pods[4]));
        assert_eq!(ns.pods(&name).iter().filter(|pod| is_ready(pod)).count(), 3);
    }
    let names = ns.run("status -l app=old -o json").json()["workloads"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row["kind"].clone())
        .collect::<Value>();
    assert_eq!(names, json!(["ReplicationController"]));

    let screen = ns.dashboard("");
    screen.expect("rs/set");
    ns.deploy(Deployment::new("set", 3));
    screen
        .expect_gone("rs/set")
        .expect_row(&["set", "complete", "3/3"]);
}

fn a_replica_set_with_an_unknown_controller_names_it(cluster: &Cluster) {
    let ns = cluster.namespace();
    let owner = ns.post("configmaps", json!({"metadata": {"name": "boss"}}));
    let reference = json!([{"apiVersion": "v1", "kind": "ConfigMap", "name": "boss",
        "uid": owner["metadata"]["uid"], "controller": true}]);
    start(
        &ns,
        Deployment::new("set", 2)
            .of_kind("apps/v1", "ReplicaSet")
            .with("metadata.ownerReferences", reference),
    );
    assert_eq!(ns.status("set")["controlledBy"], "ConfigMap boss");
    assert_eq!(
        ns.run("scale set --replicas 3 --dry-run -o json")
            .said("ConfigMap boss controls")
            .warnings(),
        ["controlled"]
    );
}

fn a_quota_shows_for_kinds_with_no_condition_for_it(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.limit_pods(1);
    ns.create_workload(&Deployment::stateful_set("db", 2));
    ns.await_status("db", |status| {
        status["causes"][0]["id"] == "quota" && status["pods"]["ready"] == 1
    });
}

fn forbidden_kinds_are_named_and_break_nothing(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    start(&ns, Deployment::stateful_set("db", 2));
    start(&ns, Deployment::daemon_set("agent"));
    crate::access::grant(
        &ns,
        "viewer",
        json!(["pods", "replicasets", "deployments", "statefulsets"]),
        json!(["list", "watch"]),
    );
    let status = ns
        .run("status --as viewer")
        .succeeded()
        .said("daemonsets (not permitted)")
        .never_said("ds/agent");
    assert!(
        status.stdout.lines().any(|line| line.starts_with("sts/db")
            && line.contains("complete")
            && line.contains("2/2")),
        "{status:?}"
    );
    ns.run("wait web db --as viewer").succeeded();
    ns.run("wait sts -l app=db --as viewer").succeeded();
    ns.run("wait db --revision 1 --as viewer")
        .exited(1)
        .said("no revision number");
    ns.run("wait --as viewer")
        .exited(4)
        .said("daemonsets (not permitted)");
    ns.run("wait --as viewer -o json")
        .exited(4)
        .said(r#""unread":["daemonsets (not permitted)""#);
    ns.run("wait ds/agent --as viewer")
        .exited(4)
        .said(r#"cannot list resource "daemonsets""#);
}
