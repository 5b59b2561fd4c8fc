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
/// Fixed-width blanks: for a workload's number, a pod's, a resource version, a ReplicaSet's number
/// among all and among its workload's, a node's, and a count of replicas.
const BLANKS: [&str; 7] = [
    "9999991", "9999992", "9999993", "9999994", "9999995", "9999996", "9999997",
];
const COUNT: usize = 6;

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

    fn print(&self, numbers: [usize; 7], out: &mut Vec<u8>) {
        let start = out.len();
        out.extend_from_slice(self.json.as_bytes());
        for (at, which) in &self.blanks {
            let number = numbers[*which];
            let text = if *which == COUNT {
                format!("{number:7}")
            } else {
                format!("{number:07}")
            };
            out[start + at..][..7].copy_from_slice(text.as_bytes());
        }
    }
}

/// A pod watch event: its type, the pod's number, and whether it is ready.
type Script = fn(usize, usize) -> (&'static str, usize, bool);

#[derive(Clone, Copy)]
struct Shape {
    pods: usize,
    pods_each: usize,
    revisions_each: usize,
    /// So many of a workload's newest revisions share its pods.
    live_revisions: usize,
    warnings: usize,
}

impl Shape {
    const fn of(pods: usize, pods_each: usize) -> Self {
        Self {
            pods,
            pods_each,
            revisions_each: 1,
            live_revisions: 1,
            warnings: 0,
        }
    }

    fn workloads(self) -> usize {
        self.pods / self.pods_each
    }

    fn of_workload(self, workload: usize) -> [usize; 7] {
        [workload, 0, 0, 0, self.revisions_each, 0, self.pods_each]
    }

    fn of_revision(self, set: usize) -> [usize; 7] {
        let number = self.revisions_each - set % self.revisions_each;
        let is_live = set % self.revisions_each < self.live_revisions;
        let count = if is_live {
            self.pods_each / self.live_revisions
        } else {
            0
        };
        [set / self.revisions_each, 0, 0, set, number, 0, count]
    }

    fn of_pod(self, pod: usize, version: usize) -> [usize; 7] {
        let workload = pod % self.pods / self.pods_each;
        let set = workload * self.revisions_each + pod % self.live_revisions;
        [workload, pod, version, set, 0, pod * 7 % 499, 0]
    }
}

struct Replay {
    /// A Deployment, a ReplicaSet, a ready pod, an unready one, and a Warning about it.
    stamps: [Stamp; 5],
    shape: Shape,
    script: Script,
    events: usize,
    rate: usize,
    began: OnceLock<Instant>,
    sent: AtomicUsize,
}

fn main() -> Result<(), String> {
    harness::find_or_install()?;
    let samples = samples();
    let replay = |shape, script, events, rate| {
        Arc::new(Replay {
            stamps: samples.clone().map(Stamp::new),
            shape,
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

    let usual = Shape::of(15_000, 30);
    let shapes = [
        usual,
        Shape::of(150_000, 300),
        Shape::of(15_000, 3),
        Shape {
            revisions_each: 10,
            ..usual
        },
        Shape {
            revisions_each: 100,
            ..usual
        },
        Shape {
            warnings: 15_000,
            ..usual
        },
        Shape {
            warnings: 150_000,
            ..usual
        },
        Shape::of(150_000, 30),
    ];
    println!(
        "\n| Pods | Deployments | ReplicaSets | Warnings | CPU to load | Peak memory |\n|--:|--:|--:|--:|--:|--:|"
    );
    for shape in shapes {
        let (_server, terminal) = open(&replay(shape, flap, 0, 0));
        let (cpu, peak) = (cpu_at_rest(&terminal), mebibytes(terminal.pid(), "VmHWM"));
        let Shape {
            pods,
            revisions_each,
            warnings,
            ..
        } = shape;
        let (workloads, sets) = (shape.workloads(), shape.workloads() * revisions_each);
        println!("| {pods} | {workloads} | {sets} | {warnings} | {cpu:.2} s | {peak:.0} MiB |");
    }
    let mid_rollout = Shape {
        revisions_each: 2,
        live_revisions: 2,
        ..Shape::of(5_000, 5_000)
    };
    scale_down_preview(&replay(mid_rollout, flap, 0, 0));
    println!(
        "\n| At {STORM_RATE} events a second | Key, median | Key, 99th percentile | Last event shown after | Peak memory |\n|---|---|---|---|---|"
    );
    // The storms end part of the way into a pass, on a figure that a dropped event would change.
    let overview = ["▌app-0000001", "▌app-0000000"];
    storm(
        "the overview of 150,000 pods",
        &replay(Shape::of(150_000, 30), flap, 303_690, STORM_RATE),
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
        &replay(Shape::of(10_000, 10_000), flap, 301_234, STORM_RATE),
        "\r",
        pods,
        "8766/10000",
    );
    churn(&replay(usual, replace, 720_000, usize::MAX));
    Ok(())
}

fn samples() -> [String; 5] {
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
                &format!(
                    "00000000-0000-4000-800{kind}-00000{}",
                    BLANKS[[0, 3, 1][kind]]
                ),
            );
            json = json.replace(
                &format!("\"resourceVersion\":{}", metadata["resourceVersion"]),
                &format!("\"resourceVersion\":\"1{}\"", BLANKS[2]),
            );
        }
        let blanks = [
            (r#"eplicas":1"#, format!(r#"eplicas":{}"#, BLANKS[COUNT])),
            (r#"revision":"1""#, format!(r#"revision":"{}""#, BLANKS[4])),
            ("1.24.3", BLANKS[4].to_owned()),
            ("node-0", format!("node-{}", BLANKS[5])),
        ];
        blanks
            .iter()
            .fold(json.trim_end().to_owned(), |json, (from, to)| {
                json.replace(from, to)
            })
    };
    let [deployment, replica_set, ready] = paths.each_ref().map(read);
    ns.set_status(&pod, support::status(false));
    ns.post_event(
        &pod,
        "Warning",
        "Unhealthy",
        "Readiness probe failed: connection refused",
        3,
    );
    let event = ns.list("events").remove(0);
    let own_uid = format!("00000000-0000-4000-8003-00000{}", BLANKS[2]);
    let warning = read(&format!("events/{}", harness::name_of(&event)))
        .replace(event["metadata"]["uid"].as_str().unwrap(), &own_uid);
    [deployment, replica_set, ready, read(&paths[2]), warning]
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

/// Events are still loading when the view turns live.
fn cpu_at_rest(terminal: &Terminal) -> f64 {
    let mut before = Duration::MAX;
    loop {
        let now = cpu_time(terminal.pid());
        if std::mem::replace(&mut before, now) == now {
            return now.as_secs_f64();
        }
        std::thread::sleep(Duration::from_millis(200));
    }
}

fn scale_down_preview(replay: &Arc<Replay>) {
    let (_server, terminal) = open(replay);
    terminal.press("s").expect("Replicas");
    let delays: Vec<f64> = (0..40)
        .map(|round| {
            std::thread::sleep(Duration::from_millis(50));
            let count = 1_000 + 97 * round;
            let shown = format!("5000 → {count}");
            1_000.0 * seconds(|| terminal.press(&format!("\x15{count}")).expect(&shown)).0
        })
        .collect();
    println!(
        "\nA count typed mid-rollout, with 5,000 pods on 499 nodes, shows its preview after {:.0} ms at the median, and {:.0} ms at most.",
        percentile(delays.clone(), 50),
        percentile(delays, 100)
    );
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
                parameter("limit").unwrap_or(self.shape.pods),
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
        let shape = self.shape;
        let (stamp, total) = match resource {
            "deployments" => (0, shape.workloads()),
            "replicasets" => (1, shape.workloads() * shape.revisions_each),
            "pods" => (2, shape.pods),
            "events" => (4, shape.warnings),
            _ => (0, 0),
        };
        let numbers = |index| match stamp {
            0 => shape.of_workload(index),
            1 => shape.of_revision(index),
            _ => shape.of_pod(index % shape.pods, index),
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
            self.stamps[stamp].print(numbers(index), &mut out);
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
                let (kind, pod, ready) = (self.script)(event, self.shape.pods);
                out.extend_from_slice(format!(r#"{{"type":"{kind}","object":"#).as_bytes());
                self.stamps[if ready { 2 } else { 3 }]
                    .print(self.shape.of_pod(pod, event + 1), &mut out);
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
