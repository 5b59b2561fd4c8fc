//! `cargo bench --bench replay`: Kubernetes' limit of 150,000 pods, replayed on loopback from one
//! Deployment, one ReplicaSet and one pod as a real API server returned them.
#![allow(clippy::unwrap_used)]

#[path = "../tests/harness/mod.rs"]
mod harness;
mod support;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use harness::{
    Connection, ControlPlane, Namespace, Options, Pki, Program, Request, Server, Terminal,
};
use support::{cpu_time, mebibytes, percentile, seconds};

const STORM_RATE: usize = 20_000;
/// Fixed-width blanks for a workload's number, a pod's number and a resource version.
const BLANKS: [&str; 3] = ["9999991", "9999992", "9999993"];

/// An object's JSON with blanks to fill in.
#[derive(Clone)]
struct Stamp {
    json: String,
    blanks: Vec<(usize, usize)>,
}

impl Stamp {
    fn new(json: String) -> Self {
        let blanks = BLANKS
            .iter()
            .enumerate()
            .flat_map(|(which, blank)| json.match_indices(blank).map(move |(at, _)| (at, which)));
        Self {
            blanks: blanks.collect(),
            json,
        }
    }

    fn print(&self, numbers: [usize; 3], out: &mut Vec<u8>) {
        let start = out.len();
        out.extend_from_slice(self.json.as_bytes());
        for (at, which) in &self.blanks {
            out[start + at..][..7].copy_from_slice(format!("{:07}", numbers[*which]).as_bytes());
        }
    }
}

/// A pod watch event: its type, the pod's number, and whether it is ready.
type Script = fn(usize, usize) -> (&'static str, usize, bool);

struct Replay {
    /// A Deployment, a ReplicaSet, a ready pod and an unready one.
    stamps: [Stamp; 4],
    pods: usize,
    pods_each: usize,
    script: Script,
    events: usize,
    rate: usize,
    began: OnceLock<Instant>,
    sent: AtomicUsize,
}

fn main() -> Result<(), String> {
    harness::find_or_install()?;
    let samples = samples();
    let replay = |pods, pods_each: usize, script, events, rate| {
        let stamps = samples
            .each_ref()
            .map(|json| Stamp::new(json.replace("eplicas\":1", &format!("eplicas\":{pods_each}"))));
        Arc::new(Replay {
            stamps,
            pods,
            pods_each,
            script,
            events,
            rate,
            began: OnceLock::new(),
            sent: 0.into(),
        })
    };
    // Every pod turns unready, and then ready again.
    let flap: Script = |event, pods| ("MODIFIED", event % pods, event / pods % 2 == 1);
    let replace: Script = |event, pods| {
        if event % 2 == 0 {
            ("DELETED", event / 2, true)
        } else {
            ("ADDED", event / 2 + pods, true)
        }
    };

    println!(
        "\n| Pods | Deployments | Time to live | CPU to load | Peak memory |\n|---|---|---|---|---|"
    );
    for pods in [15_000, 50_000, 150_000] {
        let (time, (_server, terminal)) = seconds(|| open(&replay(pods, 30, flap, 0, 0)));
        let (cpu, peak) = (
            cpu_time(terminal.pid()).as_secs_f64(),
            mebibytes(terminal.pid(), "VmHWM"),
        );
        println!(
            "| {pods} | {} | {time:.1} s | {cpu:.1} s | {peak:.0} MiB |",
            pods / 30
        );
    }
    println!(
        "\n| At {STORM_RATE} events a second | Key, median | Key, 99th percentile | Last event shown after | Peak memory |\n|---|---|---|---|---|"
    );
    // The storms end part of the way into a pass, on a figure that a dropped event would change.
    let overview = ["▌app-0000001", "▌app-0000000"];
    storm(
        "the overview of 150,000 pods",
        &replay(150_000, 30, flap, 303_690, STORM_RATE),
        "o",
        overview,
        "· 123 degraded",
    );
    let pods = [
        "▌ app-0000000-7d9f55c4b8-0000001",
        "▌ app-0000000-7d9f55c4b8-0000000",
    ];
    storm(
        "one Deployment's 10,000 pods",
        &replay(10_000, 10_000, flap, 301_234, STORM_RATE),
        "\r",
        pods,
        "8766/10000",
    );
    churn(&replay(15_000, 30, replace, 720_000, usize::MAX));
    Ok(())
}

fn samples() -> [String; 4] {
    let ns = Namespace::named(
        &Arc::new(ControlPlane::start(Options {
            without_controllers: true,
            ..Options::default()
        })),
        "fleet",
    );
    let name = format!("app-{}", BLANKS[0]);
    support::create(&ns, &name, [BLANKS[1].to_owned()].into_iter());
    let (set, pod) = (
        format!("{name}-7d9f55c4b8"),
        format!("{name}-7d9f55c4b8-{}", BLANKS[1]),
    );
    let paths = [
        format!("deployments/{name}"),
        format!("replicasets/{set}"),
        format!("pods/{pod}"),
    ];
    let read = |path: &String| {
        let mut json = ns
            .plane
            .client
            .open("GET", &ns.path(path), &serde_json::Value::Null)
            .unwrap()
            .into_body()
            .read_to_string()
            .unwrap();
        for (kind, path) in paths.iter().enumerate() {
            let metadata = ns.get(path)["metadata"].take();
            json = json.replace(
                metadata["uid"].as_str().unwrap(),
                &format!("00000000-0000-4000-800{kind}-00000{}", BLANKS[kind / 2]),
            );
            json = json.replace(
                &format!("\"resourceVersion\":{}", metadata["resourceVersion"]),
                &format!("\"resourceVersion\":\"1{}\"", BLANKS[2]),
            );
        }
        json.trim_end().to_owned()
    };
    let [deployment, replica_set, ready] = paths.each_ref().map(read);
    ns.set_status(&pod, support::status(false));
    [deployment, replica_set, ready, read(&paths[2])]
}

fn open(replay: &Arc<Replay>) -> (Server, Terminal) {
    let replay = replay.clone();
    let server = Server::start(
        Pki::generate().server_config("127.0.0.1"),
        move |request, connection| replay.serve(&request, connection),
    );
    let terminal = Program::rollout_top(&format!(
        "-n fleet --insecure-skip-tls-verify -s {}",
        server.url()
    ))
    .in_terminal(160, 45);
    terminal.expect("● live");
    (server, terminal)
}

fn storm(name: &str, replay: &Arc<Replay>, first_key: &str, rows: [&str; 2], last_figure: &str) {
    let (_server, terminal) = open(replay);
    terminal.press(first_key).expect(rows[1]);
    let began = *replay.began.get_or_init(Instant::now);
    let due = Duration::from_secs_f64(replay.events as f64 / replay.rate as f64);
    let presses = ["j", "k"]
        .into_iter()
        .zip(rows)
        .cycle()
        .take_while(|_| began.elapsed() + Duration::from_millis(200) < due);
    let delays: Vec<f64> = presses
        .map(|(key, row)| {
            std::thread::sleep(Duration::from_millis(30));
            1_000.0
                * seconds(|| {
                    terminal
                        .press(key)
                        .expect_that(row, |screen| screen.contains(row))
                })
                .0
        })
        .collect();
    harness::eventually_eq(replay.events, || replay.sent.load(Relaxed));
    terminal.expect(last_figure);
    let (behind, peak) = (
        began.elapsed().saturating_sub(due).as_secs_f64(),
        mebibytes(terminal.pid(), "VmHWM"),
    );
    println!(
        "| {name} | {:.1} ms | {:.1} ms | {behind:.2} s | {peak:.0} MiB |",
        percentile(delays.clone(), 50),
        percentile(delays, 99)
    );
}

/// An hour of 100 pods replaced a second, as fast as it can be read.
fn churn(replay: &Arc<Replay>) {
    let (_server, terminal) = open(replay);
    replay.began.get_or_init(Instant::now);
    let quarters = (1..=4).map(|quarter| {
        harness::eventually_eq(true, || {
            replay.sent.load(Relaxed) >= replay.events * quarter / 4
        });
        format!("{:.1}", mebibytes(terminal.pid(), "VmRSS"))
    });
    println!(
        "\nMiB after each quarter of {} pod replacements: {}",
        replay.events / 2,
        quarters.collect::<Vec<_>>().join(", ")
    );
}

impl Replay {
    fn serve(&self, request: &Request, connection: &mut Connection) -> std::io::Result<()> {
        let parameter = |name: &str| {
            request.path.split(['?', '&']).find_map(|pair| {
                pair.strip_prefix(name)?
                    .strip_prefix('=')?
                    .parse::<usize>()
                    .ok()
            })
        };
        if !request.path.contains("/namespaces/") {
            return connection.answer(404, &[], b"{}");
        }
        connection.begin(200, &[])?;
        match parameter("timeoutSeconds") {
            Some(seconds) => self.watch(
                request.resource(),
                parameter("resourceVersion").unwrap() % 10_000_000,
                seconds,
                connection,
            )?,
            None => self.list(
                request.resource(),
                parameter("continue").unwrap_or(0),
                parameter("limit").unwrap_or(self.pods),
                connection,
            )?,
        }
        connection.end()
    }

    fn list(
        &self,
        resource: &str,
        first: usize,
        limit: usize,
        connection: &mut Connection,
    ) -> std::io::Result<()> {
        let workloads = self.pods / self.pods_each;
        let (stamp, total, per_workload) = match resource {
            "deployments" => (0, workloads, 1),
            "replicasets" => (1, workloads, 1),
            "pods" => (2, self.pods, self.pods_each),
            _ => (0, 0, 1),
        };
        let end = total.min(first + limit);
        let next = if end < total {
            end.to_string()
        } else {
            String::new()
        };
        let mut out = format!(
            r#"{{"metadata":{{"resourceVersion":"10000000","continue":"{next}"}},"items":["#
        )
        .into_bytes();
        for index in first..end {
            out.extend((index > first).then_some(b','));
            self.stamps[stamp].print([index / per_workload, index, 0], &mut out);
            if out.len() > 60_000 {
                connection.chunk(&std::mem::take(&mut out))?;
            }
        }
        connection.chunk(&[&out[..], b"]}"].concat())
    }

    fn watch(
        &self,
        resource: &str,
        mut next: usize,
        seconds: usize,
        connection: &mut Connection,
    ) -> std::io::Result<()> {
        let opened = Instant::now();
        while opened.elapsed().as_secs() < seconds as u64 {
            let began = if resource == "pods" {
                self.began.get()
            } else {
                None
            };
            let due = began
                .map_or(0, |began| {
                    (began.elapsed().as_secs_f64() * self.rate as f64) as usize
                })
                .min(self.events)
                .min(next + 32);
            let mut out = Vec::new();
            for event in next..due {
                let (kind, pod, ready) = (self.script)(event, self.pods);
                out.extend_from_slice(format!(r#"{{"type":"{kind}","object":"#).as_bytes());
                self.stamps[if ready { 2 } else { 3 }]
                    .print([pod % self.pods / self.pods_each, pod, event + 1], &mut out);
                out.extend_from_slice(b"}\n");
            }
            connection.chunk(&out)?;
            if due < next + 32 {
                std::thread::sleep(Duration::from_millis(if began.is_some() { 1 } else { 20 }));
            }
            next = next.max(due);
            self.sent.fetch_max(next, Relaxed);
        }
        Ok(())
    }
}
