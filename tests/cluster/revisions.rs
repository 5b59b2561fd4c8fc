//! History, undo, pause and restart, side by side with kubectl.

use serde_json::{Value, json};

use crate::Cluster;
use crate::harness::{Deployment, Namespace};

tests![
    undo_stores_what_kubectl_stores_and_keeps_the_annotations,
    refusals_match_kubectls,
    history_and_undo_by_key
];

fn three_revisions(ns: &Namespace) {
    let deployment = Deployment::new("web", 1).with(
        "spec.template.spec.containers.0.args",
        json!(["a < b && c > d", "日本"]),
    );
    ns.deploy(deployment.with(
        "metadata.annotations",
        json!({"kubernetes.io/change-cause": "first", "only-first": "<1>"}),
    ));
    for (tag, cause) in [("2", "second"), ("3", "third")] {
        let template = json!({"spec": {"containers": [{"name": "app", "image": format!("app:{tag}"),
            "args": ["x && y"]}]}});
        let annotations = json!({"kubernetes.io/change-cause": cause, "only-first": null, format!("since-{cause}"): "yes"});
        ns.patch(
            "deployments/web",
            json!({"metadata": {"annotations": annotations}, "spec": {"template": template}}),
        );
        ns.await_available("web");
    }
}

fn stored(ns: &Namespace) -> Value {
    ns.await_available("web");
    let deployment = ns.get("deployments/web");
    let annotations = &deployment["metadata"]["annotations"];
    json!({
        "cause": annotations["kubernetes.io/change-cause"],
        "revision": annotations["deployment.kubernetes.io/revision"],
        "labels": crate::harness::labels_but_notes(&deployment),
        "spec": deployment["spec"],
    })
}

fn undo_stores_what_kubectl_stores_and_keeps_the_annotations(cluster: &Cluster) {
    let (ours, theirs) = (cluster.namespace(), cluster.namespace());
    three_revisions(&ours);
    three_revisions(&theirs);
    for (flag, image) in [
        ("", "app:2"),
        ("--to-revision=1", "app:1"),
        ("", "app:2"),
        ("--to-revision=6", "app:2"),
    ] {
        ours.run(&format!("undo web {flag} --yes")).succeeded();
        theirs
            .kubectl(&format!("rollout undo deployment/web {flag}"))
            .run()
            .succeeded();
        assert_eq!(stored(&ours), stored(&theirs));
        assert_eq!(
            stored(&ours)["spec"]["template"]["spec"]["containers"][0]["image"],
            image
        );
        let annotations = ours.get("deployments/web")["metadata"]["annotations"].take();
        assert_eq!(
            json!([annotations["since-third"], annotations["only-first"]]),
            json!(["yes", null])
        );
    }
}

fn refusals_match_kubectls(cluster: &Cluster) {
    let (ours, theirs) = (cluster.namespace(), cluster.namespace());
    ours.deploy(Deployment::new("web", 1));
    theirs.deploy(Deployment::new("web", 1));
    let commands = [
        ("undo", 1),
        ("resume", 1),
        ("restart", 0),
        ("undo --to-revision=9", 1),
        ("pause", 0),
        ("pause", 1),
        ("undo", 1),
        ("restart", 1),
        ("resume", 0),
        ("undo", 0),
    ];
    for (command, code) in commands {
        theirs
            .kubectl(&format!("rollout {command} deployment/web"))
            .run()
            .exited(code);
        ours.run(&format!("{command} deployment/web --yes"))
            .exited(code);
        let without_time = |ns| {
            let mut object = stored(ns);
            let annotations = &mut object["spec"]["template"]["metadata"]["annotations"];
            let restarted = annotations["kubectl.kubernetes.io/restartedAt"].take();
            if command == "restart" {
                assert!(restarted.is_string(), "{object}");
            }
            (object, restarted.as_str().map(str::len))
        };
        assert_eq!(
            without_time(&ours),
            without_time(&theirs),
            "after {command}"
        );
    }
    assert_eq!(
        ours.run("pause web --dry-run -o json")
            .said("A pause stops only the rollout")
            .warnings(),
        ["paused"]
    );
}

fn history_and_undo_by_key(cluster: &Cluster) {
    let ns = cluster.namespace();
    three_revisions(&ns);
    ns.run("history web")
        .succeeded()
        .said("3 current")
        .said("second");
    ns.run("history web --diff 1 3")
        .succeeded()
        .said("-     image: app:1")
        .said("+     image: app:3");
    let screen = ns.dashboard("");
    screen
        .press("h")
        .expect_row(&["3", "current", "app:3", "third"])
        .expect("2 → 3")
        .expect("+ image: app:3");
    screen
        .press(" jj")
        .expect("3 → 1")
        .press("u")
        .expect("undo to revision 1")
        .press("\x04")
        .expect("- image: app:3")
        .apply();
    screen.expect("── done").expect("revision 4 started: app:1");
    screen
        .press("Z")
        .expect("A pause stops only the rollout")
        .apply()
        .expect("pause deployment/web ── done")
        .expect_row(&["web", "paused"]);
    screen
        .press("r")
        .expect("resume it before a restart")
        .escape()
        .press("Z")
        .expect("paused true → false")
        .apply();
    screen
        .expect("resume deployment/web ── done")
        .press("r")
        .expect("Every pod is replaced")
        .apply()
        .expect("revision 5 started");
}
