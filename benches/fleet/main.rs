//! `cargo bench --bench fleet`: rollout-top, and k9s and sofka if they are on PATH, on a real API
//! server with 10,000 pods in 200 Deployments, each with a Service. `FLEET_BASELINE` names another
//! build of rollout-top to compare with.
#![allow(clippy::unwrap_used)]

mod at_scale;
#[path = "../../tests/harness/mod.rs"]
mod harness;
#[path = "../support/mod.rs"]
mod support;

use serde_json::json;
use std::io::{BufRead, BufReader};
use std::sync::Arc;
use std::time::Duration;

use harness::{ControlPlane, Fault, Namespace, Options, Program, Terminal, eventually_eq};
use std::sync::atomic::Ordering::Relaxed;
use support::slow_link::SlowLink;
use support::{cpu_time, mebibytes, percentile, seconds};

const DEPLOYMENTS: usize = 200;
const PODS_EACH: usize = 50;
const ROUNDS: usize = 21;
const SLOW_ROUNDS: usize = 5;
const IDLE: Duration = Duration::from_secs(30);
const FIRST_POD: &str = "app-000-7d9f55c4b8-00000";

type Part = (&'static str, fn(&Namespace));

struct Contender {
    name: &'static str,
    program: Program,
    /// What is on screen once everything has loaded, and once the first pod is not ready.
    loaded: &'static [&'static str],
    unready: &'static str,
}

fn main() -> Result<(), String> {
    harness::find_or_install()?;
    let ns = Namespace::named(
        &Arc::new(ControlPlane::start(Options {
            without_controllers: true,
            ..Options::default()
        })),
        "fleet",
    );
    let create = |index| {
        support::create(
            &ns,
            &format!("app-{index:03}"),
            (0..PODS_EACH).map(|pod| format!("{pod:05}")),
        )
    };
    std::thread::scope(|scope| {
        (0..4).for_each(|worker| {
            drop(scope.spawn(move || (worker..DEPLOYMENTS).step_by(4).for_each(create)))
        })
    });
    expose(&ns, 0..DEPLOYMENTS);
    // Set this to profile against the fleet by hand.
    if let Ok(minutes) = std::env::var("FLEET_MINUTES") {
        println!("KUBECONFIG={}", ns.kubeconfig.display());
        std::thread::sleep(Duration::from_secs(60 * minutes.parse::<u64>().unwrap()));
        return Ok(());
    }
    let parts: [Part; 8] = [
        ("peers", compare),
        ("lists", ways_to_list),
        ("slow-link", over_a_slow_link),
        ("server", load_on_the_server),
        ("contexts", at_scale::contexts),
        ("first-rows", at_scale::first_rows),
        ("nodes", at_scale::nodes),
        ("services", more_services),
    ];
    let chosen = std::env::var("FLEET_PARTS").ok();
    for (name, part) in parts {
        if chosen
            .as_ref()
            .is_none_or(|it| it.split(',').any(|it| it == name))
        {
            part(&ns);
        }
    }
    Ok(())
}

/// The Services go round the Deployments.
fn expose(ns: &Namespace, services: std::ops::Range<usize>) {
    for index in services {
        let selector = json!({"app": format!("app-{:03}", index % DEPLOYMENTS)});
        let ports = json!({"ports": [{"port": 80, "targetPort": "app"}]});
        ns.expose(&format!("app-{index:03}"), selector, ports);
    }
}

fn baseline(ns: &Namespace, arguments: &str) -> Option<Program> {
    let program = Program::new(std::env::var_os("FLEET_BASELINE")?, arguments);
    Some(program.variable("KUBECONFIG", &ns.kubeconfig))
}

fn more_services(ns: &Namespace) {
    println!("\n| Services | CPU to load | Peak memory |\n|---|---|---|");
    let (ours, mut made) = (&contenders(ns)[0], DEPLOYMENTS);
    for services in [1, 5, 10].map(|times| times * DEPLOYMENTS) {
        expose(ns, std::mem::replace(&mut made, services)..services);
        let runs = [(); ROUNDS].map(|()| {
            let (_, terminal) = start(ours);
            (
                cpu_time(terminal.pid()).as_secs_f64(),
                mebibytes(terminal.pid(), "VmHWM"),
            )
        });
        let (cpu, peak) = (
            percentile(runs.map(|it| it.0), 50),
            percentile(runs.map(|it| it.1), 50),
        );
        println!("| {services} | {cpu:.3} s | {peak:.1} MiB |");
    }
}

fn contenders(ns: &Namespace) -> Vec<Contender> {
    let home = ns.plane.folder.join("home");
    for (file, setting) in [
        ("k9s/config.yaml", "k9s:\n  skipLatestRevCheck: true\n"),
        ("sofka/config.toml", "update_check = false\n"),
    ] {
        let path = home.join(".config").join(file);
        std::fs::create_dir_all(path.parent().unwrap())
            .and_then(|()| std::fs::write(path, setting))
            .unwrap();
    }
    let peer = |name, arguments, loaded| {
        let path = std::env::split_paths(&std::env::var_os("PATH")?)
            .map(|folder| folder.join(name))
            .find(|path| path.exists())?;
        let program = Program::new(path, arguments)
            .variable("KUBECONFIG", &ns.kubeconfig)
            .variable("HOME", &home)
            .variable("USER", "bench");
        Some(Contender {
            name,
            program,
            loaded,
            unready: "0/2",
        })
    };
    let ours = Contender {
        name: "rollout-top",
        program: ns.program(""),
        loaded: &["● live"],
        unready: "49/50",
    };
    let counts = &["[10000]", "[10,000]"][..];
    [
        Some(ours),
        baseline(ns, "").map(|program| Contender {
            name: "the baseline",
            program,
            loaded: &["● live"],
            unready: "49/50",
        }),
        peer("sofka", "pods -n fleet", counts),
        peer("k9s", "--splashless -c pods -n fleet", counts),
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn start(contender: &Contender) -> (f64, Terminal) {
    seconds(|| {
        let terminal = contender.program.in_terminal(160, 45);
        terminal.expect_that("a full screen", |screen| {
            contender.loaded.iter().any(|sign| screen.contains(sign))
        });
        terminal
    })
}

/// Seconds and bytes, with the answer read and not parsed.
fn raw_list(ns: &Namespace, query: &str, header: (&str, &str)) -> (f64, usize) {
    seconds(|| {
        let request = ns.plane.client.agent.get(format!(
            "{}{}",
            ns.plane.client.url,
            ns.path(&format!("pods?{query}"))
        ));
        let response = request
            .header("Authorization", "Bearer admin-token")
            .header(header.0, header.1)
            .call()
            .unwrap();
        let mut body = BufReader::with_capacity(256 << 10, response.into_body().into_reader());
        if query.contains("watch") {
            return body
                .split(b'\n')
                .take(DEPLOYMENTS * PODS_EACH)
                .map(|line| line.unwrap().len() + 1)
                .sum();
        }
        std::io::copy(&mut body, &mut std::io::sink()).unwrap() as usize
    })
}

/// Each round runs everything once, so that a slow minute on the machine falls on all alike.
fn compare(ns: &Namespace) {
    let contenders = contenders(ns);
    let (mut raw, mut loads) = (Vec::new(), vec![Vec::new(); contenders.len()]);
    for _ in 0..ROUNDS {
        raw.push(raw_list(ns, "", ("Accept", "application/json")).0);
        for (contender, loads) in contenders.iter().zip(&mut loads) {
            let (time, terminal) = start(contender);
            let pid = terminal.pid();
            loads.push((time, cpu_time(pid).as_secs_f64(), mebibytes(pid, "VmHWM")));
        }
    }
    println!(
        "\n| | Time to a full screen | CPU to load | Peak memory | Idle CPU | Change to screen \
         |\n|---|---|---|---|---|---|"
    );
    println!(
        "| one raw JSON list, unparsed | {:.2} s | | | | |",
        percentile(raw, 50)
    );
    for (contender, loads) in contenders.iter().zip(loads) {
        let (_, terminal) = start(contender);
        std::thread::sleep(Duration::from_secs(5));
        let before = cpu_time(terminal.pid());
        std::thread::sleep(IDLE);
        let idle = 100.0 * (cpu_time(terminal.pid()) - before).as_secs_f64() / IDLE.as_secs_f64();
        let changes = (0..10).map(|round| {
            std::thread::sleep(Duration::from_millis(300 + 37 * round));
            let ready = round % 2 == 1;
            let shown = |screen: &str| screen.contains(contender.unready) != ready;
            seconds(|| {
                (
                    ns.set_status(FIRST_POD, support::status(ready)),
                    terminal.expect_that("the change", shown),
                )
            })
            .0
        });
        let change = 1_000.0 * percentile(changes, 50);
        let (time, cpu) = (
            percentile(loads.iter().map(|load| load.0), 50),
            percentile(loads.iter().map(|load| load.1), 50),
        );
        let peak = percentile(loads.iter().map(|load| load.2), 50);
        println!(
            "| {} | {time:.2} s | {cpu:.3} s | {peak:.1} MiB | {idle:.2}% | {change:.0} ms |",
            contender.name
        );
    }
}

fn ways_to_list(ns: &Namespace) {
    let json = ("Accept", "application/json");
    let streaming = "watch=true&sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true&timeoutSeconds=30";
    let ways = [
        ("JSON", "", json),
        ("JSON, gzip", "", ("Accept-Encoding", "gzip")),
        ("JSON, streaming list", streaming, json),
        (
            "protobuf",
            "",
            ("Accept", "application/vnd.kubernetes.protobuf"),
        ),
    ];
    println!("\n| One list of the pods, unparsed | Time | Size |\n|---|---|---|");
    for (name, query, header) in ways {
        let runs = [(); 3].map(|()| raw_list(ns, query, header));
        // Streaming lists need etcd 3.4.31 or 3.5.13. Without that, the answer is one error event.
        if runs[0].1 < DEPLOYMENTS * PODS_EACH {
            println!("| {name} | refused by this server | |");
            continue;
        }
        println!(
            "| {name} | {:.2} s | {:.1} MB |",
            percentile(runs.map(|run| run.0), 50),
            runs[0].1 as f64 / 1e6
        );
    }
}

fn over_a_slow_link(fleet: &Namespace) {
    let ns = Namespace::named(&fleet.plane, "small");
    for name in ["web", "api", "cart", "search"] {
        support::create(&ns, name, (0..PODS_EACH).map(|pod| format!("{pod:05}")));
        let ports = json!({"ports": [{"port": 80, "targetPort": "app"}]});
        ns.expose(name, json!({"app": name}), ports);
    }
    let link = SlowLink::to(&ns.plane.client.url);
    let via = |arguments: &str| format!("{arguments} --server {}", link.url);
    let mut commands = vec![
        ("kubectl get pods", ns.kubectl(&via("get pods"))),
        ("rollout-top status", ns.program(&via("status"))),
        (
            "kubectl rollout status deploy/web",
            ns.kubectl(&via("rollout status deploy/web")),
        ),
        ("rollout-top wait web", ns.program(&via("wait web"))),
        (
            "kubectl get pods, of 10,000",
            fleet.kubectl(&via("get pods")),
        ),
        (
            "rollout-top status, of 10,000",
            fleet.program(&via("status")),
        ),
    ];
    commands.extend(baseline(&ns, &via("wait web")).map(|it| ("the baseline's wait web", it)));
    // This fills kubectl's discovery cache.
    commands[0].1.run().succeeded();
    let mut runs = vec![Vec::new(); commands.len()];
    for _ in 0..SLOW_ROUNDS {
        for ((_, program), runs) in commands.iter().zip(&mut runs) {
            let (time, output) = seconds(|| program.command().output().unwrap());
            assert!(output.status.success(), "{output:?}");
            runs.push((
                time,
                link.connections.swap(0, Relaxed),
                link.down.bytes.swap(0, Relaxed),
            ));
        }
    }
    println!(
        "\n| At 150 ms and 20 Mbit/s, with 200 pods | Time | Connections | Received \
         |\n|---|---|---|---|"
    );
    for ((name, _), runs) in commands.iter().zip(runs) {
        let (time, (_, connections, bytes)) = (
            percentile(runs.iter().map(|run| run.0), 50),
            runs[SLOW_ROUNDS - 1],
        );
        println!(
            "| `{name}` | {time:.2} s | {connections} | {} kB |",
            bytes / 1_000
        );
    }
}

/// Counted at a relay, which also forces a second list.
fn load_on_the_server(ns: &Namespace) {
    let relay = ns.plane.relay();
    let mut counted = (0, 0);
    let mut report = |what: &str| {
        let (requests, bytes) = std::mem::replace(
            &mut counted,
            (relay.requests(|_| true).len(), relay.bytes()),
        );
        println!(
            "| {what} | {} | {:.1} kB |",
            counted.0 - requests,
            (counted.1 - bytes) as f64 / 1e3
        );
    };
    let open = |arguments| {
        let terminal = ns.program_via(&relay, arguments).in_terminal(160, 45);
        terminal.expect("● live");
        terminal
    };
    println!("\n| | Requests | Received |\n|---|---|---|");
    drop(open("deploy/app-007"));
    report("start-up with a TARGET");
    let terminal = open("");
    report("start-up");
    // Long enough for the longest watch to be renewed.
    std::thread::sleep(Duration::from_secs(240));
    report("four idle minutes");

    let until_stale = |what: &str| {
        relay.silence(true);
        let (time, _) = seconds(|| terminal.expect("stale"));
        println!("\nA silent link shows as stale after {time:.1} s, {what}.");
        relay.silence(false);
        relay.cut();
        terminal.expect("● live");
    };
    until_stale("with no dialog open");
    terminal.press("r").expect("enter apply");
    until_stale("with a dialog open");
    terminal.escape();

    let lists = || {
        relay
            .requests(|request| request.resource() == "pods" && !request.is_watch())
            .len()
    };
    let (before, mut listed) = (lists(), std::collections::HashSet::new());
    relay.inject(move |request| {
        listed.extend((!request.is_watch()).then(|| request.resource().to_owned()));
        if listed.contains(request.resource()) {
            Fault::None
        } else {
            Fault::expired()
        }
    });
    relay.cut();
    eventually_eq(true, || lists() > before);
    terminal.expect("● live");
    println!(
        "\nPeak memory through a second list of everything: {:.1} MiB",
        mebibytes(terminal.pid(), "VmHWM")
    );
}
