//! The write path: guards, preconditions and real outcomes.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde_json::json;

use crate::Cluster;
use crate::harness::{Deployment, Fault, Request};

tests![
    nothing_is_sent_without_consent,
    a_terminal_is_asked,
    costs_are_validated_as_the_api_server_validates_them,
    status_churn_does_not_make_writes_fail,
    a_change_between_our_read_and_our_write_is_shown_and_kept,
    a_lost_answer_is_looked_into_and_never_sent_twice,
    a_partial_failure_says_which_pods_were_changed,
];

fn nothing_is_sent_without_consent(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 2));
    let relay = ns.plane.relay();
    let run = |arguments| ns.program_via(&relay, arguments).run();
    run("scale web --replicas 3").exited(1).said("pass --yes");
    run("scale web --replicas 3 --yes --read-only")
        .exited(1)
        .said("read-only");
    run("--readonly restart web --yes")
        .exited(1)
        .said("read-only");
    ns.program_via(&relay, "pause web --yes")
        .variable("ROLLOUT_TOP_READ_ONLY", "1")
        .run()
        .exited(1);
    run("scale web --replicas -1 --yes").exited(2);
    run("scale web --replicas 3 --current-replicas 5 --yes")
        .exited(1)
        .said("replicas is 2, not 5");
    run("scale web --replicas 2")
        .succeeded()
        .said("Nothing to change");
    let plan = run("scale web --replicas 3 --dry-run -o json")
        .succeeded()
        .json();
    let change = &plan["changes"][0];
    assert_eq!(
        json!([
            plan["version"],
            change["from"],
            change["to"],
            change["applied"]
        ]),
        json!([1, 2, 3, false])
    );
    ns.program_via(&relay, "--read-only")
        .in_terminal(100, 30)
        .expect("● live")
        .press("s")
        .expect("This run is read-only.");
    assert_eq!(relay.requests(|request| request.stores()).len(), 0);
}

fn a_terminal_is_asked(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 2));
    for (replicas, prompt, answer, code, after) in [
        (3, "[y/N]", "", 1, 2),
        (3, "[y/N]", "y", 0, 3),
        (0, "Type web", "y", 1, 3),
        (0, "Type web", "web", 0, 0),
    ] {
        let mut terminal = ns
            .program(&format!("scale web --replicas {replicas}"))
            .in_terminal(120, 30);
        terminal.expect(prompt).press(&format!("{answer}\r"));
        assert_eq!((terminal.exit_code(), ns.replicas("web")), (code, after));
    }
}

fn costs_are_validated_as_the_api_server_validates_them(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    let pod = &ns.active("web")[0];
    for text in [
        "0",
        "-0",
        "-08",
        "7",
        "+10",
        "008",
        "",
        "1.5",
        "2147483647",
        "2147483648",
        "-2147483648",
        "-2147483649",
    ] {
        let patch = json!({"metadata": {"annotations": {"controller.kubernetes.io/pod-deletion-cost": text}}});
        let server_accepts = ns
            .plane
            .client
            .try_send("PATCH", &ns.path(&format!("pods/{pod}?dryRun=All")), &patch)
            .is_ok();
        ns.run(&format!("cost {pod} --set={text} --yes"))
            .exited(if server_accepts { 0 } else { 2 });
    }
    assert_eq!(ns.cost_of(pod), "-2147483648");
    ns.run(&format!("cost pod/{pod} --clear --yes")).succeeded();
    assert!(ns.cost_of(pod).is_null());
}

fn status_churn_does_not_make_writes_fail(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 2));
    let (pod, done) = (&ns.active("web")[0], AtomicBool::new(false));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for count in (0..5_000).take_while(|_| !done.load(Relaxed)) {
                ns.patch(
                    "deployments/web/status",
                    json!({"status": {"unavailableReplicas": count % 2}}),
                );
                ns.set_status(pod, json!({"message": count.to_string()}));
                std::thread::sleep(std::time::Duration::from_millis(10));
            }
        });
        let writes = (3..8).flat_map(|count| {
            [
                format!("scale web --replicas {count}"),
                format!("cost {pod} --set {count}"),
            ]
        });
        let outcomes: Vec<_> = writes
            .map(|write| ns.run(&format!("{write} --yes")))
            .collect();
        done.store(true, Relaxed);
        outcomes
            .into_iter()
            .for_each(|outcome| drop(outcome.succeeded()));
    });
    assert_eq!((ns.replicas("web"), ns.cost_of(pod)), (7, json!("7")));
}

fn a_change_between_our_read_and_our_write_is_shown_and_kept(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 0));
    let (relay, client, path) = (
        ns.plane.relay(),
        ns.plane.client.clone(),
        ns.path("deployments/web/scale"),
    );
    let mut theirs = 0;
    relay.inject(move |request| {
        if request.is_write() {
            theirs += 2;
            client.send("PATCH", &path, &json!({"spec": {"replicas": theirs}}));
        }
        Fault::None
    });
    // From zero the field is absent, which takes a precondition of its own.
    for theirs in [2, 4] {
        ns.program_via(&relay, "scale web --replicas 9 --yes")
            .run()
            .exited(1)
            .said(&format!("someone else changed replicas to {theirs}"));
        assert_eq!(ns.replicas("web"), theirs);
    }
}

fn a_lost_answer_is_looked_into_and_never_sent_twice(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    let cases = [
        (Fault::LoseRequest, 1, "outcome unknown", 1),
        (Fault::status(503), 1, "A fresh read does not show it", 1),
        (
            Fault::LoseAnswer,
            0,
            "the answer was lost; a fresh read shows it",
            2,
        ),
    ];
    for (fault, code, words, replicas) in cases {
        let relay = ns.plane.relay();
        relay.inject(move |request| {
            if request.is_write() {
                fault.clone()
            } else {
                Fault::None
            }
        });
        ns.program_via(&relay, "scale web --replicas 2 --yes")
            .run()
            .exited(code)
            .said(words);
        assert_eq!(
            (relay.requests(Request::is_write).len(), ns.replicas("web")),
            (1, replicas)
        );
    }
}

fn a_partial_failure_says_which_pods_were_changed(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 3));
    let (pods, relay) = (ns.active("web"), ns.plane.relay());
    let refused = pods[1].clone();
    relay.inject(move |request| {
        if request.is_write() && request.resource() == refused {
            Fault::status(403)
        } else {
            Fault::None
        }
    });
    let result = ns
        .program_via(
            &relay,
            &format!("cost {} --set -5 --yes -o json", pods.join(" ")),
        )
        .run()
        .exited(1)
        .said(&pods[1])
        .json();
    let applied: Vec<_> = result["changes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|change| json!([change["name"], change["applied"]]))
        .collect();
    assert_eq!(
        applied,
        [
            json!([pods[0], true]),
            json!([pods[1], false]),
            json!([pods[2], true])
        ]
    );

    let node = ns.get(&format!("pods/{}", pods[1]))["spec"]["nodeName"].take();
    ns.run(&format!(
        "cost --node {} --set 9 --yes",
        node.as_str().unwrap()
    ))
    .succeeded();
    for pod in ns.pods("web") {
        assert_eq!(
            ns.cost_of(crate::harness::name_of(&pod)) == "9",
            pod["spec"]["nodeName"] == node
        );
    }
}
