//! Seeded evacuations of a node, with random budgets, failing pods and interruptions.

use serde_json::{Value, json};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use crate::Cluster;
use crate::drains::plane_with_scheduler;
use crate::harness::{ControlPlane, Deployment, Namespace, Trace, eventually_eq};

tests![
    no_evacuation_goes_under_a_floor_or_a_budget,
    measure_100_evacuations
];

#[derive(Debug, Default)]
struct Tally {
    emptied: usize,
    left_as_planned: usize,
    interrupted: usize,
    started_a_pod_first: usize,
    deleted_a_failing_pod: usize,
}

fn no_evacuation_goes_under_a_floor_or_a_budget(_: &Cluster) {
    let tally = play(0..24);
    assert!(
        tally.emptied > 0 && tally.started_a_pod_first > 0,
        "{tally:?}"
    );
}

fn measure_100_evacuations(_: &Cluster) {
    println!("{:#?}", play(1_000..1_100));
}

fn play(seeds: Range<u64>) -> Tally {
    let (plane, seeds, tally) = (plane_with_scheduler(), Mutex::new(seeds), Mutex::default());
    let next = || seeds.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope
                .spawn(|| std::iter::from_fn(next).for_each(|seed| evacuate(&plane, seed, &tally)));
        }
    });
    tally.into_inner().unwrap()
}

fn random_budget(random: &mut fastrand::Rng, replicas: u32) -> Value {
    let mut spec = match random.u8(0..4) {
        0 => json!({"minAvailable": random.u32(replicas - 1..=replicas)}),
        1 => json!({"minAvailable": random.choice(["50%", "80%", "100%"])}),
        2 => json!({"maxUnavailable": random.u32(0..=1)}),
        _ => json!({"maxUnavailable": "25%"}),
    };
    if random.u8(0..4) == 0 {
        spec["unhealthyPodEvictionPolicy"] = json!("AlwaysAllow");
    }
    spec
}

fn evacuate(plane: &Arc<ControlPlane>, seed: u64, tally: &Mutex<Tally>) {
    let (mut random, ns) = (fastrand::Rng::with_seed(seed), Namespace::create(plane));
    ns.add_nodes(2);
    let (replicas, unavailable) = (random.u32(1..=5), random.u32(0..=1));
    let workload = Deployment::new("web", replicas).limits(1, unavailable);
    ns.deploy(ns.on_own_nodes(workload.starts_in(random.u32(100..600))));
    let mut pods = ns.active("web");
    random.shuffle(&mut pods);
    let node = ns.node_of(&pods[0]);
    random.shuffle(&mut pods);
    let failing = random.choice([0, 0, 1, 2]).unwrap().min(pods.len());
    pods[..failing].iter().for_each(|pod| ns.crash(pod));
    let ready = pods.len() - failing;
    let mut least = (replicas - unavailable).max(1) as usize;
    for index in 0..random.choice([0, 1, 1, 1, 1, 1, 1, 2]).unwrap() {
        let spec = random_budget(&mut random, replicas);
        let status = ns.create_budget(&format!("budget-{index}"), "web", spec, ready);
        least = least.max(status["desiredHealthy"].as_u64().unwrap() as usize);
    }

    let mut trace = Trace::begin(&ns);
    let mut running = ns
        .program(&format!("replace --node {node} --cordon --yes"))
        .spawn();
    let steps = random.usize(2..16);
    let has_come_so_far = |output: String| output.matches('✓').count() >= steps;
    eventually_eq(true, || {
        has_come_so_far(running.output()) || !running.is_running()
    });
    let ended = if running.is_running() {
        running.interrupt()
    } else {
        running.finish()
    };
    trace.follow_to_the_present(&ns);

    let said = format!("seed {seed}:\n{}{}", ended.stdout, ended.stderr);
    assert!(
        trace.fewest_ready >= least.min(ready),
        "{} ready, {said}",
        trace.fewest_ready
    );
    assert!(
        !said.contains("not done") && !said.contains("unknown"),
        "{said}"
    );
    let extra = ns.replicas("web") - u64::from(replicas);
    let standing = ns.status("web")["standing"].take();
    let is_listed = standing
        .as_array()
        .unwrap()
        .iter()
        .any(|it| it["field"] == "replicas");
    assert_eq!(extra, u64::from(is_listed), "{said}");
    let tally = &mut *tally.lock().unwrap();
    match ended.code {
        130 => tally.interrupted += 1,
        0 if extra == 0 && ns.active_on(&node).is_empty() => tally.emptied += 1,
        1 if extra == 0 && said.contains("Left on the node") && !said.contains('✗') => {
            tally.left_as_planned += 1
        }
        code => panic!("exit {code}, {said}"),
    }
    tally.started_a_pod_first += usize::from(said.contains("is available on"));
    tally.deleted_a_failing_pod += usize::from(said.contains("✓ delete pod"));
}
