//! `cargo bench --bench pacing`: how fast the pacer is on the real controller, and whether it keeps
//! the policy's promise in 300 seeded rollouts. `PACING_SEEDS=7,19` runs only those.
#![allow(clippy::unwrap_used)]

#[path = "../tests/harness/mod.rs"]
mod harness;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use harness::{ControlPlane, Deployment, Namespace, Options, PacedRun, Trace};

const ROLLOUTS: u64 = 300;
const AT_ONCE: usize = 16;
const CONTROLLER_LAG: Duration = Duration::from_millis(500);

/// Replicas, surge, unavailable and grace period, and the flags for `pace`.
const SHAPES: [(usize, u32, u32, u32, &str); 5] = [
    (20, 5, 5, 20, ""),
    (20, 5, 5, 600, ""),
    (10, 3, 1, 20, ""),
    (3, 1, 0, 20, ""),
    (3, 1, 0, 20, " --exact"),
];

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Stock,
    Emulated,
    Paced,
}

fn peak_and_time(plane: &Arc<ControlPlane>, shape: usize, way: Way) -> String {
    let (replicas, surge, unavailable, grace, flags) = SHAPES[shape];
    if way == Way::Emulated && grace > 60 {
        return "not run".into();
    }
    let ns = Namespace::create(plane);
    let deployment = Deployment::new("web", replicas as u32).limits(surge, unavailable);
    ns.deploy(deployment.grace(grace).starts_in(1_000).stops_in(3_000));
    if way != Way::Stock {
        ns.run("policy web termination-complete --yes").succeeded();
    }
    let pacer = (way == Way::Paced).then(|| ns.program(&format!("pace web{flags}")).spawn());
    pacer.iter().for_each(|pacer| pacer.expect("pacing it"));
    let (mut trace, began) = (Trace::begin(&ns), Instant::now());
    ns.release("web", "2");
    trace.follow_to_the_end("2", replicas);
    format!("{}, {:.1} s", trace.peak, began.elapsed().as_secs_f64())
}

fn compare_speeds(plane: &Arc<ControlPlane>) {
    println!(
        "| Replicas, surge, unavailable | Grace | Stock | Emulated | Paced |\n|---|--:|--:|--:|--:|"
    );
    std::thread::scope(|scope| {
        // They are idle nearly all the time.
        let emulated = (0..SHAPES.len())
            .map(|shape| scope.spawn(move || peak_and_time(plane, shape, Way::Emulated)));
        let emulated = Vec::from_iter(emulated);
        let fast = |shape| [Way::Stock, Way::Paced].map(|way| peak_and_time(plane, shape, way));
        let fast = Vec::from_iter((0..SHAPES.len()).map(fast));
        for ((shape, [stock, paced]), emulated) in SHAPES.iter().zip(fast).zip(emulated) {
            let ((replicas, surge, unavailable, grace, flags), emulated) =
                (shape, emulated.join().unwrap());
            println!(
                "| {replicas}, {surge}, {unavailable}{flags} | {grace} s | {stock} | {emulated} | {paced} |"
            );
        }
    });
}

fn run_seeds(plane: &Arc<ControlPlane>, seeds: Vec<u64>) -> Vec<PacedRun> {
    let (seeds, runs) = (Mutex::new(seeds), Mutex::new(Vec::new()));
    let next = || seeds.lock().unwrap().pop();
    std::thread::scope(|scope| {
        for _ in 0..AT_ONCE {
            scope.spawn(|| {
                while let Some(seed) = next() {
                    let run = PacedRun::of(&Namespace::create(plane), seed, 12);
                    runs.lock().unwrap().push(run);
                }
            });
        }
    });
    runs.into_inner().unwrap()
}

fn main() -> Result<(), String> {
    harness::find_or_install()?;
    let seeds: Vec<u64> = match std::env::var("PACING_SEEDS") {
        Ok(seeds) => seeds.split(',').map(|seed| seed.parse().unwrap()).collect(),
        Err(_) => {
            compare_speeds(&Arc::new(ControlPlane::start(Options::default())));
            (0..ROLLOUTS).collect()
        }
    };
    let (prompt, lagging) = seeds.into_iter().partition(|seed| seed.is_multiple_of(2));
    let mut runs = Vec::new();
    for (pod_watch_lag, seeds) in [(None, prompt), (Some(CONTROLLER_LAG), lagging)] {
        let options = Options {
            pod_watch_lag,
            ..Options::default()
        };
        runs.extend(run_seeds(&Arc::new(ControlPlane::start(options)), seeds));
    }

    let mut by_mishap: BTreeMap<_, Vec<&PacedRun>> = BTreeMap::new();
    runs.iter()
        .for_each(|run| by_mishap.entry(run.mishap).or_default().push(run));
    println!(
        "\n| On the way | Rollouts | Pacer's steps | Above the peak | Under the floor |\n|---|--:|--:|--:|--:|"
    );
    for (mishap, runs) in by_mishap {
        let steps: usize = runs.iter().map(|run| run.steps).sum();
        let above = runs
            .iter()
            .filter(|run| run.peak > run.promised_peak)
            .count();
        let under = runs
            .iter()
            .filter(|run| run.fewest_ready < run.floor)
            .count();
        println!(
            "| {mishap:?} | {} | {steps} | {above} | {under} |",
            runs.len()
        );
    }
    for run in runs.iter().filter(|run| !run.kept_its_promise()) {
        println!("{run:?}");
    }
    Ok(())
}
