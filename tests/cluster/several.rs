//! One change to several workloads.

use serde_json::{Value, json};

use crate::Cluster;
use crate::harness::{Deployment, Fault, Finished, Namespace, eventually_eq};

tests![
    names_and_selectors_take_several_and_one_failure_stops_none,
    undo_since_goes_back_past_every_bad_revision_or_says_why_not,
    undo_since_goes_back_to_a_rollback_of_unknown_date,
    marked_workloads_share_one_dialog,
];

fn results(finished: &Finished) -> Value {
    let results = finished.json()["results"].take();
    let pair = |result: &Value| {
        (
            result["name"].as_str().unwrap().to_owned(),
            result["result"].clone(),
        )
    };
    results.as_array().unwrap().iter().map(pair).collect()
}

fn three(cluster: &Cluster) -> Namespace {
    let ns = cluster.namespace();
    for name in ["a", "b", "c"] {
        ns.deploy(Deployment::new(name, 1).with("metadata.labels.tier", json!("web")));
    }
    ns
}

fn names_and_selectors_take_several_and_one_failure_stops_none(cluster: &Cluster) {
    let ns = three(cluster);
    ns.create_workload(&Deployment::daemon_set("agent").with("metadata.labels.tier", json!("web")));
    let relay = ns.plane.relay();
    relay.inject(|request| {
        if request.is_write() && request.path.contains("/b/") {
            Fault::status(403)
        } else {
            Fault::None
        }
    });
    let scaled = ns
        .program_via(&relay, "scale -l tier=web --replicas 2 --yes -o json")
        .run()
        .exited(1);
    assert_eq!(
        results(&scaled),
        json!({"agent": "skipped", "a": "done", "b": "failed", "c": "done"})
    );
    assert_eq!(["a", "b", "c"].map(|name| ns.replicas(name)), [2, 1, 2]);

    ns.run("pause a --yes").succeeded();
    ns.run("restart a b --dry-run")
        .exited(1)
        .said("cannot change: deployment/a is paused");
    ns.run("restart deploy a b --yes")
        .exited(1)
        .said("deployment/a  not done")
        .said("deployment/b  done");
    let paused = ns.run("pause a b --yes -o json").succeeded();
    assert_eq!(results(&paused), json!({"a": "skipped", "b": "done"}));
    ns.run("resume deploy -l tier=web --yes").succeeded();

    ns.run("restart --yes").exited(2).said("name the workloads");
    ns.run("restart -l tier=none --yes").exited(1);
    ns.run("restart a nothing --yes")
        .exited(1)
        .said("there is no workload \"nothing\"");
    ns.create_workload(&Deployment::stateful_set("a", 0));
    ns.run("restart a b --yes").exited(2).said("with its kind");
}

fn undo_since_goes_back_past_every_bad_revision_or_says_why_not(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.create_workload(&Deployment::stateful_set("db", 1));
    for name in ["twice", "untouched", "back"] {
        ns.deploy(Deployment::new(name, 1));
    }
    ns.deploy(Deployment::new("pruned", 1).with("spec.revisionHistoryLimit", json!(0)));
    let release = |name: &str, tag: &str, state: &str| {
        ns.release(name, tag);
        ns.await_state(name, state);
    };
    release("twice", "good", "complete");
    release("untouched", "good", "complete");
    // The time that is asked for falls in a quiet spell.
    ns.next_second();
    let quiet = ns.next_second();
    (0..3).for_each(|_| _ = ns.next_second());

    release("twice", "crash", "stalled");
    release("twice", "oom", "stalled");
    release("pruned", "2", "complete");
    release("statefulsets/db", "2", "complete");
    release("back", "2", "complete");
    release("back", "1", "complete");
    ns.deploy(Deployment::new("new", 1));
    let (now, relay) = (jiff::Timestamp::now(), ns.plane.relay());
    relay.inject(move |_| Fault::StopClock(now));
    let since = now.as_second() - quiet;
    let undone = ns
        .program_via(&relay, &format!("undo --since {since}s --yes -o json"))
        .run()
        .exited(1);
    assert_eq!(
        results(&undone),
        json!({"twice": "done", "db": "done", "back": "done", "pruned": "failed",
            "new": "failed"})
    );
    undone
        .said("it was created since")
        .said("is gone from its history");
    let images = [
        "deployments/twice",
        "statefulsets/db",
        "deployments/untouched",
        "deployments/back",
    ];
    assert_eq!(
        images.map(|path| ns.image(path)),
        ["app:good", "app:1", "app:good", "app:1"]
    );
    ns.run("undo untouched --since 1s --yes")
        .succeeded()
        .said("Nothing has rolled out");
}

fn marked_workloads_share_one_dialog(cluster: &Cluster) {
    let ns = three(cluster);
    let counts = || ["a", "b", "c"].map(|name| ns.replicas(name));
    let screen = ns.dashboard("");
    screen.expect("3 workloads").press("  ").expect("2 marked");
    screen.press("P").expect("That key works on one workload");
    screen
        .press("+")
        .expect("› 2 workloads")
        .expect("b scale 1 → 2")
        .apply();
    screen.expect("2 done").expect_gone("marked");
    assert_eq!(counts(), [2, 2, 1]);

    screen
        .press("g  ")
        .expect("2 marked")
        .press("s")
        .expect("Type the count");
    screen
        .press("0")
        .expect("b scale 2 → 0")
        .expect("will go")
        .press("\r");
    screen
        .expect("Type a to confirm")
        .press("a\r")
        .expect("Type b to confirm");
    assert_eq!(counts(), [2, 2, 1]);
    screen.press("b\r");
    eventually_eq([0, 0, 1], counts);
}

fn undo_since_goes_back_to_a_rollback_of_unknown_date(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    ns.release("web", "2");
    ns.await_available("web");
    ns.run("undo web --yes").succeeded();
    ns.await_available("web");
    ns.next_second();
    let quiet = ns.next_second();
    ns.next_second();
    ns.release("web", "crash");
    ns.await_state("web", "stalled");
    let since = ns.next_second() - quiet;
    ns.run(&format!("undo --since {since}s --yes")).succeeded();
    assert_eq!(ns.image("deployments/web"), "app:1");
}
