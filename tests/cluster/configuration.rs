//! A ConfigMap that changes under running pods.

use serde_json::{Value, json};

use crate::Cluster;
use crate::access::grant;
use crate::harness::{Deployment, Namespace, is_ready, name_of};

tests![
    where_only_configuration_changed_the_remedy_is_a_pause,
    an_undo_warns_of_configuration_that_stays_changed_or_is_gone,
    only_metadata_is_read_and_only_for_a_reason,
];

fn using(config_map: &str) -> Deployment {
    let sources = json!([{"configMapRef": {"name": config_map}}, {"secretRef": {"name": "keys"}}]);
    Deployment::new("web", 2).in_container("envFrom", sources)
}

fn create_config(ns: &Namespace, name: &str) {
    ns.post(
        "configmaps",
        json!({"metadata": {"name": name}, "data": {"mode": "calm"}}),
    );
}

fn edit_config(ns: &Namespace) {
    ns.next_second();
    ns.patch(
        "configmaps/settings?fieldManager=editor",
        json!({"data": {"mode": "s3cret"}}),
    );
}

/// The kubelet leaves its pods to the test.
fn deploy_by_hand(ns: &Namespace) {
    ns.create_workload(&using("settings").tag("manual"));
    for pod in ns.await_bound("web", 2) {
        ns.set_status(&pod, crate::harness::pod_status(true, Vec::new()));
    }
    ns.await_available("web");
}

fn where_only_configuration_changed_the_remedy_is_a_pause(cluster: &Cluster) {
    let ns = cluster.namespace();
    create_config(&ns, "settings");
    deploy_by_hand(&ns);
    edit_config(&ns);
    ns.kubectl("rollout restart deploy/web").run().succeeded();
    ns.await_bound("web", 3);
    let pods = ns.pods("web");
    ns.crash(name_of(pods.iter().find(|pod| !is_ready(pod)).unwrap()));

    let status = ns.await_state("web", "stalled");
    let cause = &status["causes"][0];
    assert!(
        cause["remedy"].as_str().unwrap().contains(" pause "),
        "{cause}"
    );
    assert_eq!(status["warnings"][0]["id"], "config-changed");
    let (which, whom) = ("ConfigMap settings was written at", "by editor");
    let advice = "an undo would not help. Do not delete the 2 ready pods: only they still have \
         the old values.";
    ns.run("status").said(which).said(whom);
    ns.run("status web").said(which).said(advice);
    ns.run("history --since 1h").said(which).said("Used by web");
    ns.run("report --since 1h")
        .said(which)
        .said("was written by `editor`");
    ns.run("wait web --fail-fast=0s --undo-on-failure")
        .exited(1)
        .said(which)
        .said("web was not rolled back: only a ConfigMap has changed");
    let screen = ns.dashboard("");
    screen.press("w").expect(which).escape();
    screen.press("x").expect(whom).expect("press F to pause it");

    let core = json!(["pods", "replicasets", "deployments"]);
    grant(&ns, "viewer", core, json!(["get", "list", "watch"]));
    ns.run("status deploy/web --as viewer")
        .succeeded()
        .said("Not checked: whether ConfigMaps have changed (not permitted).");
}

fn an_undo_warns_of_configuration_that_stays_changed_or_is_gone(cluster: &Cluster) {
    let ns = cluster.namespace();
    create_config(&ns, "settings");
    ns.deploy(using("settings"));
    ns.release("web", "crash");
    ns.await_state("web", "stalled");
    let warnings = || ns.run("undo web --dry-run -o json").warnings();
    assert!(warnings().is_empty());
    edit_config(&ns);
    assert_eq!(warnings(), ["config-changed"]);
    let remedy = ns.status("web")["causes"][0]["remedy"].take();
    assert!(
        remedy.as_str().unwrap().contains(" undo "),
        "the image has changed too"
    );

    create_config(&ns, "settings-2");
    ns.roll_to(&using("settings-2").tag("2"));
    ns.await_available("web");
    ns.delete("configmaps/settings", Value::Null);
    let undo = ns.run("undo web --to-revision 1 --dry-run -o json");
    assert_eq!(undo.warnings(), ["config-missing"]);
    ns.dashboard("")
        .press("u")
        .expect("use ConfigMap settings, which does not exist");
}

fn only_metadata_is_read_and_only_for_a_reason(cluster: &Cluster) {
    let ns = cluster.namespace();
    create_config(&ns, "settings");
    ns.deploy(using("settings"));
    edit_config(&ns);
    let relay = ns.plane.relay();
    let reads =
        || relay.requests(|it| it.path.contains("/configmaps") || it.path.contains("/secrets"));
    for command in ["status", "wait", "scale web --replicas 2 --dry-run"] {
        ns.program_via(&relay, command).run().succeeded();
    }
    assert!(reads().is_empty());
    ns.program_via(&relay, "status web")
        .run()
        .said("by editor")
        .never_said("s3cret");
    let [(_, read)] = &*reads() else {
        panic!("it was not read just once")
    };
    assert!(read.path.ends_with("/configmaps/settings"));
    let mut headers = read.headers.iter();
    assert!(headers.any(|(_, value)| value.contains("as=PartialObjectMetadata")));
}
