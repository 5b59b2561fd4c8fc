//! Changes that still stand: noted on the object, and put back by someone else.

use serde_json::{Value, json};

use crate::Cluster;
use crate::access::grant;
use crate::harness::{Deployment, Fault, Namespace, eventually_eq};

tests![
    a_colleague_sees_them_and_puts_back_the_chosen_one,
    a_note_counts_only_while_the_value_is_ours,
    a_dead_note_stays_dead_and_a_live_one_outlasts_a_revert,
    a_manifest_that_says_the_same_adopts_the_change,
    a_role_that_cannot_leave_a_note_still_makes_the_change,
    an_autoscaler_is_unknown_until_its_watch_is_open,
];

fn standing(ns: &Namespace) -> Value {
    let changes = ns.status("web")["standing"].take();
    let brief = |change: &Value| json!([change["field"], change["from"], change["to"]]);
    changes.as_array().unwrap().iter().map(brief).collect()
}

fn a_colleague_sees_them_and_puts_back_the_chosen_one(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 3));
    ns.autoscale("web", 3, 6);

    ns.run(
        "bounds web --min 3 --max 20 --yes --as night:ops@example.com --as-group system:masters \
 -o wide",
    )
    .succeeded()
    .said("The change is recorded in its labels, so that anyone can revert it: bounds 3–6 → 3–20.");
    ns.run("pause web --yes").succeeded();
    ns.kubectl("describe deploy/web").run().said(&format!(
        "pause deployment/web{}",
        ns.plane.signature_of("admin")
    ));

    let screen = ns.dashboard("");
    screen.expect_row(&["web*", "paused, ", "bounds 3–6 → 3–20, ", "s ago"]);
    let signature = ns.plane.signature_of("night:ops@example.com");
    screen.press("m").expect(&format!("ago{signature}"));
    screen
        .press("j")
        .expect("▌web: bounds")
        .press("U")
        .expect("maxReplicas 20 → 6")
        .apply()
        .expect("── done");
    assert_eq!(standing(&ns), json!([["paused", false, true]]));
    assert_eq!(
        ns.get("horizontalpodautoscalers/web")["metadata"]["labels"],
        Value::Null
    );

    ns.run("revert --all --yes").succeeded();
    assert_eq!(
        ns.get("deployments/web")["metadata"]["labels"],
        json!({"app": "web"})
    );
    ns.run("revert --all --yes")
        .succeeded()
        .said("No change stands");
}

fn a_note_counts_only_while_the_value_is_ours(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 2));
    ns.release("web", "2");
    ns.await_available("web");
    ns.run("scale web --replicas 3 --yes").succeeded();
    ns.run("scale web --replicas 6 --yes").succeeded();
    ns.kubectl("rollout undo deploy/web").run().succeeded();
    assert_eq!(standing(&ns), json!([["replicas", 2, 6]]));

    ns.await_state("web", "complete");
    let pods = ns.active("web");
    ns.run(&format!("remove {} {} --yes", pods[0], pods[1]))
        .succeeded();
    assert_eq!(standing(&ns), json!([["replicas", 2, 4]]));

    ns.scale("web", 5);
    assert_eq!(standing(&ns), json!([]));
    ns.scale("web", 4);
    assert_eq!(standing(&ns), json!([]), "that 4 is someone else's");
    ns.run("revert web --yes")
        .succeeded()
        .said("There is no change to put back");
    ns.run("scale web --replicas 1 --no-note --yes -o wide")
        .succeeded()
        .never_said("recorded");
    assert_eq!(standing(&ns), json!([]));

    ns.run("scale web --replicas 2 --yes").succeeded();
    ns.run("scale web --replicas 1 --yes -o wide")
        .said("The record of an earlier change is removed");
    eventually_eq(json!({"app": "web"}), || {
        ns.get("deployments/web")["metadata"]["labels"].take()
    });
}

fn a_role_that_cannot_leave_a_note_still_makes_the_change(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    grant(
        &ns,
        "scaler",
        json!(["pods", "replicasets", "deployments"]),
        json!(["list", "watch"]),
    );
    grant(
        &ns,
        "scaler",
        json!(["deployments/scale"]),
        json!(["get", "patch"]),
    );
    ns.run("scale deploy/web --replicas 2 --yes --as scaler")
        .succeeded()
        .said("the note was not written")
        .said("no Event was posted");
    assert_eq!((ns.replicas("web"), standing(&ns)), (2, json!([])));
}

fn a_dead_note_stays_dead_and_a_live_one_outlasts_a_revert(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    ns.run("scale web --replicas 3 --yes").succeeded();
    ns.scale("web", 2);
    ns.await_available("web");
    ns.run("scale web --replicas 3 --no-note --yes").succeeded();
    assert_eq!(standing(&ns), json!([]));

    ns.await_available("web");
    ns.run("scale web --replicas 0 --yes").succeeded();
    assert_eq!(standing(&ns), json!([["replicas", 3, 0]]));
    // Past the time in which the controller may be answering our own scale.
    for _ in 0..6 {
        ns.next_second();
    }
    ns.scale("web", 2);
    ns.await_available("web");
    ns.scale("web", 0);
    assert_eq!(standing(&ns), json!([]), "that zero is someone else's");

    ns.autoscale("web", 2, 4);
    ns.run("bounds web --max 8 --yes").succeeded();
    let screen = ns.dashboard("");
    screen
        .press("H")
        .press("\t6")
        .expect("maxReplicas 8 → 6")
        .apply()
        .expect("── done");
    screen
        .press("U")
        .expect("maxReplicas 6 → 8")
        .apply()
        .expect("2–6 → 2–8 ── done");
    assert_eq!(
        standing(&ns),
        json!([["bounds", {"min": 2, "max": 4}, {"min": 2, "max": 8}]])
    );
}

fn an_autoscaler_is_unknown_until_its_watch_is_open(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 2));
    ns.autoscale("web", 2, 4);
    ns.run("bounds web --max 8 --yes").succeeded();
    let relay = ns.plane.relay();
    relay.inject(|request| {
        if request.is_watch() && request.resource() == "horizontalpodautoscalers" {
            Fault::Hold
        } else {
            Fault::None
        }
    });
    let screen = ns
        .program_via(&relay, "--request-timeout 1h")
        .in_terminal(140, 40);
    // The note shows that the list is in.
    let text = screen.expect("2/2").expect("Press m to put it back").text();
    assert!(
        text.contains("○ loading") && text.contains("HPA unknown"),
        "{text}"
    );
}

fn a_manifest_that_says_the_same_adopts_the_change(cluster: &Cluster) {
    for apply in ["apply", "apply --server-side"] {
        let ns = cluster.namespace();
        let file = ns.folder().join("web.json");
        let deploy = |replicas| {
            std::fs::write(&file, Deployment::new("web", replicas).0.to_string()).unwrap();
            let command = format!("{apply} -f {}", file.display());
            ns.kubectl(&command).run().succeeded();
        };
        deploy(2);
        ns.run("scale web --replicas 4 --yes").succeeded();
        assert_eq!(standing(&ns), json!([["replicas", 2, 4]]));
        deploy(4);
        ns.run("revert --all --yes").said("No change stands.");
        assert_eq!(ns.replicas("web"), 4);
    }
}
