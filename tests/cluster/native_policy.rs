//! No Kubernetes release has `spec.podReplacementPolicy` on Deployments. The real server gives the
//! answer "unknown field", and a stand-in in front of it gives the other two.

use serde_json::{Value, json};

use crate::Cluster;
use crate::harness::{Deployment, Fault, Namespace, Relay, Request};

tests![
    unknown_to_the_real_server,
    dropped_by_a_stand_in,
    kept_by_a_stand_in,
    accepted_in_the_dry_run_and_then_not_stored
];

const FIELD: &str = "podReplacementPolicy";

fn switch(ns: &Namespace, relay: &Relay) -> crate::harness::Finished {
    ns.program_via(relay, "policy web termination-complete --yes -o json")
        .run()
}

fn answer_probe(relay: &Relay, spec: Value) {
    relay.inject(move |request| {
        if request.path.contains("dryRun") {
            Fault::Answer(200, json!({"spec": spec}).to_string())
        } else {
            Fault::None
        }
    });
}

fn unknown_to_the_real_server(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 4));
    let relay = ns.plane.relay();
    assert_eq!(
        switch(&ns, &relay)
            .succeeded()
            .said("this cluster has no podReplacementPolicy")
            .warnings(),
        ["emulated"]
    );
    let probes = relay.requests(|request| String::from_utf8_lossy(&request.body).contains(FIELD));
    assert!(
        probes.len() == 1
            && probes[0]
                .1
                .path
                .contains("dryRun=All&fieldValidation=Strict")
    );
}

fn dropped_by_a_stand_in(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 4));
    let relay = ns.plane.relay();
    answer_probe(&relay, json!({}));
    assert_eq!(
        switch(&ns, &relay)
            .succeeded()
            .said("switched off")
            .warnings(),
        ["emulated"]
    );
}

fn accepted_in_the_dry_run_and_then_not_stored(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 4));
    let relay = ns.plane.relay();
    answer_probe(&relay, json!({FIELD: "TerminationComplete"}));
    switch(&ns, &relay)
        .exited(1)
        .said("stored podReplacementPolicy as unset");
}

/// The stand-in keeps the field in a label, and shows it in the spec of every Deployment that has
/// that label.
fn kept_by_a_stand_in(cluster: &Cluster) {
    fn with_field(text: String) -> String {
        let field = format!(r#""spec":{{"{FIELD}":"TerminationComplete","replicas""#);
        text.split_inclusive('\n')
            .map(|line| {
                if line.contains("native-policy") {
                    line.replace(r#""spec":{"replicas""#, &field)
                } else {
                    line.into()
                }
            })
            .collect()
    }
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 2).held());
    let (relay, client, path) = (
        ns.plane.relay(),
        ns.plane.client.clone(),
        ns.path("deployments/web"),
    );
    relay.inject(move |request| match request.path.contains("/deployments") {
        true if request.path.contains("dryRun") => Fault::Answer(
            200,
            json!({"spec": {FIELD: "TerminationComplete"}}).to_string(),
        ),
        true if request.is_write() => {
            client.send(
                "PATCH",
                &path,
                &json!({"metadata": {"labels": {"native-policy": "on"}}}),
            );
            Fault::Rewrite(with_field)
        }
        true => Fault::Rewrite(with_field),
        false => Fault::None,
    });
    let result = switch(&ns, &relay).succeeded();
    assert!(result.warnings().is_empty());
    let changes = result.json()["changes"].take();
    assert_eq!(
        json!([changes[0]["field"], changes[0]["to"], changes[1]]),
        json!(["spec.podReplacementPolicy", "TerminationComplete", null])
    );
    assert_eq!(relay.requests(Request::is_write).len(), 1);

    // Under the proposal a rollout is not finished while pods still terminate.
    ns.release("web", "2");
    ns.await_available("web");
    let status = ns.program_via(&relay, "status -o json").run().json()["workloads"][0].take();
    assert_eq!(
        json!([status["state"], status["policy"], status["emulated"]]),
        json!(["draining", "TerminationComplete", false])
    );
}
