//! `wait` and `status --watch`.

use serde_json::{Value, json};

use crate::Cluster;
use crate::harness::Deployment;

tests![
    available_agrees_with_kubectl_and_complete_waits_for_the_old_pods,
    many_workloads_at_once_across_a_reconnect,
    fail_fast_ends_on_a_lasting_cause,
    no_verdict_comes_from_an_earlier_spec,
    revisions_deletions_and_empty_selections_fail,
    status_watch_prints_each_change,
];

fn available_agrees_with_kubectl_and_complete_waits_for_the_old_pods(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 2).held());
    ns.release("web", "manual");
    ns.kubectl("rollout status deployment web --timeout 2s")
        .run()
        .exited(1);
    ns.run("wait deployment web --for available --timeout 2s")
        .exited(3);

    ns.release("web", "2");
    let mut complete = ns.program("wait deploy/web").spawn();
    ns.run("wait deploy/web --for available").succeeded();
    ns.kubectl("rollout status deploy/web --watch=false")
        .run()
        .said("successfully rolled out");
    complete.expect("web draining");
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
    let (default, patient) = (
        ns.program("wait web --fail-fast").spawn(),
        ns.program("wait web --fail-fast=1h --timeout 3s").spawn(),
    );
    ns.run("wait --fail-fast=1s web")
        .exited(1)
        .said("image-pull: ImagePullBackOff ×1")
        .said("Next: Check the image name");
    ns.run("wait web --fail-fast 1s")
        .exited(1)
        .said("write --fail-fast=1s");
    patient.finish().exited(3).said("image-pull");
    default.finish().exited(1).said("blocked for 10s");
}

/// The pod watch and the status may both still describe the rollout before.
fn no_verdict_comes_from_an_earlier_spec(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 2).starts_in(300));
    for tag in ["2", "3", "4"] {
        ns.release("web", tag);
        ns.run("wait web").succeeded();
        let images: Vec<Value> = ns
            .pods("web")
            .iter()
            .map(|pod| pod["spec"]["containers"][0]["image"].clone())
            .collect();
        assert_eq!(
            json!(images),
            json!([format!("app:{tag}"), format!("app:{tag}")])
        );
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
    text.expect("FOOTPRINT");
    ns.scale("web", 3);
    text.expect("web complete: 3/3 ready, footprint 3/4");
    crate::harness::eventually_eq(json!(3), || {
        json.last_json()["workloads"][0]["pods"]["ready"].take()
    });
    ns.delete("deployments/web", Value::Null);
    text.expect("web deleted");
}
