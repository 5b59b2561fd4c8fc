//! Env values, arguments and an application's own text appear only where they were asked for.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::Cluster;
use crate::harness::{Deployment, Namespace, container_status, pod_status};

tests![
    no_plan_or_result_prints_an_env_value_or_an_argument,
    an_applications_text_shows_only_on_request,
    a_recording_holds_only_the_chosen_workloads_and_no_free_text,
];

const SECRET: &str = "s3cret";

fn with_secrets(name: &str, tag: &str) -> Deployment {
    let env = json!([{"name": "DB_PASSWORD", "value": SECRET},
        {"name": "KEY", "value": format!("{SECRET}-{tag}")}]);
    let cause = format!("from https://ci:{SECRET}@git.example.com/{tag}");
    Deployment::new(name, 1)
        .tag(tag)
        .with("spec.template.spec.containers.0.env", env)
        .with("spec.template.spec.containers.0.args", json!([SECRET, tag]))
        .with(
            "metadata.annotations",
            json!({"kubernetes.io/change-cause": cause}),
        )
}

fn no_plan_or_result_prints_an_env_value_or_an_argument(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(with_secrets("web", "1"));
    ns.patch("deployments/web", with_secrets("web", "2").0);
    ns.await_available("web");
    ns.run("undo web --dry-run")
        .said("spec.containers.app.image app:2 → app:1")
        .said("spec.containers.app.env.KEY.value changed");
    for command in [
        "undo web --dry-run=server",
        "undo web --yes",
        "undo web --yes -o json",
        "undo -l app=web --yes -o yaml",
        "set image web app=app:3 --yes",
        "history web",
        "history web -o json",
        "history --since 1h",
        "history --since 1h -o json",
        "report --since 1h",
        "report --since 1h -o json",
    ] {
        ns.run(command).succeeded().never_said(SECRET);
    }
    ns.run("history web --revision 5").said(SECRET);
}

/// `web` crashes and `api` fails its probe, each with a secret in what it says.
fn fail_with_secrets(ns: &Namespace) {
    for name in ["web", "api"] {
        ns.create_workload(&with_secrets(name, "manual"));
    }
    let waiting = json!({"waiting": {"reason": "CrashLoopBackOff"}});
    let mut crashing = container_status("app", false, 5, waiting);
    let last_words = format!("::error::no login with {SECRET}\n##vso[task.complete]");
    crashing["lastState"] = json!({"terminated": {"exitCode": 1, "message": last_words}});
    ns.set_status(
        &ns.await_bound("web", 1)[0],
        pod_status(false, vec![crashing]),
    );

    let pod = &ns.await_bound("api", 1)[0];
    let running = json!({"running": {"startedAt": "2020-01-01T00:00:00Z"}});
    ns.set_status(
        pod,
        pod_status(false, vec![container_status("app", false, 0, running)]),
    );
    let failure =
        format!(r#"Readiness probe failed: Get "http://api/?token={SECRET}": connection refused"#);
    ns.post_event(pod, "Warning", "Unhealthy", &failure, 9);
    ns.await_status("web", |status| status["causes"][0]["id"] == "crash-loop");
}

fn an_applications_text_shows_only_on_request(cluster: &Cluster) {
    let ns = cluster.namespace();
    fail_with_secrets(&ns);
    ns.run("status api")
        .said("Readiness probe failed: … connection refused");
    for command in [
        "status",
        "status web",
        "status -o json",
        "report --since 1h",
        "report --since 1h -o json",
        "wait web --fail-fast=0s",
        "wait web --fail-fast=0s -o json",
    ] {
        ns.run(command).said("web").never_said(SECRET);
    }
    for format in ["", "-o json", "-o yaml"] {
        let asked = ns.run(&format!("wait web --fail-fast=0s --logs {format}"));
        let asked = asked.said(SECRET).never_said("##vso[");
        let mut lines = asked.stdout.lines().chain(asked.stderr.lines());
        assert!(lines.all(|line| !line.trim_start().starts_with("::")));
    }
    let screen = ns.dashboard("api");
    screen.press("x").expect(SECRET).escape();
    screen.expect_gone(SECRET).press("e").expect(SECRET);
}

fn a_recording_holds_only_the_chosen_workloads_and_no_free_text(cluster: &Cluster) {
    let ns = cluster.namespace();
    fail_with_secrets(&ns);
    ns.deploy(Deployment::new("other", 1));
    ns.autoscale("other", 1, 2);
    ns.autoscale("web", 1, 2);
    ns.post_event(&ns.active("other")[0], "Warning", "Unhealthy", SECRET, 1);
    for (index, chosen) in ["web", "web api", "-l app=web", ""].iter().enumerate() {
        let path = ns.folder().join(format!("{index}.jsonl"));
        let wait = format!("wait {chosen} --fail-fast=0s --record {}", path.display());
        ns.run(&wait).exited(1);
        let recording = std::fs::read_to_string(&path).unwrap();
        assert!(!recording.contains(SECRET), "{recording}");
        assert_eq!(
            recording.contains("other"),
            chosen.is_empty(),
            "{recording}"
        );
        assert!(recording.contains(r#""maxReplicas":2"#), "{recording}");
        let mode = path.metadata().unwrap().permissions().mode();
        assert_eq!(mode & 0o777, 0o600);
        ns.run(&format!("status --from {}", path.display()))
            .said("CrashLoopBackOff in 1 pod");
    }
}
