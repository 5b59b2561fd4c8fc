//! People with narrow rights, and the Roles that we ship.

use serde_json::{Value, json};

use crate::Cluster;
use crate::harness::{Deployment, Namespace, eventually_eq};

tests![
    the_three_core_resources_give_the_core_view,
    forbidden_never_looks_empty,
    the_shipped_roles_allow_what_they_say
];

pub fn bind(ns: &Namespace, user: &str, role: &str) {
    let binding = json!({"metadata": {"generateName": "binding-"}, "roleRef": {"kind": "Role",
        "name": role}, "subjects": [{"kind": "User", "name": user}]});
    ns.post("rolebindings", binding);
}

pub fn grant(ns: &Namespace, user: &str, resources: Value, verbs: Value) {
    let role = ns.post(
        "roles",
        json!({"metadata": {"generateName": "role-"},
        "rules": [{"apiGroups": ["", "apps", "policy"], "resources": resources, "verbs": verbs}]}),
    );
    bind(ns, user, crate::harness::name_of(&role));
    await_right(
        ns,
        user,
        &format!(
            "{} {}",
            verbs[0].as_str().unwrap(),
            resources[0]
                .as_str()
                .unwrap()
                .replace('/', " --subresource ")
        ),
    );
}

fn await_right(ns: &Namespace, user: &str, right: &str) {
    eventually_eq(0, || {
        ns.kubectl(&format!("auth can-i {right} --as {user}"))
            .run()
            .code
    });
}

fn the_three_core_resources_give_the_core_view(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 2));
    grant(
        &ns,
        "viewer",
        json!(["pods", "replicasets", "deployments"]),
        json!(["get", "list", "watch"]),
    );
    let screen = ns.dashboard("--token viewer-token");
    screen
        .expect_row(&["web", "complete", "2/2"])
        .expect("HPA unknown (not permitted)");
    screen
        .press("e")
        .expect("Events are not permitted")
        .press("l")
        .expect(r#"cannot get resource "pods/log""#);
    screen
        .press("h")
        .expect("1 revision")
        .press("N")
        .expect("Namespaces cannot be listed");
    let refusal = ns
        .run("scale web --replicas 3 --yes -o json --as viewer")
        .exited(1)
        .said(r#"cannot get resource "deployments/scale""#);
    assert_eq!(refusal.warnings(), ["hpa-unknown"]);
    ns.run("pause web --yes --as viewer")
        .exited(1)
        .said(r#"cannot patch resource "deployments""#);
}

fn forbidden_never_looks_empty(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    ns.run("status --token stranger-token")
        .exited(4)
        .said("not permitted")
        .said("cannot list");
    ns.run("status --token wrong-token")
        .exited(4)
        .said("rejected the credentials")
        .never_said("wrong-token");
    grant(
        &ns,
        "stranger",
        json!(["replicasets", "deployments"]),
        json!(["list", "watch"]),
    );
    grant(&ns, "stranger", json!(["pods"]), json!(["list"]));
    let relay = ns.plane.relay();
    let screen = ns
        .program_via(&relay, "--token stranger-token")
        .in_terminal(140, 30);
    screen
        .expect("○ not permitted")
        .expect(r#"cannot watch resource "pods""#)
        .expect_row(&["web", "?/1"]);
    // In the time that it takes another watch to be retried again and again.
    eventually_eq(true, || {
        relay.cut();
        relay
            .requests(|request| request.is_watch() && request.resource() == "deployments")
            .len()
            > 3
    });
    assert_eq!(
        relay.requests(|request| request.resource() == "pods").len(),
        2,
        "one list and one watch"
    );
}

fn the_shipped_roles_allow_what_they_say(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 3));
    ns.autoscale("web", 1, 9);
    ns.kubectl("create --validate=false -f")
        .argument(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/rbac"))
        .run()
        .succeeded();
    for (user, role) in [
        ("viewer", "read-only"),
        ("operator", "read-only"),
        ("operator", "operator"),
    ] {
        bind(&ns, user, &format!("rollout-top-{role}"));
    }
    let reader = format!("reader-{}", ns.name);
    bind(&ns, &reader, "rollout-top-read-only");
    for command in [
        "apply --validate=false -f assets/rbac/cluster",
        &format!(
            "create clusterrolebinding {reader} --clusterrole rollout-top-nodes --user {reader}"
        ),
    ] {
        ns.kubectl(command).run().succeeded();
    }
    await_right(&ns, "operator", "patch pods");
    await_right(&ns, &reader, "watch nodes");
    let screen = ns.dashboard(&format!("--as {reader}"));
    screen
        .expect("HPA 1–9")
        .press("e")
        .expect("ScalingReplicaSet")
        .press("l")
        .expect("current log of app")
        .press("x")
        .expect("No problem was found");
    assert!(!screen.text().contains("not permitted"));
    let pods = ns.active("web");
    let (cost, remove) = (
        format!("cost {} --set 1", pods[0]),
        format!("remove {}", pods[1]),
    );
    for write in [
        &cost,
        &remove,
        "scale web --replicas 3",
        "bounds web --max 8",
        "policy web termination-complete",
        "restart web",
        "undo web",
        "nudge web",
        "annotate web note=1",
        "set image web app=app:2",
        "pause web",
    ] {
        ns.run(&format!("{write} --yes --as viewer"))
            .exited(1)
            .said("forbidden");
        ns.run(&format!("{write} --yes --as operator")).succeeded();
    }
}
