//! What the next person finds: all that stands, a history that is right, and a short report.

use serde_json::{Value, json};

use crate::Cluster;
use crate::harness::{Deployment, Namespace, labels_but_notes};

tests![
    the_report_keeps_an_outage_and_each_of_two_bad_releases,
    a_release_that_was_undone_by_mistake_and_serves_again_did_not_break,
    a_policy_and_annotations_are_listed_and_put_back_exactly,
    revert_all_does_not_resume_onto_a_failing_revision,
    a_bad_manifest_that_is_deployed_again_is_no_rollback,
    an_incident_of_six_is_a_short_report_that_keeps_its_causes,
];

fn fields(ns: &Namespace, name: &str) -> Vec<Value> {
    let status = ns.status(name);
    let changes = status["standing"].as_array().unwrap().iter();
    changes.map(|change| change["field"].clone()).collect()
}

fn a_policy_and_annotations_are_listed_and_put_back_exactly(cluster: &Cluster) {
    let ns = cluster.namespace();
    let annotations = json!({"old": "two\nlines, 5% \u{202e}", "gone": "soon"});
    ns.deploy(Deployment::new("web", 2).with("metadata.annotations", annotations));
    ns.deploy(Deployment::new("api", 1).recreate());
    ns.deploy(Deployment::new("quiet", 1));
    let limits = json!({"rollingUpdate": {"maxUnavailable": "50%"}});
    ns.create_workload(&Deployment::daemon_set("agent").with("spec.updateStrategy", limits));
    let paths = [
        "deployments/web",
        "deployments/api",
        "deployments/quiet",
        "daemonsets/agent",
    ];
    let state = |path: &str| {
        let it = ns.get(path);
        json!([
            it["spec"],
            it["metadata"]["annotations"],
            it["metadata"]["labels"]
        ])
    };
    let before = paths.map(state);
    for command in [
        "policy web termination-complete",
        "annotate web old=s3cret gone- new=1 --overwrite",
        "annotate web new=2 --overwrite",
        "policy api rolling-update --max-surge 2",
        "policy quiet termination-complete --no-note",
        "policy agent rolling-update --max-unavailable 1",
    ] {
        ns.run(&format!("{command} --yes")).succeeded();
    }
    assert_eq!(
        fields(&ns, "web"),
        ["annotation", "annotation", "annotation", "policy"]
    );
    for name in ["api", "quiet", "agent"] {
        assert_eq!(fields(&ns, name), ["policy"], "{name}");
    }
    for command in ["status", "report --since 1h"] {
        ns.run(command)
            .said("annotation old changed")
            .said("annotation gone removed")
            .said("annotation new added")
            .said("policy Recreate → RollingUpdate +2 −25%")
            .never_said("s3cret");
    }
    ns.dashboard("")
        .press("m")
        .expect("web: annotation new added")
        .expect("quiet: policy");
    ns.run("revert --all --yes").succeeded();
    assert_eq!(paths.map(state), before);
    ns.run("revert --all --yes").said("No change stands.");
}

fn revert_all_does_not_resume_onto_a_failing_revision(cluster: &Cluster) {
    let ns = cluster.namespace();
    for name in ["api", "web"] {
        ns.deploy(Deployment::new(name, 2));
    }
    ns.release("web", "crash");
    ns.await_state("web", "stalled");
    ns.run("pause api web --yes").succeeded();
    let why = "That starts pods of revision 2, which is failing.";
    for command in ["status", "report --since 1h", "revert --all --yes"] {
        ns.run(command).succeeded().said(why);
    }
    assert_eq!(
        [fields(&ns, "api"), fields(&ns, "web")],
        [vec![], vec![json!("paused")]]
    );
    ns.run("revert web --yes").succeeded().said(why);
    assert!(fields(&ns, "web").is_empty());
}

fn a_bad_manifest_that_is_deployed_again_is_no_rollback(cluster: &Cluster) {
    let ns = cluster.namespace();
    let good = Deployment::new("web", 1).recreate();
    ns.deploy(good.clone());
    let bad = good.in_container("args", json!(["--wrong"]));
    for _ in 0..4 {
        ns.roll_to(&bad);
        ns.await_available("web");
        let history = ns.run("history web -o json").json();
        assert_eq!(history["revisions"][1]["trackRecord"], "", "{history}");
        // It only removes a field, which leaves no stamp.
        ns.run("undo web --yes").succeeded();
        ns.await_available("web");
    }
    let history = ns.run("history --since 1h -o json").json();
    let [undo, again] = [0, 1].map(|place| &history["changes"][place]);
    assert_eq!(
        json!([undo["digest"], again["digest"]]),
        json!(["rolled back: args", "deployed again: args"])
    );
    assert!(
        undo["at"].is_string() && undo["by"] == "rollout-top",
        "{undo}"
    );
    let changes = history["changes"].as_array().unwrap().iter();
    let numbers = Vec::from_iter(changes.map(|change| change["revision"].clone()));
    assert_eq!(numbers, [9, 8, 7, 6, 5, 4, 3, 2, 1]);
    let web = ns.get("deployments/web");
    assert_eq!(labels_but_notes(&web), json!({"app": "web"}));
    let labels = web["metadata"]["labels"].as_object().unwrap().keys();
    let noted =
        Vec::from_iter(labels.filter(|key| key.contains("revision") && !key.ends_with("-by")));
    assert_eq!(
        noted,
        [5, 7, 9]
            .map(|it| format!("rollout-top/revision-{it}"))
            .each_ref()
    );
}

fn an_incident_of_six_is_a_short_report_that_keeps_its_causes(cluster: &Cluster) {
    let ns = cluster.namespace();
    let names = ["a", "b", "c", "d", "e", "f"];
    for name in names.iter().chain(&["bystander"]) {
        ns.deploy(Deployment::new(name, 2));
    }
    ns.next_second();
    for (name, tag) in names.iter().zip(["crash", "oom"].iter().cycle()) {
        ns.release(name, tag);
    }
    names
        .iter()
        .for_each(|name| drop(ns.await_state(name, "stalled")));
    ns.run("report --since 1h")
        .said("It is not over.")
        .said("so far, since");
    ns.run("undo a b c d e f --yes").succeeded();
    ns.run("scale a --replicas 3 --yes").succeeded();
    names
        .iter()
        .for_each(|name| drop(ns.await_state(name, "complete")));

    let report = ns
        .run("report --since 1h")
        .succeeded()
        .never_said("bystander");
    let lines = Vec::from_iter(report.stdout.lines());
    assert!(lines.len() <= 60, "{}", report.stdout);
    let all = "`a`, `b`, `c`, `d`, `e`, `f`";
    assert_eq!(lines[2], format!("- **What broke:** {all}. It is over."));
    assert!(lines[3].starts_with("- **For how long:** ") && lines[3].contains(", from "));
    assert_eq!(
        lines[4],
        format!("- **Users:** Served: {all} had ready pods throughout.")
    );
    assert!(lines[5].contains("CrashLoopBackOff in 1 pod") && lines[5].contains("OOMKilled"));
    assert!(lines[6].starts_with(&format!("- **What was done:** Rolled back: {all}.")));
    report
        .said("- `a` revision 2, now over. Cause crash-loop: `CrashLoopBackOff")
        .said("A release of 6 workloads")
        .said("A rollback of 6 workloads")
        .never_said("by unknown");
}

fn the_report_keeps_an_outage_and_each_of_two_bad_releases(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1).limits(0, 1));
    for (tag, cause) in [("crash", "crash-loop"), ("oom", "oom-killed")] {
        ns.release("web", tag);
        ns.await_status("web", |status| {
            status["causes"][0]["id"] == cause && status["state"] == "stalled"
        });
    }
    ns.run("undo web --to-revision 1 --yes").succeeded();
    ns.await_state("web", "complete");
    ns.run("report --since 1h")
        .said("**Users:** Not served for some or all of that time: `web`.")
        .said("`web` revision 2, now over.")
        .said("`web` revision 3, now over. Cause oom-killed");

    ns.release("web", "manual");
    ns.await_state("web", "progressing");
    ns.run("report --since 1h")
        .said("A later rollout is still under way.");
}

fn a_release_that_was_undone_by_mistake_and_serves_again_did_not_break(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    ns.release("web", "2");
    for _ in 0..2 {
        ns.run("wait").succeeded();
        ns.run("undo web --yes").succeeded();
    }
    ns.run("wait").succeeded();
    assert_eq!(ns.image("deployments/web"), "app:2");
    ns.run("report --since 1h")
        .succeeded()
        .never_said("revision 2, now over");
}
