//! Which pods we say will go, against which the real controller takes.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::Cluster;
use crate::harness::{
    Deployment, Namespace, container_status, eventually, eventually_eq, is_ready, is_terminating,
    name_of, pod_status,
};

tests![
    random_scale_downs,
    measure_600_random_scale_downs,
    an_unready_pod_outranks_a_cheap_one,
    a_pod_that_is_starting_is_not_certain_to_go,
    a_scale_down_waits_for_a_cost_edit_and_reports_who_went,
    mid_rollout_the_spread_is_shown_and_is_right,
];

#[derive(Debug, Default)]
struct Figures {
    scale_downs: usize,
    with_several_replica_sets: usize,
    with_no_tie: usize,
    went: usize,
    certain: usize,
    tied: usize,
    /// Of the runs with no pod that is Pending, and so could be ready at any moment.
    settled: Settled,
    /// Runs that were too slow to be compared, and so were made again.
    too_slow: usize,
    wrong: Vec<String>,
}

#[derive(Debug, Default)]
struct Settled {
    went: usize,
    certain: usize,
    tied: usize,
}

fn random_scale_downs(cluster: &Cluster) {
    run_seeds(cluster, 24);
}

fn measure_600_random_scale_downs(cluster: &Cluster) {
    println!("{:#?}", run_seeds(cluster, 600));
}

fn run_seeds(cluster: &Cluster, count: u64) -> Figures {
    let mut figures = Figures::default();
    for seed in 0..count {
        eventually(|| scale_down(&cluster.namespace(), seed, &mut figures));
    }
    assert!(
        figures.wrong.is_empty() && figures.settled.certain > figures.settled.tied,
        "{figures:#?}"
    );
    figures
}

/// Pods' ages decide too, so a prediction is for a controller that acts within two seconds. A run
/// that took longer is an error, and is not compared with its prediction at all.
fn scale_down(ns: &Namespace, seed: u64, figures: &mut Figures) -> Result<(), String> {
    let mut random = Rng::with_seed(seed);
    let replicas = random.u32(3..14);
    let (surge, unavailable) = (
        json!(["25%", "50%", 2, 3])[random.usize(..4)].take(),
        json!(["25%", 0, 1])[random.usize(..3)].take(),
    );
    ns.create_workload(
        &Deployment::new("web", replicas)
            .tag("unbound")
            .limits(surge, unavailable),
    );
    let mut shaped = BTreeSet::new();
    for revision in 0..[1, 1, 2, 2, 3][random.usize(..5)] {
        ns.patch("deployments/web", json!({"spec": {"template": {"metadata": {"annotations": {"revision": (revision > 0).then(|| revision.to_string())}}}}}));
        for pod in at_rest(ns)
            .into_iter()
            .filter(|pod| shaped.insert(pod.clone()))
        {
            shape(
                ns,
                &pod,
                &mut random,
                if revision == 0 { 0.8 } else { 0.35 },
            );
        }
        at_rest(ns);
    }
    if random.f32() < 0.15 {
        ns.patch("deployments/web", json!({"spec": {"paused": true}}));
    }
    let (before, target) = (at_rest(ns), random.u32(1..replicas));
    let live_sets = ns
        .list("replicasets")
        .iter()
        .filter(|set| set["spec"]["replicas"] != 0)
        .count();

    let is_pending = |pod: &Value| !is_terminating(pod) && pod["status"]["phase"] == "Pending";
    let is_settled = !ns.pods("web").iter().any(is_pending);
    let plan = ns
        .run(&format!("scale web --replicas {target} --dry-run -o json"))
        .succeeded()
        .json();
    let predicted = Instant::now();
    ns.scale("web", target);
    await_the_controllers(ns);
    // The rest of the two seconds is for the program to have exited.
    if predicted.elapsed() > Duration::from_millis(1_500) {
        figures.too_slow += 1;
        return Err(format!("seed {seed} took {:?}", predicted.elapsed()));
    }
    let went: BTreeSet<String> = before.difference(&at_rest(ns)).cloned().collect();

    let names = |key: &str| {
        serde_json::from_value::<BTreeSet<String>>(plan["victims"][key].clone()).unwrap_or_default()
    };
    let (certain, tied) = (names("certain"), names("tied"));

    figures.scale_downs += 1;
    figures.with_several_replica_sets += usize::from(live_sets > 1);
    figures.with_no_tie += usize::from(tied.is_empty());
    (figures.went, figures.certain, figures.tied) = (
        figures.went + went.len(),
        figures.certain + certain.len(),
        figures.tied + tied.len(),
    );
    if is_settled {
        figures.settled.went += went.len();
        figures.settled.certain += certain.len();
        figures.settled.tied += tied.len();
    }
    if !certain.is_subset(&went) || !went.is_subset(&(&certain | &tied)) {
        figures.wrong.push(format!(
            "seed {seed}: {replicas} → {target} took {went:?}, against {} {}",
            plan["victims"], plan["notes"]
        ));
    }
    Ok(())
}

/// Until they have acted on the present specs.
fn await_the_controllers(ns: &Namespace) {
    let is_observed =
        |object: &Value| object["status"]["observedGeneration"] == object["metadata"]["generation"];
    eventually_eq(true, || {
        is_observed(&ns.get("deployments/web")) && ns.list("replicasets").iter().all(is_observed)
    });
}

/// Gives a pod a random node, cost, phase, readiness, age of readiness and restart count.
fn shape(ns: &Namespace, pod: &str, random: &mut Rng, chance_of_ready: f32) {
    // The rollout may take the pod at any moment.
    let send = |method, suffix: &str, body| {
        ns.plane
            .client
            .try_send(method, &ns.path(&format!("pods/{pod}{suffix}")), &body)
            .ok()
    };
    let (ready, cost, node) = (
        random.f32() < chance_of_ready,
        [0, 0, 0, 0, -5, 5, 100][random.usize(..7)],
        random.char('a'..='d'),
    );
    let (restarts, ready_for, luck) = (
        random.u32(..3),
        [3, 40, 41, 300, 300, 4_000, 90_000][random.usize(..7)],
        random.f32(),
    );
    send(
        "PATCH",
        "",
        json!({"metadata": {"annotations": {"controller.kubernetes.io/pod-deletion-cost": (cost != 0).then(|| cost.to_string())}}}),
    );
    if !ready && luck < 0.15 {
        return;
    }
    send(
        "POST",
        "/binding",
        json!({"metadata": {"name": pod}, "target": {"name": format!("node-{node}")}}),
    );
    let mut status = pod_status(
        ready,
        vec![container_status(
            "app",
            ready,
            restarts,
            json!({"running": {}}),
        )],
    );
    status["conditions"][0]["lastTransitionTime"] = json!(format!(
        "{:.0}",
        jiff::Timestamp::now() - jiff::SignedDuration::from_secs(ready_for)
    ));
    status["phase"] = json!(if ready || luck > 0.4 {
        "Running"
    } else {
        "Pending"
    });
    send("PATCH", "/status", json!({"status": status}));
}

/// Waits until both controllers have seen everything and have nothing left to do. Returns the
/// active pods.
fn at_rest(ns: &Namespace) -> BTreeSet<String> {
    eventually(|| {
        let before = counted(ns);
        // The controller copies an annotation to the newest ReplicaSet. Its second copy can be
        // stored only if it has seen the first, and with that all earlier changes.
        let [_, after] = [(); 2].map(|()| {
            let wake = json!({"wake": jiff::Timestamp::now().to_string()});
            ns.patch(
                "deployments/web",
                json!({"metadata": {"annotations": wake}}),
            );
            counted(ns)
        });
        (before == after)
            .then_some(after)
            .ok_or("its pods still change".into())
    })
}

/// Waits until every status agrees with its spec and with the pods. Returns the active pods.
fn counted(ns: &Namespace) -> BTreeSet<String> {
    eventually(|| {
        let (deployment, sets, pods) = (
            ns.get("deployments/web"),
            ns.list("replicasets"),
            ns.pods("web"),
        );
        let count = |value: &Value| value.as_u64().unwrap_or(0) as usize;
        let active: Vec<&Value> = pods.iter().filter(|pod| !is_terminating(pod)).collect();
        let is_seen = |object: &Value, pods: Vec<&&Value>| {
            let status = &object["status"];
            status["observedGeneration"] == object["metadata"]["generation"]
                && count(&status["replicas"]) == pods.len()
                && count(&status["availableReplicas"])
                    == pods.iter().filter(|pod| is_ready(pod)).count()
        };
        let is_settled = |set: &Value| {
            let own = active
                .iter()
                .filter(|pod| pod["metadata"]["ownerReferences"][0]["name"] == name_of(set));
            is_seen(set, own.collect())
                && count(&set["spec"]["replicas"]) == count(&set["status"]["replicas"])
        };
        let settled = !active.is_empty()
            && is_seen(&deployment, active.iter().collect())
            && sets.iter().all(is_settled);
        settled
            .then(|| active.iter().map(|pod| name_of(pod).into()).collect())
            .ok_or(format!("not counted: {}", json!([deployment, sets])))
    })
}

fn an_unready_pod_outranks_a_cheap_one(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 2));
    let [cheap, unready] = &ns.active("web")[..] else {
        panic!()
    };
    ns.set_status(unready, pod_status(false, Vec::new()));
    assert_eq!(
        ns.run(&format!("cost {cheap} --set -1 --yes -o json"))
            .succeeded()
            .said(unready)
            .warnings(),
        ["cost-outranked"]
    );
    ns.dashboard("")
        .press("\r")
        .expect_row(&[unready, "goes 1st: it is not ready"])
        .press("-")
        .expect(&format!("Pods that will go: {unready}"))
        .expect("a pod that is not ready goes first whatever its cost");
    let result = ns.run("scale web --replicas 1 --yes -o json").succeeded();
    assert_eq!(
        result.json()["victims"],
        json!({"certain": [unready], "tied": [], "fromTied": 0, "went": [unready]})
    );
    assert_eq!(ns.active("web"), [cheap.as_str()]);
}

fn a_scale_down_waits_for_a_cost_edit_and_reports_who_went(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 3));
    let pods = ns.active("web");
    let screen = ns.dashboard("");
    screen
        .press("\rCf")
        .expect("unset → -1000")
        .apply()
        .expect("done");
    screen
        .press("-")
        .expect("A deletion cost was just edited")
        .apply()
        .expect("giving the controller time");
    screen.expect(&format!("the predicted pods went: {}", pods[0]));

    // A pod that turns unready between our last look and our write is taken instead.
    ns.run(&format!("cost {} --set -1 --yes", pods[1]))
        .succeeded();
    let (relay, client, path) = (
        ns.plane.relay(),
        ns.plane.client.clone(),
        ns.path(&format!("pods/{}/status", pods[2])),
    );
    let deployment = ns.path("deployments/web");
    relay.inject(move |request| {
        if request.is_write() {
            client.send(
                "PATCH",
                &path,
                &json!({"status": pod_status(false, Vec::new())}),
            );
            eventually_eq(json!(1), || {
                client.get(&deployment)["status"]["readyReplicas"].take()
            });
        }
        crate::harness::Fault::None
    });
    let missed = format!(
        "other pods went than predicted. These went: {}. These stayed: {}",
        pods[2], pods[1]
    );
    ns.program_via(&relay, "scale web --replicas 1 --yes")
        .run()
        .succeeded()
        .said(&missed);
}

fn a_pod_that_is_starting_is_not_certain_to_go(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 3).starts_in(700));
    for _ in 0..4 {
        ns.scale("web", 6);
        eventually_eq(6, || ns.active("web").len());
        ns.run("scale web --replicas 3 --yes")
            .succeeded()
            .never_said("other pods went");
        ns.await_available("web");
    }

    ns.create_workload(&Deployment::new("api", 2).tag("manual"));
    let pods = ns.await_bound("api", 2);
    ns.run(&format!("cost {} --set -1 --yes", pods[0]))
        .succeeded();
    let plan = ns.run("scale api --replicas 1 --dry-run -o json").json();
    assert_eq!(plan["victims"]["tied"], json!(pods), "{plan}");
}

fn mid_rollout_the_spread_is_shown_and_is_right(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 10).limits(3, 2));
    ns.release("web", "manual");
    for replicas in [15, 6] {
        at_rest(&ns);
        let plan = ns
            .run(&format!("scale web --replicas {replicas} --yes"))
            .succeeded()
            .said("the controller spreads the change");
        at_rest(&ns);
        for set in ns.list("replicasets") {
            let line = plan
                .stdout
                .lines()
                .find(|line| {
                    line.trim_start()
                        .starts_with(&format!("{} ", name_of(&set)))
                })
                .unwrap();
            let last_figure = line
                .split([' ', ','])
                .filter_map(|word| word.parse::<u64>().ok())
                .next_back();
            assert_eq!(last_figure, set["spec"]["replicas"].as_u64(), "{line}");
        }
    }
}
