//! `cargo bench --bench recording`: what `--record` costs, and how soon an hour of it opens, with
//! 1,000 pods that the real controllers keep replacing.
#![allow(clippy::unwrap_used)]

#[path = "../tests/harness/mod.rs"]
mod harness;
mod support;

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use harness::{ControlPlane, Namespace, Options, Program};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use support::{cpu_time, percentile, seconds};

const DEPLOYMENTS: usize = 20;
const PODS_EACH: usize = 50;
const STRETCH: Duration = Duration::from_secs(60);
const HOUR: SignedDuration = SignedDuration::from_hours(1);

fn main() -> Result<(), String> {
    harness::find_or_install()?;
    let ns = Namespace::named(&Arc::new(ControlPlane::start(Options::default())), "churn");
    for index in 0..DEPLOYMENTS {
        ns.deploy(support::deployment(&format!("app-{index}"), PODS_EACH));
    }
    println!(
        "\n| Each pod replaced every | Dashboard's CPU | `status --watch`'s CPU | An hour's size | `replay` opens | `status --from` its end |\n|---|--:|--:|--:|--:|--:|"
    );
    for minutes in [30, 10, 2] {
        let (file, churn, [dashboard, watch]) = record(&ns, minutes);
        let hour = repeated(&file, churn);
        let time = |open: &dyn Fn()| percentile([(); 3].map(|()| seconds(open).0), 50);
        let replay = time(&|| {
            let replay = Program::rollout_top("replay").argument(&hour);
            replay.in_terminal(160, 45).expect("app-0");
        });
        let status = time(&|| {
            let status = Program::rollout_top("status --from").argument(&hour);
            assert!(status.command().output().unwrap().status.success());
        });
        let size = hour.metadata().unwrap().len() / 1_000_000;
        println!(
            "| {minutes} min | {dashboard:+.1}% | {watch:+.1}% | {size} MB | {replay:.2} s | {status:.2} s |"
        );
        // Set this to keep them for a profiler.
        if let Some(folder) = std::env::var_os("KEEP_RECORDINGS") {
            std::fs::copy(&hour, Path::new(&folder).join(hour.file_name().unwrap())).unwrap();
        }
    }
    Ok(())
}

/// Each client runs beside its twin that records. Returns a recording, when the churn began in it,
/// and the share of CPU that recording added.
fn record(ns: &Namespace, minutes: u32) -> (PathBuf, Timestamp, [f64; 2]) {
    let file = |name: &str| ns.folder().join(format!("{name}-{minutes}.jsonl"));
    let twins = |arguments: &str, name: &str| {
        let plain = ns.program(arguments);
        [
            plain.clone(),
            plain.argument("--record").argument(file(name)),
        ]
    };
    let screens = twins("", "screen").map(|program| program.in_terminal(160, 45));
    let watchers = twins("status --watch", "watch").map(|program| program.spawn());
    screens
        .iter()
        .for_each(|screen| _ = screen.expect("● live"));
    watchers.iter().for_each(|watcher| watcher.expect("app-0"));
    let pids = [
        screens[0].pid(),
        screens[1].pid(),
        watchers[0].child.id(),
        watchers[1].child.id(),
    ];

    let mut pods: Vec<Value> = ns.list("pods");
    fastrand::Rng::with_seed(1).shuffle(&mut pods);
    let interval = Duration::from_secs(60) * minutes / (DEPLOYMENTS * PODS_EACH) as u32;
    let (before, began, churn) = (pids.map(cpu_time), Instant::now(), Timestamp::now());
    for (index, pod) in (1..).zip(&pods).take_while(|_| began.elapsed() < STRETCH) {
        ns.delete(&format!("pods/{}", harness::name_of(pod)), json!({}));
        std::thread::sleep((interval * index).saturating_sub(began.elapsed()));
    }
    let used: [f64; 4] = std::array::from_fn(|it| (cpu_time(pids[it]) - before[it]).as_secs_f64());
    let added = [used[1] / used[0], used[3] / used[2]].map(|ratio| 100.0 * (ratio - 1.0));
    (file("screen"), churn, added)
}

/// The stretch of churn, again and again for an hour.
fn repeated(file: &Path, churn: Timestamp) -> PathBuf {
    let text = std::fs::read_to_string(file).unwrap();
    let timed = text.lines().skip(1).filter_map(|line| {
        let (at, rest) = line.strip_prefix(r#"{"at":""#)?.split_once('"')?;
        Some((at.parse::<Timestamp>().ok()?, rest))
    });
    let (opening, stretch): (Vec<_>, Vec<_>) = timed.partition(|(at, _)| *at < churn);
    let length = churn.duration_until(stretch.last().unwrap().0);
    let rounds = (0..)
        .map(|round| length * round)
        .take_while(|shift| *shift < HOUR);
    let shifted =
        rounds.flat_map(|shift| stretch.iter().map(move |(at, rest)| (*at + shift, *rest)));

    let hour = file.with_extension("hour");
    let mut out = BufWriter::new(std::fs::File::create(&hour).unwrap());
    writeln!(out, "{}", text.lines().next().unwrap()).unwrap();
    for (at, rest) in opening.into_iter().chain(shifted) {
        writeln!(out, r#"{{"at":"{at:.3}"{rest}"#).unwrap();
    }
    hour
}
