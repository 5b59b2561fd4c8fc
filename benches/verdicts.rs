//! `cargo bench --bench verdicts`: `wait --fail-fast` on 200 seeded rollouts on a real control
//! plane, in real time. Half are healthy but awkward, and half are broken.
#![allow(clippy::unwrap_used)]

#[path = "../tests/harness/mod.rs"]
mod harness;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use harness::{BROKEN, ControlPlane, Deployment, HEALTHY, Namespace, Options, Story};
use serde_json::{Value, json};

const ROLLOUTS: u64 = 200;
const STAGGER: Duration = Duration::from_millis(400);

struct Outcome {
    story: &'static Story,
    is_healthy: bool,
    /// The last line of `wait`.
    result: Value,
    took: Duration,
}

fn roll_out(plane: &Arc<ControlPlane>, seed: u64) -> Outcome {
    let (mut random, is_healthy) = (fastrand::Rng::with_seed(seed), seed.is_multiple_of(2));
    let stories: &'static [Story] = if is_healthy { &HEALTHY } else { &BROKEN };
    let story = &stories[seed as usize / 2 % stories.len()];
    let (ns, replicas) = (Namespace::create(plane), random.u32(1..=3));
    let before = Deployment::new("web", replicas)
        .limits(replicas, 0)
        .stops_in(random.u32(..5_000));
    ns.deploy(before.clone());
    let after = story.told_of(before, 1, &mut random);
    let began = Instant::now();
    ns.patch("deployments/web", json!({"spec": after.0["spec"]}));
    let output = ns
        .program("wait web --fail-fast --timeout 600s -o json")
        .command()
        .output()
        .unwrap();
    let took = began.elapsed();
    ns.delete("deployments/web", Value::Null);
    let last_line = output
        .stdout
        .trim_ascii_end()
        .rsplit(|byte| *byte == b'\n')
        .next()
        .unwrap();
    Outcome {
        story,
        is_healthy,
        result: serde_json::from_slice(last_line).unwrap_or_default(),
        took,
    }
}

impl Outcome {
    fn is_right(&self) -> bool {
        let cause = &self.result["workloads"][0]["causes"][0];
        if self.is_healthy {
            self.result["result"] == "done"
        } else {
            self.result["result"] == "failed" && cause["id"] == self.story.expected
        }
    }
}

fn median(mut times: Vec<Duration>) -> u64 {
    times.sort();
    times[times.len() / 2].as_secs()
}

fn main() -> Result<(), String> {
    harness::find_or_install()?;
    let plane = Arc::new(ControlPlane::start(Options::default()));
    let threads = (0..ROLLOUTS).map(|seed| {
        std::thread::sleep(STAGGER);
        let plane = plane.clone();
        std::thread::spawn(move || roll_out(&plane, seed))
    });
    let outcomes: Vec<Outcome> = Vec::from_iter(threads)
        .into_iter()
        .map(|thread| thread.join().unwrap())
        .collect();

    let mut groups: BTreeMap<&str, Vec<&Outcome>> = BTreeMap::new();
    for outcome in &outcomes {
        let names = if outcome.is_healthy {
            vec!["(healthy)"]
        } else {
            vec!["(broken)", outcome.story.expected]
        };
        names
            .into_iter()
            .for_each(|name| groups.entry(name).or_default().push(outcome));
    }
    println!("| Rollouts | Count | Right verdict | Median time to it |\n|---|---|---|---|");
    for (name, group) in groups {
        let right = group.iter().filter(|outcome| outcome.is_right()).count();
        let seconds = median(group.iter().map(|outcome| outcome.took).collect());
        println!("| {name} | {} | {right} | {seconds} s |", group.len());
    }
    let wrong = outcomes.iter().filter(|outcome| !outcome.is_right());
    let wrong: Vec<String> = wrong
        .map(|outcome| format!("{}: {}", outcome.story.script, outcome.result["message"]))
        .collect();
    if wrong.is_empty() {
        Ok(())
    } else {
        Err(wrong.join("\n"))
    }
}
