//! On-call jobs, from the first screen to a healthy workload, with no kubectl.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::Cluster;
use crate::access::grant;
use crate::harness::{
    ControlPlane, Deployment, Namespace, Options, eventually, eventually_eq, name_of,
};

tests![
    one_bad_node_is_said_once_and_left,
    a_capped_autoscaler_is_trouble_and_its_bounds_are_the_remedy,
    a_crash_shows_its_evidence_and_undo_goes_to_what_served,
    a_failed_wait_gives_the_evidence_and_a_command_that_cures,
    a_paused_deployment_is_resumed_by_its_undo,
    one_bad_pod_is_replaced_and_the_count_stays,
    a_failed_pull_and_an_oom_kill_are_fixed_forward,
    flux_is_switched_off_and_an_undo_keeps_it_off,
    a_stateful_sets_broken_pod_is_replaced_after_its_undo,
];

/// Revision 1 serves, and 2 and 3 crash.
fn two_bad_releases(ns: &Namespace) {
    ns.deploy(Deployment::new("web", 3));
    ns.release("web", "crash");
    ns.await_state("web", "stalled");
    let secret = json!([{"name": "TOKEN", "value": "hunter2"}]);
    let third = Deployment::new("web", 3)
        .tag("crash")
        .with("spec.template.spec.containers.0.env", secret);
    ns.patch("deployments/web", json!({"spec": third.0["spec"]}));
    ns.await_status("web", |status| {
        let revisions = status["revisions"].as_array().unwrap();
        status["state"] == "stalled" && revisions.len() == 2 && revisions[0]["revision"] == 3
    });
}

fn a_crash_shows_its_evidence_and_undo_goes_to_what_served(cluster: &Cluster) {
    let ns = cluster.namespace();
    two_bad_releases(&ns);
    let by_default = ns
        .run("undo web --dry-run -o json")
        .said("Revision 2 never took over");
    assert_eq!(by_default.warnings(), ["bad-revision"]);
    ns.run("undo web --to-revision serving --dry-run")
        .said("to revision 1")
        .never_said("Warning");

    let screen = ns.dashboard("");
    screen
        .press("h")
        .expect_row(&["3", "current", "failing"])
        .expect_row(&["1", "serving", "app:1"]);
    screen
        .press("x")
        .expect_row(&["pods", "web-", "on node-"])
        .expect("previous log of app")
        .expect("image 1 → crash, 1 env")
        .expect("press F to undo to revision 1");
    screen.press("F").expect("[1 app:1 (serving)]").apply();
    screen.expect_row(&["web", "complete", "3/3"]);

    screen
        .press("u")
        .expect("3 app:crash (rolled back from)")
        .expect("already matches revision 4");
    screen.press("\r").expect_gone("╭");
    assert_eq!(ns.image("deployments/web"), "app:1");
    ns.run("undo web --dry-run")
        .said("Revision 3 was rolled back from");
}

fn a_failed_wait_gives_the_evidence_and_a_command_that_cures(cluster: &Cluster) {
    let ns = cluster.namespace();
    two_bad_releases(&ns);
    let quiet = ns.run("wait web --fail-fast=0s").exited(1);
    quiet
        .said(" on node-")
        .said("Changed since revision 1: image 1 → crash, 1 env")
        .said("Pass --logs")
        .said("Remedy: rollout-top undo deployment/web --to-revision 1 -n")
        .never_said("previous log of")
        .never_said("hunter2");
    ns.run("wait web --fail-fast=0s --logs")
        .said("| previous log of app")
        .never_said("\x1b");
    let result = ns
        .run("wait web --fail-fast=0s -o json")
        .never_said("previous log of")
        .stdout;
    let result: Value = serde_json::from_str(result.lines().last().unwrap()).unwrap();
    assert_eq!(result["evidence"][0]["container"], "app");

    grant(
        &ns,
        "viewer",
        json!(["pods", "replicasets", "deployments"]),
        json!(["get", "list", "watch"]),
    );
    ns.run("wait web --fail-fast=0s --logs --as viewer")
        .exited(1)
        .said("cannot be read: ")
        .said("pods/log");
    ns.dashboard("--as viewer")
        .press("x")
        .expect("The log cannot be read: ")
        .expect("resourcequotas: not permitted");

    ns.run("status").said("Remedy for web: rollout-top undo");
    ns.apply_remedy("web");
    ns.run("wait web").succeeded();
}

fn a_paused_deployment_is_resumed_by_its_undo(cluster: &Cluster) {
    let ns = cluster.namespace();
    two_bad_releases(&ns);
    ns.run("pause web --yes").succeeded();
    ns.run("undo web --yes").exited(1).said("--resume");
    ns.run("status web").said("--to-revision 1 --resume");
    let screen = ns.dashboard("");
    screen
        .press("u")
        .expect("[resume it]")
        .expect("The Deployment is resumed in the same write")
        .apply();
    screen
        .expect("── done")
        .expect_row(&["web", "complete", "3/3"]);
    screen.press("U").expect("It is paused again too").apply();
    ns.await_state("web", "paused");
    assert_eq!(ns.image("deployments/web"), "app:crash");
}

fn one_bad_pod_is_replaced_and_the_count_stays(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 6));
    let mut others = ns.active("web");
    let bad = others.remove(4);
    ns.crash(&bad);
    let screen = ns.dashboard("");
    screen
        .expect_row(&["web", "degraded", "5/6"])
        .press("x")
        .expect("press F to replace these pods");
    screen
        .escape()
        .press("\r")
        .expect_row(&["▌", &bad, "failing"]);
    screen
        .press("R")
        .expect(&format!("evict pod/{bad}"))
        .expect("The replica count stays the same")
        .apply();
    screen.expect("ready in its place").expect("ready 6/6");
    let now = ns.active("web");
    assert!(
        others.iter().all(|pod| now.contains(pod)) && !now.contains(&bad),
        "{now:?}"
    );
    assert_eq!(ns.replicas("web"), 6);
}

fn one_bad_node_is_said_once_and_left(_: &Cluster) {
    let options = Options {
        with_scheduler: true,
        ..Options::default()
    };
    let ns = Namespace::create(&Arc::new(ControlPlane::start(options)));
    let apps = ["api", "web", "fine"];
    for app in apps {
        let spread = json!([{"maxSkew": 1, "topologyKey": "kubernetes.io/hostname",
            "whenUnsatisfiable": "ScheduleAnyway",
            "labelSelector": {"matchLabels": {"app": app}}}]);
        let replicas = if app == "fine" { 3 } else { 6 };
        ns.deploy(
            Deployment::new(app, replicas)
                .with("spec.template.spec.topologySpreadConstraints", spread),
        );
    }
    ns.deploy(Deployment::new("idle", 0));
    let on_the_node = |app: &str| -> Vec<String> {
        let pods = ns.list(&format!(
            "pods?labelSelector=app%3D{app}&fieldSelector=spec.nodeName%3Dnode-b"
        ));
        pods.iter().map(|pod| name_of(pod).into()).collect()
    };
    let failing = [on_the_node("api"), on_the_node("web")].concat();
    failing.iter().for_each(|pod| ns.crash(pod));
    let said = format!(
        "Node node-b has {} failing or overdue pods, of 2 workloads.",
        failing.len()
    );
    assert!(ns.run("status").stdout.starts_with(&said));
    ns.run("status -o json")
        .said("rollout-top replace --node node-b --cordon");

    let rights = json!(["pods", "replicasets", "deployments"]);
    grant(&ns, "viewer", rights, json!(["get", "list", "watch"]));
    ns.run("replace --node node-b --cordon --yes --as viewer")
        .exited(1)
        .said("nothing was sent")
        .said("cordon node-b`");
    let without_the_right = ns.dashboard("--as viewer");
    without_the_right
        .expect(&said)
        .press("F")
        .expect("You cannot cordon node-b");
    ns.run("replace --node node-z --yes")
        .exited(1)
        .said("no workload here has a pod on node");

    let screen = ns.dashboard("");
    screen
        .expect(&said)
        .press("/node-b\r")
        .expect_gone("idle")
        .expect_row(&["fine", "3/3"])
        .escape();
    screen
        .press("v")
        .expect("node node-b")
        .expect_row(&["api", "failing"])
        .expect_row(&["fine", "ready"]);
    screen
        .press("R")
        .expect("cordon node/node-b")
        .expect("A new pod starts first")
        .apply();
    screen
        .expect_gone(&said)
        .expect_row(&["api", "complete", "6/6"])
        .expect_row(&["web", "complete", "6/6"]);
    eventually_eq([0, 0, 0], || apps.map(|app| on_the_node(app).len()));
    let is_cordoned =
        || ns.plane.client.get("/api/v1/nodes/node-b")["spec"]["unschedulable"] == true;
    assert!(is_cordoned());
    screen
        .expect_gone("pending")
        .press("U")
        .expect("unschedulable true → false")
        .apply();
    eventually_eq(false, is_cordoned);

    // From another machine, and never a cordon that is someone else's.
    let place = json!({"kubernetes.io/hostname": "node-b"});
    ns.deploy(
        Deployment::new("pinned", 1)
            .recreate()
            .with("spec.template.spec.nodeSelector", place),
    );
    let cordon = || {
        let left = ns.run("replace --node node-b --cordon --yes");
        assert!(is_cordoned(), "{}", left.stderr);
    };
    cordon();
    let stands = "node node-b cordoned";
    ns.run("status").said(stands);
    ns.run("report --since 1h").said(stands);
    ns.run("revert --all --yes --as viewer")
        .said("uncordon node-b");
    ns.run("revert --all --yes").succeeded();
    assert!(!is_cordoned());
    cordon();
    ns.kubectl("uncordon node-b").run().succeeded();
    ns.run("status").never_said(stands);
    ns.kubectl("cordon node-b").run().succeeded();
    ns.run("revert --all --yes").said("No change stands.");
}

fn a_capped_autoscaler_is_trouble_and_its_bounds_are_the_remedy(_: &Cluster) {
    let ns = Namespace::create(&Arc::new(ControlPlane::start(Options::default())));
    let _metrics = ns.share_load("web", 600);
    let cpu = json!("100m");
    ns.deploy(Deployment::new("web", 4).with(
        "spec.template.spec.containers.0.resources.requests.cpu",
        cpu,
    ));
    ns.deploy(Deployment::new("api", 1));
    ns.kubectl("autoscale deployment web --min 2 --max 4 --cpu-percent 60")
        .run()
        .succeeded();
    let status = ns.await_status("web", |status| status["causes"][0]["id"] == "hpa-capped");
    assert_eq!(
        json!([status["state"], status["causes"][0]["blocking"]]),
        json!(["complete", false])
    );
    ns.run("wait web --fail-fast=0s").succeeded();

    let screen = ns.dashboard("");
    screen.expect_row(&[
        "▌web",
        "complete",
        "at its maximum of 4 and wants about 10: cpu 150%/60%",
    ]);
    screen
        .press("x")
        .expect("press F to raise the autoscaler's maximum to 10");
    assert!(!screen.text().contains("No problem was found"));
    screen
        .press("H")
        .expect("maxReplicas 4 → 10")
        .apply()
        .expect_gone("at its maximum");
    screen.expect_that("more pods", |text| {
        text.contains(" 8/8") || text.contains(" 10/10")
    });

    screen
        .press("s12")
        .expect("[move the HPA's bounds]")
        .expect("minReplicas 2 → 12")
        .apply();
    screen.expect_row(&["web", "complete", "12/12"]);
}

fn a_failed_pull_and_an_oom_kill_are_fixed_forward(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 2));
    ns.release("web", "missing");
    let screen = ns.dashboard("");
    screen
        .expect_row(&["web", "stalled"])
        .press("x")
        .expect("press F to set the image of app to app:1");
    screen.press("F").expect("app image app:missing → app:1");
    screen
        .press("app:hungry")
        .expect("app image app:missing → app:hungry")
        .apply();

    screen
        .expect_row(&["web", "stalled"])
        .expect("OOMKilled in 1 pod");
    ns.run("status web")
        .said("set resources deployment/web -c app --limits memory=1Gi");
    screen
        .press("x")
        .expect("press F to raise the memory limit of app to 1Gi");
    screen
        .press("F")
        .expect("app memory limit 512Mi → 1Gi")
        .apply();
    screen.expect_row(&["web", "complete", "2/2"]);
    assert_eq!(ns.image("deployments/web"), "app:hungry");
}

fn flux_is_switched_off_and_an_undo_keeps_it_off(cluster: &Cluster) {
    const SWITCH: &str = "kustomize.toolkit.fluxcd.io/reconcile";
    let ns = cluster.namespace();
    let labels = json!({"app": "web", "kustomize.toolkit.fluxcd.io/name": "apps"});
    ns.deploy(Deployment::new("web", 2).with("metadata.labels", labels));
    ns.release("web", "crash");
    let screen = ns.dashboard("");
    screen
        .expect_row(&["web", "stalled"])
        .press("F")
        .expect("web suspend the sync by Flux Kustomization apps")
        .escape();
    screen
        .press("A")
        .expect(&format!("{SWITCH} unset → disabled"))
        .apply()
        .expect("── done");
    screen
        .expect("(reconcile disabled)")
        .expect_row(&["web", "stalled"])
        .press("F")
        .expect("undo to revision 1");
    assert!(!screen.text().contains("Managed by"));
    screen.apply().expect_row(&["web", "complete", "2/2"]);
    assert_eq!(
        ns.get("deployments/web")["metadata"]["annotations"][SWITCH],
        "disabled"
    );

    let pods = ns.active("web");
    screen
        .press("\r")
        .expect("2 pods")
        .press("  A")
        .expect("Type KEY=VALUE");
    screen
        .press("note=look here")
        .expect(&format!("pod/{} note unset → look here", pods[1]))
        .apply();
    for pod in pods {
        eventually(|| {
            let note = ns.get(&format!("pods/{pod}"))["metadata"]["annotations"]["note"].take();
            (note == "look here").then_some(()).ok_or(note.to_string())
        });
    }
    assert_eq!(
        ns.list("replicasets").len(),
        2,
        "no annotation made a revision"
    );
}

fn a_stateful_sets_broken_pod_is_replaced_after_its_undo(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.create_workload(&Deployment::stateful_set("db", 2));
    ns.run("wait db").succeeded();
    ns.release("statefulsets/db", "crash");
    ns.await_state("db", "stalled");
    ns.apply_remedy("db");
    ns.await_status("db", |status| {
        status["causes"][0]["remedy"]
            .to_string()
            .contains("replace db-1")
    });
    ns.apply_remedy("db");
    ns.run("wait db").succeeded();
}
