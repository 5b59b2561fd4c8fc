//! Removing exactly the chosen pods.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

use crate::Cluster;
use crate::harness::{
    ControlPlane, Deployment, Fault, Namespace, Options, Request, eventually_eq, pod_status,
};

tests![
    with_a_lagging_controller,
    measure_100_removals_with_a_lagging_controller,
    by_key_with_its_steps_shown,
    a_disruption_budget_is_never_bypassed,
    a_quota_that_blocks_the_replacement,
    refused_where_the_result_cannot_be_promised,
    replicas_changed_midway_are_left_alone,
    a_client_that_dies_between_steps_costs_no_other_pod,
];

fn with_a_lagging_controller(_: &Cluster) {
    remove_under_lag(5);
}

fn measure_100_removals_with_a_lagging_controller(_: &Cluster) {
    remove_under_lag(100);
    println!("100 of 100 removals left exactly the other pods");
}

/// Replacements are ready at once, which is the hard case: only their cost then sets them apart.
fn remove_under_lag(count: u64) {
    let plane = Arc::new(ControlPlane::start(Options {
        pod_watch_lag: Some(Duration::from_millis(1_500)),
        ..Options::default()
    }));
    let remove = |seed| {
        let (ns, mut random) = (Namespace::create(&plane), fastrand::Rng::with_seed(seed));
        ns.deploy(Deployment::new("web", random.u32(3..8)));
        let mut others = ns.active("web");
        let chosen: Vec<String> = (0..random.u32(1..3))
            .map(|_| others.remove(random.usize(..others.len())))
            .collect();
        ns.run(&format!("remove {} --yes", chosen.join(" ")))
            .succeeded();
        ns.await_available("web");
        assert_eq!(
            (ns.replicas("web"), ns.active("web")),
            (others.len() as u64, others),
            "seed {seed}"
        );
    };
    std::thread::scope(|scope| {
        (0..5).for_each(|worker| {
            drop(scope.spawn(move || (worker..count).step_by(5).for_each(remove)))
        })
    });
}

fn by_key_with_its_steps_shown(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 4));
    let pods = ns.active("web");
    ns.set_status(&pods[1], pod_status(false, Vec::new()));
    let screen = ns.dashboard("");
    screen
        .press("\r")
        .expect_row(&[&pods[1], "starting"])
        .press("g  X")
        .expect("replicas 4 → 2")
        .apply();
    screen
        .expect("1 replacement appeared")
        .expect("replicas 3 → 2")
        .expect("── done");
    assert_eq!(ns.active("web"), pods[2..]);
}

fn a_disruption_budget_is_never_bypassed(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 2));
    ns.post(
        "poddisruptionbudgets",
        json!({"metadata": {"name": "keep"}, "spec": {"minAvailable": 2,
            "selector": {"matchLabels": {"app": "web"}}}}),
    );
    eventually_eq(json!(2), || {
        ns.get("poddisruptionbudgets/keep")["status"]["currentHealthy"].take()
    });
    let pods = ns.active("web");
    assert_eq!(
        ns.run(&format!("remove {} --yes -o json", pods[0]))
            .exited(1)
            .said("disruption budget keep needs 2")
            .warnings(),
        ["pdb"]
    );
    assert_eq!((ns.replicas("web"), ns.active("web")), (2, pods));
}

fn a_quota_that_blocks_the_replacement(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 3).held());
    ns.limit_pods(3);
    let pods = ns.active("web");
    ns.run(&format!("remove {} --yes", pods[1]))
        .succeeded()
        .said("the replacement is refused")
        .said(&format!("removed {}. Every other pod stays", pods[1]));
    assert_eq!(
        (ns.replicas("web"), ns.active("web")),
        (2, vec![pods[0].clone(), pods[2].clone()])
    );

    ns.scale("web", 5);
    ns.await_status("web", |status| {
        status["desired"] == 5 && status["causes"][0]["id"] == "quota"
    });
    ns.run(&format!("remove {} --yes", pods[0]))
        .exited(1)
        .said("exceeded quota")
        .said("scale to 2 first");
}

fn refused_where_the_result_cannot_be_promised(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 3));
    let pods = ns.active("web");
    ns.set_status(&pods[1], pod_status(false, Vec::new()));
    ns.run(&format!("remove {} --yes", pods[0]))
        .exited(1)
        .said(&format!("wait for {}", pods[1]));
    ns.release("web", "manual");
    ns.await_bound("web", 4);
    ns.run(&format!("remove {} --yes", pods[1]))
        .exited(1)
        .said("a rollout is under way");
    ns.dashboard("")
        .press("\rX")
        .expect("a rollout is under way")
        .press("\r")
        .expect("Nothing was sent");
    ns.run("remove nope --yes")
        .exited(1)
        .said(r#"has a pod "nope""#);
}

fn replicas_changed_midway_are_left_alone(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 3));
    let (pods, relay) = (ns.active("web"), ns.plane.relay());
    let (client, path) = (ns.plane.client.clone(), ns.path("deployments/web/scale"));
    relay.inject(move |request| {
        if request.is_write() && request.resource() == "scale" {
            client.send("PATCH", &path, &json!({"spec": {"replicas": 5}}));
        }
        Fault::None
    });
    ns.program_via(&relay, &format!("remove {} --yes", pods[0]))
        .run()
        .exited(1)
        .said("changed replicas to 5")
        .said("not followed by its scale-down");
    let after = ns.await_bound("web", 5);
    assert!(
        pods[1..].iter().all(|pod| after.contains(pod))
            && after.iter().all(|pod| ns.cost_of(pod).is_null())
    );
}

fn a_client_that_dies_between_steps_costs_no_other_pod(cluster: &Cluster) {
    // The first write only tells other operators of the eviction.
    for writes_allowed in 2..=3 {
        let ns = cluster.namespace();
        ns.deploy(Deployment::new("web", 3));
        let (pods, relay, mut writes) = (ns.active("web"), ns.plane.relay(), 0);
        relay.inject(move |request| {
            writes += usize::from(request.is_write());
            if writes > writes_allowed {
                Fault::LoseRequest
            } else {
                Fault::None
            }
        });
        let client = ns
            .program_via(&relay, &format!("remove {} --yes", pods[0]))
            .spawn();
        eventually_eq(true, || {
            relay.requests(Request::is_write).len() > writes_allowed
        });
        drop(client);
        ns.await_available("web");
        let after = ns.active("web");
        assert!(
            after.len() == 3
                && !after.contains(&pods[0])
                && pods[1..].iter().all(|pod| after.contains(pod)),
            "{after:?}"
        );
    }
}
