//! How pods stopped, and why they were terminating.

use serde_json::{Value, json};

use crate::Cluster;
use crate::harness::{Deployment, Namespace, container_status, name_of};
use crate::services::deploy_exposed;

tests![
    pods_killed_at_the_deadline_warn_and_fail_only_a_strict_wait,
    a_quick_exit_is_too_soon_only_behind_a_service_with_no_hook,
    each_last_status_is_read_for_what_it_is,
    an_evicted_pod_says_so_and_is_no_rollout,
];

/// The last line of a `wait` that watches this release from before any old pod stops.
fn result_of_a_release(ns: &Namespace, flags: &str, code: i32) -> Value {
    ns.patch("deployments/web", json!({"spec": {"paused": true}}));
    ns.release("web", &fastrand::u32(2..).to_string());
    let wait = ns.program(&format!("wait web -o json {flags}")).spawn();
    wait.expect("paused");
    ns.patch("deployments/web", json!({"spec": {"paused": false}}));
    let output = wait.finish().exited(code).stdout;
    serde_json::from_str(output.lines().last().unwrap()).unwrap()
}

fn warning_ids(result: &Value) -> Vec<&str> {
    let warnings = result["warnings"].as_array().unwrap().iter();
    warnings.map(|it| it["id"].as_str().unwrap()).collect()
}

fn pods_killed_at_the_deadline_warn_and_fail_only_a_strict_wait(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(
        Deployment::new("web", 2)
            .grace(2)
            .stops_in(2_000)
            .exits_with(137),
    );
    let screen = ns.dashboard("");
    let result = result_of_a_release(&ns, "", 0);
    assert_eq!(warning_ids(&result), ["killed-at-deadline"]);
    assert_eq!(
        result["workloads"][0]["stops"],
        json!({"seen": 2, "killed": 2, "tooSoon": 0})
    );
    assert_eq!(result_of_a_release(&ns, "--strict", 1)["result"], "failed");
    screen.expect("4 pods stopped: 4 killed at the deadline");
    screen
        .press("x")
        .expect("was killed at its deadline of 2s (container app)");
    screen
        .press("T")
        .expect("Every pod that stopped was killed")
        .expect("SIGTERM");
}

/// Ends the pod as its kubelet would: so many seconds after its deletion, with these exits.
fn end(ns: &Namespace, pod: &str, after: i64, exits: &[(&str, i64, &str)]) {
    let metadata = ns.get(&format!("pods/{pod}"))["metadata"].take();
    let deadline: jiff::Timestamp = metadata["deletionTimestamp"]
        .as_str()
        .unwrap()
        .parse()
        .unwrap();
    let grace = metadata["deletionGracePeriodSeconds"].as_i64().unwrap();
    let at = deadline + jiff::SignedDuration::from_secs(after - grace);
    let status = |(name, code, reason): &(&str, i64, &str)| {
        let exit = json!({"exitCode": code, "reason": reason, "finishedAt": at.to_string()});
        container_status(name, false, 0, json!({"terminated": exit}))
    };
    let containers = Value::from_iter(exits.iter().map(status));
    ns.set_status(
        pod,
        json!({"phase": "Failed", "containerStatuses": containers}),
    );
    ns.delete(&format!("pods/{pod}"), json!({"gracePeriodSeconds": 0}));
}

fn a_quick_exit_is_too_soon_only_behind_a_service_with_no_hook(cluster: &Cluster) {
    let ns = cluster.namespace();
    let ports = json!([{"name": "http", "containerPort": 8080}]);
    ns.deploy(
        Deployment::new("web", 1)
            .held()
            .in_container("ports", ports),
    );
    let release = |after: i64| {
        let old = ns.active("web").remove(0);
        ns.release("web", &fastrand::u32(2..).to_string());
        let wait = ns.program("wait web -o json").spawn();
        wait.expect("draining");
        end(&ns, &old, after, &[("app", 0, "Completed")]);
        let output = wait.finish().succeeded().never_said("%").stdout;
        serde_json::from_str::<Value>(output.lines().last().unwrap()).unwrap()
    };
    assert_eq!(warning_ids(&release(0)), [""; 0]);
    ns.expose("web", json!({"app": "web"}), json!({}));
    assert_eq!(warning_ids(&release(5)), ["no-readiness-probe"]);
    let result = release(1);
    assert_eq!(
        warning_ids(&result),
        ["stops-too-soon", "no-readiness-probe"]
    );
    assert_eq!(
        result["workloads"][0]["stops"],
        json!({"seen": 1, "killed": 0, "tooSoon": 1})
    );
    let message = result["warnings"][0]["message"].as_str().unwrap();
    assert!(message.contains("may have dropped requests"), "{message}");

    let (_, cure) = message.split_once("To add one: ").unwrap();
    let old = ns.active("web").remove(0);
    ns.paste_in_another_shell(&format!("{cure} --yes"))
        .succeeded();
    ns.await_terminating("web", 1);
    end(&ns, &old, 0, &[("app", 0, "Completed")]);
    assert_eq!(warning_ids(&release(1)), ["no-readiness-probe"]);
}

fn each_last_status_is_read_for_what_it_is(cluster: &Cluster) {
    let ns = cluster.namespace();
    deploy_exposed(&ns, Deployment::new("web", 7).listens_on("http").held());
    let pods = ns.active("web");
    let file = ns.folder().join("run.jsonl");
    let screen = ns.dashboard(&format!("--record {}", file.display()));
    ns.scale("web", 0);
    ns.await_terminating("web", 7);
    end(&ns, &pods[0], 7, &[("app", 143, "Error")]);
    end(&ns, &pods[1], 600, &[("app", 137, "Error")]);
    end(&ns, &pods[2], 7, &[("app", 137, "Error")]);
    end(
        &ns,
        &pods[3],
        600,
        &[("app", 137, "ContainerStatusUnknown")],
    );
    ns.delete(
        &format!("pods/{}", pods[4]),
        json!({"gracePeriodSeconds": 0}),
    );
    ns.post_event(
        &pods[5],
        "Warning",
        "FailedPreStopHook",
        "PreStopHook failed",
        1,
    );
    end(&ns, &pods[5], 0, &[("app", 0, "Completed")]);
    end(&ns, &pods[6], 600, &[("app", 137, "OOMKilled")]);
    let sentence = "7 pods stopped: 1 cleanly in about 7s, 1 killed at the deadline, 1 with a \
                    failed preStop hook, 2 killed otherwise, 2 with no exit status";
    screen
        .expect(sentence)
        .expect("after a failed preStop hook");
    let mut screen = screen;
    screen.press("q");
    screen.exit_code();
    ns.run(&format!("report --from {}", file.display()))
        .said(sentence);
}

fn an_evicted_pod_says_so_and_is_no_rollout(cluster: &Cluster) {
    let ns = cluster.namespace();
    deploy_exposed(&ns, Deployment::new("web", 2).listens_on("http").held());
    let pod = ns.pods("web").remove(0);
    let pod = name_of(&pod);
    let eviction =
        json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}});
    ns.post(&format!("pods/{pod}/eviction"), eviction);
    // The condition is on by default from 1.26.
    if ns.plane.minor_version < 26 {
        return;
    }
    let status = ns.await_status("web", |it| {
        it["pods"]["terminating"] == 1 && it["state"] == "complete"
    });
    assert_eq!(status["summary"], "1 pod evicted, and 2 of 2 ready");
    ns.run("wait web --strict").succeeded();
    let screen = ns.dashboard("");
    screen
        .press("\r")
        .expect("evicted, due in")
        .expect("(web:80)");
    end(&ns, pod, 600, &[("app", 137, "Error")]);
    screen
        .press("x")
        .expect("was evicted, and was killed at its deadline");
    assert!(!screen.text().contains("may have dropped"));
}
