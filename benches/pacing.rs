//! `cargo bench --bench pacing`: how fast the pacer is on the real controller, and what it keeps in
//! 300 seeded stories beside a stock twin. `PACING_SEEDS=7,19` tells only those.
#![allow(clippy::unwrap_used)]

#[path = "../tests/harness/mod.rs"]
mod harness;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use harness::{ControlPlane, Deployment, Namespace, Options, Told, Trace, TwinStory};
use serde_json::{Value, json};

const STORIES: u64 = 300;
const AT_ONCE: usize = 12;
const MOST_REPLICAS: u32 = 12;
const CONTROLLER_LAG: Duration = Duration::from_millis(500);

const SHAPES: [(usize, &str, &str); 7] = [
    (20, "25%", "25%"),
    (40, "25%", "25%"),
    (20, "25%", "0"),
    (10, "3", "1"),
    (12, "4", "0"),
    (8, "2", "2"),
    (3, "25%", "25%"),
];

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Stock,
    Narrowed,
    Paced,
}

fn roll(plane: &Arc<ControlPlane>, shape: (usize, &str, &str), way: Way) -> String {
    let (replicas, surge, unavailable) = shape;
    let amount = |text: &str| text.parse::<u32>().map_or(json!(text), Value::from);
    let ns = Namespace::create(plane);
    let deployment =
        Deployment::new("web", replicas as u32).limits(amount(surge), amount(unavailable));
    ns.deploy(deployment.grace(600).starts_in(1_000).stops_in(3_000));
    if way != Way::Stock {
        ns.run("policy web termination-complete --yes").succeeded();
    }
    let pacer = (way == Way::Paced).then(|| ns.program("pace web").spawn());
    pacer.iter().for_each(|pacer| pacer.expect("pacing it"));
    let (mut trace, began) = (Trace::begin(&ns), Instant::now());
    ns.release("web", "2");
    trace.follow_to_the_end("2", replicas);
    let seconds = began.elapsed().as_secs_f64();
    format!("{}, {}, {seconds:.1} s", trace.peak, trace.fewest_ready)
}

fn compare_speeds(plane: &Arc<ControlPlane>) {
    println!("| Replicas, surge, unavailable | Stock | No pacer | Paced |\n|---|--:|--:|--:|");
    for shape @ (replicas, surge, unavailable) in SHAPES {
        let cells = std::thread::scope(|scope| {
            let ways = [Way::Stock, Way::Narrowed, Way::Paced];
            let runs = ways.map(|way| scope.spawn(move || roll(plane, shape, way)));
            runs.map(|run| run.join().unwrap())
        });
        println!(
            "| {replicas}, {surge}, {unavailable} | {} |",
            cells.join(" | ")
        );
    }
}

fn tell(plane: &Arc<ControlPlane>, seeds: Vec<u64>) -> Vec<Told> {
    let (seeds, told) = (Mutex::new(seeds), Mutex::new(Vec::new()));
    let next = || seeds.lock().unwrap().pop();
    std::thread::scope(|scope| {
        for _ in 0..AT_ONCE {
            scope.spawn(|| {
                while let Some(seed) = next() {
                    let story = TwinStory::new(seed, MOST_REPLICAS).tell(&Namespace::create(plane));
                    eprintln!("{story:?}");
                    told.lock().unwrap().push(story);
                }
            });
        }
    });
    told.into_inner().unwrap()
}

fn report_floor_and_budget(told: &[Told]) {
    let count = |holds: &dyn Fn(&Told) -> bool| told.iter().filter(|it| holds(it)).count();
    println!(
        "\n| Of {} stories | Paced | Twin |\n|---|--:|--:|",
        told.len()
    );
    println!(
        "| Under the floor | {} | {} |\n| Over the budget | {} | {} |",
        count(&|it| it.paced.under_the_floor.is_some()),
        count(&|it| it.twin.under_the_floor.is_some()),
        count(&|it| it.paced.over_the_budget.is_some()),
        count(&|it| it.twin.over_the_budget.is_some()),
    );
    println!(
        "| Under a floor that rises in the instant a pod is ready | {} | {} |",
        count(&|it| it.paced.under_the_instant_floor),
        count(&|it| it.twin.under_the_instant_floor),
    );
    let mut by_reason: BTreeMap<_, Vec<u32>> = BTreeMap::new();
    for (pods, why) in told.iter().filter_map(|it| it.paced.over_the_budget) {
        by_reason.entry(why).or_default().push(pods);
    }
    println!("\n| Over the budget | Stories | Most pods over |\n|---|--:|--:|");
    for (why, pods) in by_reason {
        println!(
            "| {why:?} | {} | {} |",
            pods.len(),
            pods.iter().max().unwrap()
        );
    }
}

/// A time is shown in whole seconds, so half a second of rounding is no error.
fn report_time_left(told: &[Told]) {
    let is_near = |(said, truth): &(Option<f64>, f64)| {
        said.is_none_or(|said| (said - truth).abs() <= (truth / 4.0).max(0.5))
    };
    let undisturbed = Vec::from_iter(told.iter().filter(|it| !it.story.is_disturbed()));
    let said = || undisturbed.iter().map(|it| &it.times_left);
    let timed = || said().filter(|times| times.iter().any(|(said, _)| said.is_some()));
    println!(
        "\nOf {} undisturbed stories, {} gave a time left. In {} each was within 25% of the truth, \
         and in {} each before the last 2 s. {} gave only a bound until a pod had stopped.",
        undisturbed.len(),
        timed().count(),
        timed().filter(|times| times.iter().all(is_near)).count(),
        timed()
            .filter(|times| times.iter().all(|it| it.1 < 2.0 || is_near(it)))
            .count(),
        said()
            .filter(|times| times.iter().any(|(said, _)| said.is_none()))
            .count(),
    );
}

fn main() -> Result<(), String> {
    harness::find_or_install()?;
    let seeds: Vec<u64> = match std::env::var("PACING_SEEDS") {
        Ok(seeds) => seeds.split(',').map(|seed| seed.parse().unwrap()).collect(),
        Err(_) => {
            compare_speeds(&Arc::new(ControlPlane::start(Options::default())));
            (0..STORIES).collect()
        }
    };
    let (lagging, prompt) = seeds.into_iter().partition(|seed| seed.is_multiple_of(3));
    let mut told = Vec::new();
    for (pod_watch_lag, seeds) in [(None, prompt), (Some(CONTROLLER_LAG), lagging)] {
        let options = Options {
            pod_watch_lag,
            ..Options::default()
        };
        told.extend(tell(&Arc::new(ControlPlane::start(options)), seeds));
    }
    report_floor_and_budget(&told);
    report_time_left(&told);
    let worse = told.iter().filter(|it| it.is_worse_than_its_twin());
    match Vec::from_iter(worse.map(|it| it.story.seed)) {
        seeds if seeds.is_empty() => Ok(()),
        seeds => Err(format!("under the floor where the twin was not: {seeds:?}")),
    }
}
