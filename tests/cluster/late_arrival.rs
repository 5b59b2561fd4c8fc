//! What the tool can tell someone who was not there: what changed, the timeline, and the report.

use serde_json::{Value, json};

use crate::Cluster;
use crate::harness::{Deployment, Fault, Namespace, Terminal, eventually_eq};

tests![
    a_release_of_six_is_on_the_first_screen_and_three_keys_undo_it,
    history_since_has_the_fields_the_manager_and_no_secret,
    a_rollback_is_dated_by_what_proves_it_or_not_at_all,
    later_writes_do_not_redate_a_rollback,
    an_older_release_is_undone_only_with_what_followed_it,
    the_timeline_opens_filled,
    the_report_tells_it_all_and_keeps_text_as_text,
];

/// The cluster seems so much older than it is.
fn dashboard_later(ns: &Namespace, relay: &crate::harness::Relay, seconds: i64) -> Terminal {
    relay.inject(move |_| Fault::ShiftClock(seconds));
    ns.program_via(relay, "").in_terminal(80, 24)
}

fn a_release_of_six_is_on_the_first_screen_and_three_keys_undo_it(cluster: &Cluster) {
    let ns = cluster.namespace();
    let names = Vec::from_iter((10..25).map(|number| format!("app{number}")));
    names
        .iter()
        .for_each(|name| drop(ns.create_workload(&Deployment::new(name, 1))));
    names.iter().for_each(|name| ns.await_available(name));
    ns.next_second();
    let (failing, healthy) = names[9..].split_at(2);
    failing.iter().for_each(|name| ns.release(name, "crash"));
    healthy.iter().for_each(|name| ns.release(name, "2"));
    healthy
        .iter()
        .for_each(|name| drop(ns.await_state(name, "complete")));

    let relay = ns.plane.relay();
    let screen = dashboard_later(&ns, &relay, 600);
    for name in failing {
        screen.expect_row(&[name, "stalled"]);
    }
    for name in healthy {
        screen.expect_row(&[name, "complete", "10m ago: image 1 → 2"]);
    }
    screen
        .press("w")
        .expect("10m ago: a release of 6 workloads");
    screen
        .press("u")
        .expect("› 6 workloads")
        .apply()
        .expect("6 done");
    for name in &names {
        assert_eq!(ns.image(&format!("deployments/{name}")), "app:1");
    }
    screen.press("U").expect("› 6 workloads").apply();
    for name in healthy {
        eventually_eq(json!("app:2"), || ns.image(&format!("deployments/{name}")));
    }
}

fn changes(ns: &Namespace, arguments: &str) -> Vec<Value> {
    let mut document = ns
        .run(&format!("history {arguments} -o json"))
        .succeeded()
        .json();
    serde_json::from_value(document["changes"].take()).unwrap()
}

fn history_since_has_the_fields_the_manager_and_no_secret(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    ns.deploy(Deployment::new("idle", 1));
    ns.next_second();
    let env = json!([{"name": "A", "value": "s3cret"}, {"name": "B", "value": "s3cret"}]);
    let container = json!({"name": "app", "image": "app:2", "env": env, "args": ["s3cret"],
        "resources": {"limits": {"memory": "256Mi"}}});
    ns.patch(
        "deployments/web?fieldManager=pipeline",
        json!({"metadata": {"annotations": {"kubernetes.io/change-cause": "ship 2"}},
            "spec": {"template": {"spec": {"containers": [container]}}}}),
    );
    ns.await_available("web");
    let digest = "image 1 → 2, memory limit 512Mi → 256Mi, 2 env, args";
    ns.run("history --since 1h")
        .said(&format!("pipeline  {digest} (ship 2)"))
        .never_said("s3cret");
    ns.run("history --since 1h -o json")
        .succeeded()
        .never_said("s3cret");
    let all = changes(&ns, "--since 1h");
    let latest = &all[0];
    assert_eq!(
        json!([
            all.len(),
            latest["name"],
            latest["revision"],
            latest["by"],
            latest["fields"][3]
        ]),
        json!([3, "web", 2, "pipeline", {"path": "spec.containers.app.env.A", "from": null,
            "to": "{…}"}])
    );
    assert_eq!(changes(&ns, "idle --since 1h").len(), 1);
    let screen = ns.program("").in_terminal(180, 40);
    screen.expect_row(&["web", "complete", digest]);
    screen
        .press("oooo")
        .expect("by last change")
        .expect_that("web on top", |text| text.find("web") < text.find("idle"));

    ns.next_second();
    ns.run("restart web --yes").succeeded();
    ns.await_available("web");
    let latest = &changes(&ns, "web --since 1h")[0];
    assert_eq!(
        json!([latest["digest"], latest["by"], latest["changeCause"]]),
        json!(["restart", "rollout-top", null]),
        "the change-cause is only inherited"
    );
    let relay = ns.plane.relay();
    relay.inject(|_| Fault::ShiftClock(7_200));
    ns.program_via(&relay, "history --since 1h")
        .run()
        .said("Nothing has rolled out");
}

fn a_rollback_is_dated_by_what_proves_it_or_not_at_all(cluster: &Cluster) {
    let kinds = [
        (Deployment::new("web", 2), "deployments/web"),
        (Deployment::stateful_set("web", 1), "statefulsets/web"),
    ];
    for (manifest, path) in kinds {
        let ns = cluster.namespace();
        ns.create_workload(&manifest);
        ns.await_state("web", "complete");
        ns.next_second();
        ns.release(path, "2");
        ns.await_state("web", "complete");
        let undone = ns.next_second();
        ns.kubectl(&format!("rollout undo {path}"))
            .run()
            .succeeded();
        ns.await_state("web", "complete");
        let all = changes(&ns, "--since 1h");
        let at: jiff::Timestamp = all[0]["at"].as_str().unwrap().parse().unwrap();
        assert!(at.as_second() >= undone, "{path}: {all:?}");
        assert_eq!(
            json!([all[0]["digest"], all[1]["digest"], all[2]["digest"]]),
            json!([
                "rolled back: image 2 → 1",
                "image 1 → 2",
                "created with app:1"
            ])
        );
        assert_eq!(
            ns.run("history web -o json").json()["revisions"][0]["began"],
            all[0]["at"]
        );
    }

    // An undo that only removes a field leaves no stamp.
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    ns.next_second();
    ns.kubectl("set env deploy/web A=1").run().succeeded();
    ns.await_state("web", "complete");
    ns.next_second();
    ns.kubectl("rollout undo deploy/web").run().succeeded();
    ns.await_state("web", "complete");
    let latest = &changes(&ns, "--since 1h")[0];
    assert_eq!(
        json!([latest["revision"], latest["at"], latest["by"]]),
        json!([3, null, null])
    );
    ns.run("history web").said("unknown");
}

fn later_writes_do_not_redate_a_rollback(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.create_workload(&Deployment::new("stuck", 1).tag("crash"));
    ns.create_workload(&Deployment::stateful_set("db", 1));
    ns.create_workload(&Deployment::new("zero", 0));
    let mut last = 0;
    for tags in [["oom", "2", "2"], ["crash", "1", "1"], ["crash", "2", "1"]] {
        ns.await_state("stuck", "stalled");
        ns.await_state("db", "complete");
        last = ns.next_second();
        for (workload, tag) in ["stuck", "statefulsets/db", "zero"].into_iter().zip(tags) {
            ns.release(workload, tag);
        }
    }
    ns.await_state("db", "complete");
    let of_db = &changes(&ns, "db --since 1h")[0];
    let at: jiff::Timestamp = of_db["at"].as_str().unwrap().parse().unwrap();
    assert!(
        at.as_second() >= last && of_db["digest"] == "deployed again: image 1 → 2",
        "{of_db}"
    );

    let scaled = ns.next_second();
    ns.patch("deployments/stuck", json!({"spec": {"replicas": 4}}));
    ns.await_status("stuck", |status| {
        status["pods"]["failing"].as_u64() >= Some(4)
    });
    let at = changes(&ns, "stuck --since 1h")[0]["at"].take();
    let at = at
        .as_str()
        .map(|at| at.parse::<jiff::Timestamp>().unwrap().as_second());
    assert!(at < Some(scaled), "{at:?}");
    ns.run("undo zero --since 1s --dry-run")
        .said("does not say when it was rolled back");
}

fn an_older_release_is_undone_only_with_what_followed_it(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    for tag in ["2", "3"] {
        ns.release("web", tag);
        ns.await_available("web");
    }
    let screen = ns.dashboard("");
    screen.press("wju").expect("that would undo revision 3 too");
    screen.press("l").expect("to revision 1").apply();
    eventually_eq(json!("app:1"), || ns.image("deployments/web"));
}

fn the_timeline_opens_filled(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 2));
    ns.next_second();
    ns.kubectl("set image deploy/web app=app:crash")
        .run()
        .succeeded();
    let status = ns.await_state("web", "stalled");
    let pod = status["causes"][0]["pods"][0].as_str().unwrap();
    ns.post_event(pod, "Warning", "Unhealthy", "Liveness probe failed", 3);
    let screen = ns.dashboard("");
    screen
        .expect("reconstructed from the cluster")
        .expect("revision 2 started: app:crash, by kubectl-set")
        .expect("1 pod of revision 2 created")
        .expect("first Unhealthy: Liveness probe failed");
    screen.press("t").expect("Scaled up replica set web-");
}

fn the_report_tells_it_all_and_keeps_text_as_text(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 2));
    ns.deploy(Deployment::new("api", 1));
    ns.next_second();
    let cause = "`` [x](y) @all\n# no heading";
    ns.patch(
        "deployments/web",
        json!({"metadata": {"annotations": {"kubernetes.io/change-cause": "first"}}}),
    );
    ns.patch(
        "deployments/web",
        json!({"metadata": {"annotations": {"kubernetes.io/change-cause": cause}},
            "spec": {"template": {"spec": {"containers": [{"name": "app",
            "image": "app:crash"}]}}}}),
    );
    ns.await_state("web", "stalled");
    ns.run("scale api --replicas 3 --yes").succeeded();
    let report = ns
        .run("report --since 2h")
        .succeeded()
        .said("`web` revision 2: `image 1 → crash")
        .said("Change-cause: ``` `` [x](y) @all # no heading ```")
        .said("now **stalled**, with 2 of 2 ready.")
        .said("Cause crash-loop: `")
        .said(&format!(
            "With rollout-top: `scale deployment/api 1 → 3{}`",
            ns.plane.signature_of("admin")
        ))
        .said("- `api`: `replicas 1 → 3` at ")
        .said("Events last about an hour");

    let folder = tempfile::tempdir().unwrap();
    let shell =
        crate::harness::Program::new("/bin/sh", "-c").variable("KUBECONFIG", &ns.kubeconfig);
    let line = format!(
        "cd {} && exec {}",
        folder.path().display(),
        ns.program("").path.display()
    );
    let screen = shell.argument(line).in_terminal(120, 30);
    screen
        .expect("● live")
        .press("S")
        .expect("Saved rollout-top-");
    let file = std::fs::read_dir(folder.path())
        .unwrap()
        .next()
        .unwrap()
        .unwrap();
    let from_the_actions = |text: &str| text.split_once("## Timeline").unwrap().1.to_owned();
    let saved = std::fs::read_to_string(file.path()).unwrap();
    assert_eq!(from_the_actions(&saved), from_the_actions(&report.stdout));

    let (_, command) = report.stdout.split_once("To put it back: `").unwrap();
    let (command, _) = command.split_once('`').unwrap();
    ns.paste_in_another_shell(&format!("{command} --yes"))
        .succeeded();
    assert_eq!(ns.replicas("api"), 1);
}
