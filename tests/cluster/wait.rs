//! `wait` and `status --watch`.

use std::time::Instant;

use serde_json::{Value, json};

use crate::Cluster;
use crate::harness::{
    Deployment, Verdict, agrees_with_kubectl, eventually, eventually_eq, is_ready, name_of,
    pod_status,
};

tests![
    available_agrees_with_kubectl_and_complete_waits_for_the_old_pods,
    many_workloads_at_once_across_a_reconnect,
    fail_fast_ends_on_a_lasting_cause,
    no_verdict_comes_from_an_earlier_spec,
    revisions_deletions_and_empty_selections_fail,
    status_watch_prints_each_change,
    what_has_finished_stays_finished_and_the_last_line_names_the_rest,
    what_cannot_finish_by_itself_is_said_at_once,
    replica_sets_without_end_are_collisions,
    a_rollback_fails_it_and_a_later_release_is_named,
    what_has_finished_and_then_crashes_fails_it,
    a_healthy_rollout_takes_few_plain_lines,
    other_kinds_are_complete_and_stalled_when_they_are,
];

fn available_agrees_with_kubectl_and_complete_waits_for_the_old_pods(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 2).held());
    ns.release("web", "manual");
    agrees_with_kubectl(&ns, "deployment web", Verdict::Waiting);

    ns.release("web", "2");
    let mut complete = ns.program("wait deploy/web").spawn();
    ns.run("wait deploy/web --for available").succeeded();
    ns.kubectl("rollout status deploy/web --watch=false")
        .run()
        .said("successfully rolled out");
    complete.expect("web finishing");
    assert!(complete.is_running());
    ns.end_terminating("web", usize::MAX);
    let output = complete
        .finish()
        .succeeded()
        .said("1 workload complete")
        .stdout;
    let lines: Vec<&str> = output
        .lines()
        .filter_map(|line| line.split_once(' '))
        .map(|(_time, rest)| rest)
        .collect();
    assert!(lines.windows(2).all(|pair| pair[0] != pair[1]), "{output}");
}

fn many_workloads_at_once_across_a_reconnect(cluster: &Cluster) {
    let ns = cluster.namespace();
    for name in ["web", "api"] {
        ns.deploy(
            Deployment::new(name, 1)
                .held()
                .with("metadata.labels.team", json!("shop")),
        );
        ns.release(name, "2");
    }
    ns.create_workload(&Deployment::new("other", 1).tag("crash"));
    let relay = ns.plane.relay();
    let mut waiting = ns
        .program_via(&relay, "wait deployment -l team=shop -o json")
        .spawn();
    ["web", "api"]
        .iter()
        .for_each(|name| ns.await_available(name));
    ns.end_terminating("web", 1);
    waiting.expect(r#""state":"complete""#);
    relay.cut();
    waiting.expect(r#""live":false"#);
    assert!(waiting.is_running());
    ns.end_terminating("api", 1);
    let output = waiting
        .finish()
        .succeeded()
        .said(r#""live":true"#)
        .never_said("other")
        .stdout;
    let lines: Vec<Value> = output
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let last = lines.last().unwrap();
    assert_eq!(
        (&last["result"], last["workloads"].as_array().unwrap().len()),
        (&json!("done"), 2)
    );
}

fn fail_fast_ends_on_a_lasting_cause(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 2));
    ns.release("web", "missing");
    let default = ns.program("wait web --fail-fast").spawn();
    ns.run("wait --fail-fast=1s web")
        .exited(1)
        .said("image-pull: ImagePullBackOff in 1 pod")
        .said("Next: Check the image name");
    ns.run("wait web --fail-fast 1s")
        .exited(1)
        .said("write --fail-fast=1s");
    ns.time_out("wait web --fail-fast=1h").said("image-pull");
    default.finish().exited(1).said("blocked for 10s");
}

/// The pod watch and the status may both still describe the rollout before.
fn no_verdict_comes_from_an_earlier_spec(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 2).starts_in(300).held());
    for tag in ["2", "3", "4"] {
        ns.release("web", tag);
        let mut waiting = ns.program("wait web").spawn();
        let pods = eventually(|| {
            if !waiting.is_running() {
                return Ok(ns.pods("web"));
            }
            ns.end_terminating("web", usize::MAX);
            Err(waiting.output())
        });
        waiting.finish().succeeded();
        let brief = |pod: &Value| json!([pod["spec"]["containers"][0]["image"], is_ready(pod)]);
        let new = json!([format!("app:{tag}"), true]);
        assert_eq!(Value::from_iter(pods.iter().map(brief)), json!([new, new]));
    }
}

fn revisions_deletions_and_empty_selections_fail(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.run("wait").exited(1).said("nothing to wait for");
    ns.deploy(Deployment::new("web", 1));
    ns.run("wait web --revision 1").succeeded();
    ns.release("web", "manual");
    ns.run("wait web --revision 1")
        .exited(1)
        .said("is at revision 2, not 1");
    ns.run("wait web --timeout soon").exited(2);
    let waiting = ns.program("wait web").spawn();
    waiting.expect("progressing");
    ns.delete("deployments/web", Value::Null);
    waiting.finish().exited(1).said("web was deleted");
}

fn status_watch_prints_each_change(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    let (text, json) = (
        ns.program("status --watch").spawn(),
        ns.program("status --watch -o json").spawn(),
    );
    text.expect("TOTAL");
    ns.scale("web", 3);
    text.expect("web complete: 3/3 ready");
    crate::harness::eventually_eq(json!(3), || {
        json.last_json()["workloads"][0]["pods"]["ready"].take()
    });
    ns.delete("deployments/web", Value::Null);
    text.expect("web deleted");
}

fn what_has_finished_stays_finished_and_the_last_line_names_the_rest(cluster: &Cluster) {
    let ns = cluster.namespace();
    for (name, seconds) in [("seed", 0), ("warm", 2)] {
        ns.create_workload(
            &Deployment::job(name)
                .tag("manual")
                .with("spec.ttlSecondsAfterFinished", json!(seconds)),
        );
    }
    ns.create_workload(&Deployment::new("till", 1).tag("manual"));
    ns.deploy(Deployment::new("web", 1));
    let late = ns.time_out("wait web till job/seed").stdout;
    assert!(late.ends_with("Not complete: job/seed, till\n"), "{late}");
    ns.run("wait job/seed --revision 99")
        .exited(1)
        .said("has no revision number");

    let waiting = ns.program("wait job/seed job/warm till web").spawn();
    waiting.expect("web complete");
    ns.release("web", "manual");
    for job in ["seed", "warm"] {
        ns.set_status(&ns.await_bound(job, 1)[0], json!({"phase": "Succeeded"}));
    }
    eventually_eq(0, || ns.list("jobs").len());
    ns.set_status(&ns.active("till")[0], pod_status(true, Vec::new()));
    waiting
        .finish()
        .succeeded()
        .said("4 workloads complete")
        .never_said("deleted");
}

fn what_cannot_finish_by_itself_is_said_at_once(cluster: &Cluster) {
    let ns = cluster.namespace();
    for (name, replicas) in [("till", 1), ("idle", 0)] {
        ns.deploy(Deployment::new(name, replicas));
        ns.run(&format!("pause {name} --yes")).succeeded();
        ns.release(name, "2");
    }
    ns.run("wait idle --fail-fast=2s").succeeded();
    let told = ns
        .run("wait till --fail-fast=2s")
        .exited(1)
        .said("blocked for 2s: it is paused")
        .stdout;
    let (_, command) = told.trim_end().rsplit_once("To resume it: ").unwrap();
    ns.paste_in_another_shell(&format!("{command} --yes"))
        .succeeded();
    ns.run("wait till --fail-fast=2s").succeeded();

    ns.create_workload(&Deployment::job("seed").with("spec.suspend", json!(true)));
    ns.program("wait job/seed")
        .spawn()
        .expect("it is suspended. To resume it: kubectl");
    ns.create_workload(
        &Deployment::stateful_set("db", 1).with("spec.updateStrategy.type", json!("OnDelete")),
    );
    ns.run("wait db").succeeded();
    ns.release("statefulsets/db", "2");
    ns.run("wait db --fail-fast=1s")
        .exited(1)
        .said("1 old pod to delete by hand");
}

fn replica_sets_without_end_are_collisions(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    let webhook = ns.mutate(
        "replicasets",
        json!([{"op": "add",
        "path": "/spec/template/metadata/annotations", "value": {"example.com/injected": "yes"}}]),
    );
    eventually_eq(true, || {
        let probe = Deployment::new("probe", 0).of_kind("apps/v1", "ReplicaSet");
        ns.post("replicasets?dryRun=All", probe.0)
            .to_string()
            .contains("injected")
    });
    ns.release("web", "2");
    let told = ns.run("wait web --fail-fast=1s");
    ns.delete("deployments/web", Value::Null);
    drop(webhook);
    told.exited(1)
        .said("collisions: admission alters each new ReplicaSet")
        .said("it adds the annotation example.com/injected");
}

fn a_rollback_fails_it_and_a_later_release_is_named(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    let stalled = |wait| {
        ns.release("web", "crash");
        let waiting = ns.program(wait).spawn();
        waiting.expect("stalled");
        waiting
    };
    let (waiting, like_kubectl) = (stalled("wait web"), stalled("wait web --for available"));
    ns.kubectl("rollout undo deployment/web").run().succeeded();
    waiting.finish().exited(1).said(
        "web was rolled back to revision 3 (app:1), from revision 2 that the wait began with",
    );
    like_kubectl.finish().succeeded();

    let waiting = stalled("wait web");
    ns.release("web", "2");
    waiting.finish().succeeded().said(
        "web finished on revision 5 (app:2), not on revision 4 that the wait began with. \
         --revision pins it.",
    );
}

fn what_has_finished_and_then_crashes_fails_it(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    ns.create_workload(&Deployment::new("slow", 1).tag("manual"));
    let waiting = ns.program("wait web slow --fail-fast=0s").spawn();
    waiting.expect("web complete");
    ns.crash(&ns.active("web")[0]);
    waiting.finish().exited(1).said("web has been blocked");
}

fn a_healthy_rollout_takes_few_plain_lines(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 3).held());
    ns.release("web", "manual");
    ns.await_status("web", |status| status["pods"]["starting"] == 1);
    let (began, waiting) = (Instant::now(), ns.program("wait web").spawn());
    waiting.expect("web progressing");
    eventually_eq(true, || {
        let pods = ns.pods("web");
        for pod in pods
            .iter()
            .filter(|pod| pod["status"]["phase"] == "Pending")
        {
            ns.set_status(name_of(pod), pod_status(true, Vec::new()));
        }
        waiting.output().contains("web finishing")
    });
    ns.end_terminating("web", 3);
    let told = waiting.finish().succeeded();
    let told = told.never_said("4/3").never_said("4 of 3").stdout;
    let (changes, verdict) = told.trim_end().rsplit_once('\n').unwrap();
    assert_eq!(verdict, "1 workload complete");
    let mut states = Vec::from_iter(changes.lines().map(|line| line.split(' ').nth(2).unwrap()));
    states.dedup();
    assert_eq!(states, ["progressing:", "finishing:", "complete"], "{told}");
    // A state's counts are brought up to date every ten seconds.
    let repeats = changes.lines().count() - states.len();
    assert!(repeats as u64 <= began.elapsed().as_secs() / 10, "{told}");
}

fn other_kinds_are_complete_and_stalled_when_they_are(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.create_workload(&Deployment::stateful_set("db", 1).with("spec.minReadySeconds", json!(600)));
    ns.run("wait db --for available").succeeded();
    assert_eq!(
        ns.await_status("db", |status| status["pods"]["ready"] == 1)["state"],
        "progressing"
    );

    ns.create_workload(&Deployment::stateful_set("first", 2).tag("crash"));
    ns.await_state("first", "stalled");
    let on_one_node = json!({"nodeSelectorTerms": [{"matchFields": [{"key": "metadata.name",
        "operator": "In", "values": ["node-a"]}]}]});
    ns.create_workload(&Deployment::daemon_set("agent").with(
        "spec.template.spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution",
        on_one_node,
    ));
    ns.run("wait ds/agent").succeeded();
    ns.release("daemonsets/agent", "crash");
    ns.await_status("agent", |status| {
        status["state"] == "stalled" && status["revisions"].as_array().unwrap().len() == 1
    });
}
