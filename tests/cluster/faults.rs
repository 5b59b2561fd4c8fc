//! Bad links and a sick API server.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use fastrand::Rng;
use serde_json::json;

use crate::Cluster;
use crate::harness::{
    ControlPlane, Deployment, Fault, Namespace, Options, Request, eventually, eventually_eq,
    resident_kib,
};

tests![
    a_silent_link_turns_stale_refuses_writes_and_recovers,
    a_quiet_namespace_never_looks_stale,
    an_api_server_restart,
    an_expired_version_leads_to_a_fresh_list_with_no_ghosts,
    a_cut_in_the_version_request_costs_only_the_version,
    a_soak_of_faults,
    measure_a_soak_of_1200_faults,
    refusals_are_retried_after_a_pause,
    one_refusal_of_each_request_fails_nothing,
    an_undecodable_object_costs_only_itself,
    an_object_past_the_limit_is_refused,
];

fn a_silent_link_turns_stale_refuses_writes_and_recovers(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 3));
    let relay = ns.plane.relay();
    let screen = ns.program_via(&relay, "").in_terminal(140, 30);
    screen
        .expect_row(&["web", "3/3"])
        .press("+")
        .expect("replicas 3 → 4");
    relay.silence(true);
    ns.scale("web", 1);
    screen.expect("○ stale");
    // The age counts from the last sign of life, and not from when the silence was noticed.
    let age = |text: &str| {
        text.split_once("○ stale ")?
            .1
            .split_once('s')?
            .0
            .parse::<u64>()
            .ok()
    };
    let at_first = age(&screen.text()).unwrap();
    assert!((3..60).contains(&at_first), "{at_first}");
    screen.expect_that("the age to grow", |text| age(text) > Some(at_first));
    screen
        .expect("the view is not live")
        .press("\r")
        .escape()
        .expect_row(&["web", "3/3"]);
    let name_colour = screen.inspect(|screen| {
        (0..5).find_map(|row| {
            screen
                .cell(row, 1)
                .filter(|cell| cell.contents() == "w")
                .map(vt100::Cell::fgcolor)
        })
    });
    assert_eq!(name_colour, Some(vt100::Color::Idx(244)));
    screen.press("s").expect("The view is not live");
    relay.silence(false);
    screen
        .expect("● live")
        .expect_row(&["web", "complete", "1/1"])
        .expect("? no connection");
    assert!(relay.requests(Request::is_write).is_empty());
}

fn a_quiet_namespace_never_looks_stale(cluster: &Cluster) {
    let ns = cluster.namespace();
    let relay = ns.plane.relay();
    let watching = ns.program_via(&relay, "status --watch").spawn();
    let pod_watches =
        || relay.requests(|request| request.is_watch() && request.resource() == "pods");
    eventually_eq(3, || pod_watches().len());
    assert!(
        !watching.output().contains("stale"),
        "{}",
        watching.output()
    );
    // With 3 s for lateness, this is what notices a silent link within 15 s.
    assert!(
        pod_watches()
            .iter()
            .all(|(_, request)| request.path.contains("timeoutSeconds=11"))
    );
    assert_eq!(
        relay
            .requests(|request| !request.is_watch() && request.resource() == "pods")
            .len(),
        1
    );
}

fn an_api_server_restart(_: &Cluster) {
    let ns = Namespace::create(&Arc::new(ControlPlane::start(Options::default())));
    ns.deploy(Deployment::new("web", 3));
    let screen = ns.dashboard("");
    ns.plane.stop_api_server();
    screen.expect("○ stale").expect_row(&["web", "3/3"]);
    ns.run(&format!("status -s {}", ns.plane.client.url))
        .exited(4)
        .said("Connection refused");
    ns.plane.start_api_server();
    ns.scale("web", 2);
    screen
        .expect("● live")
        .expect_row(&["web", "complete", "2/2 0 0 0"]);
}

fn an_expired_version_leads_to_a_fresh_list_with_no_ghosts(cluster: &Cluster) {
    for gone in [Fault::expired(), Fault::status(410)] {
        let ns = cluster.namespace();
        ns.deploy(Deployment::new("web", 3));
        let relay = ns.plane.relay();
        let watching = ns.program_via(&relay, "status --watch").spawn();
        watching.expect("3/3");
        relay.silence(true);
        ns.scale("web", 1);
        eventually_eq(1, || ns.pods("web").len());
        let mut has_listed = false;
        relay.inject(move |request| {
            has_listed |= request.resource() == "pods" && !request.is_watch();
            if request.resource() == "pods" && !has_listed {
                gone.clone()
            } else {
                Fault::None
            }
        });
        relay.silence(false);
        relay.cut();
        watching.expect("web complete: 1/1 ready");
    }
}

fn a_cut_in_the_version_request_costs_only_the_version(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    let relay = ns.plane.relay();
    relay.inject(|request| {
        if request.path == "/version" {
            Fault::CutAfter(5)
        } else {
            Fault::None
        }
    });
    ns.program_via(&relay, "wait web").run().succeeded();
    let screen = ns.program_via(&relay, "").in_terminal(160, 30);
    screen.expect("● live");
    relay.inject(|_| Fault::CutAfter(0));
    relay.cut();
    screen
        .expect("○ stale")
        .expect("the connection was closed midway")
        .expect_row(&["web", "1/1"]);
}

fn a_soak_of_faults(cluster: &Cluster) {
    soak(&cluster.namespace(), 1, 40);
}

/// Backing off makes each client slow to meet faults, so six meet them side by side.
fn measure_a_soak_of_1200_faults(cluster: &Cluster) {
    std::thread::scope(|scope| {
        (0..6).for_each(|seed| drop(scope.spawn(move || soak(&cluster.namespace(), seed, 200))))
    });
}

/// Rounds of faults under churn. After each, the long-running model must come to equal a fresh
/// list.
fn soak(ns: &Namespace, seed: u64, wanted: usize) {
    let names = ["web", "api", "db"];
    names
        .iter()
        .for_each(|name| ns.deploy(Deployment::new(name, 4).stops_in(200)));
    let (relay, injected, mut random) = (
        ns.plane.relay(),
        Arc::new(AtomicUsize::new(0)),
        Rng::with_seed(seed),
    );
    let watching = ns.program_via(&relay, "status --watch -o json").spawn();
    watching.expect("workloads");
    let mut memory = Vec::new();
    while injected.load(Relaxed) < wanted || memory.len() < 2 {
        let (goal, count, mut dice) =
            (injected.load(Relaxed) + 20, injected.clone(), random.fork());
        relay.inject(move |request| {
            let fault = match dice.u32(..10) {
                0 => Fault::status(429),
                1 => Fault::status([500, 502, 503, 504][dice.usize(..4)]),
                2 => Fault::CutAfter(dice.usize(..if request.is_watch() { 9_000 } else { 60 })),
                3 if request.is_watch() => Fault::expired(),
                4 if request.is_watch() => Fault::status(410),
                3 | 4 if request.resource() == "pods" => Fault::CutAfter(dice.usize(..9_000)),
                5 => Fault::Lag(Duration::from_millis(dice.u64(..600))),
                6 => Fault::LoseRequest,
                _ => return Fault::None,
            };
            count.fetch_add(1, Relaxed);
            fault
        });
        while injected.load(Relaxed) < goal {
            let (name, before) = (names[random.usize(..3)], relay.requests(|_| true).len());
            match random.u32(..3) {
                0 => ns.release(name, &random.u32(..3).to_string()),
                1 => ns.scale(name, random.u32(2..8)),
                _ => ns.active(name).iter().take(1).for_each(|pod| {
                    ns.delete(&format!("pods/{pod}"), json!({"gracePeriodSeconds": 0}))
                }),
            }
            relay.cut();
            eventually_eq(true, || relay.requests(|_| true).len() > before + 2);
        }
        relay.inject(|_| Fault::None);
        eventually(|| {
            let (mut fresh, mut ours) = (ns.run("status -o json").json(), watching.last_json());
            // Only a watcher has seen pods stop, and it names the relay as its context.
            for status in [&mut fresh, &mut ours] {
                let workloads = status["workloads"].as_array_mut().into_iter().flatten();
                for workload in workloads {
                    workload["stops"].take();
                    workload["context"].take();
                }
            }
            let at_rest = fresh["workloads"]
                .as_array()
                .unwrap()
                .iter()
                .all(|workload| workload["state"] == "complete");
            (at_rest && ours == fresh)
                .then_some(())
                .ok_or(format!("seed {seed}:\n{ours}\n{fresh}"))
        });
        memory.push(resident_kib(watching.child.id(), "VmRSS"));
    }
    // Every round lists again and again, and must hold on to none of it.
    let growth = memory.last().unwrap().saturating_sub(memory[0]);
    assert!(
        growth < 2_048,
        "seed {seed}: resident KiB after each round {memory:?}"
    );
    if wanted > 100 {
        println!(
            "seed {seed}: {} faults, and resident KiB after each round {memory:?}",
            injected.load(Relaxed)
        );
    }
}

fn refusals_are_retried_after_a_pause(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    for (code, least_pause) in [
        (429, Duration::from_secs(1)),
        (500, Duration::from_millis(100)),
    ] {
        let (relay, mut refusals) = (ns.plane.relay(), 0..3);
        relay.inject(move |request| {
            if request.resource() == "pods" && refusals.next().is_some() {
                Fault::status(code)
            } else {
                Fault::None
            }
        });
        ns.program_via(&relay, "status")
            .run()
            .succeeded()
            .said("1/1");
        let lists = relay.requests(|request| request.resource() == "pods" && !request.is_watch());
        assert!(
            lists.len() == 4
                && lists
                    .windows(2)
                    .all(|pair| pair[1].0 - pair[0].0 >= least_pause)
        );
    }
}

fn one_refusal_of_each_request_fails_nothing(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    ns.create_workload(&Deployment::stateful_set("db", 1));
    let busy = Fault::Answer(429, "Too many requests, please try again later.\n".into());
    let runs = [
        ("wait", &busy, "2 workloads complete"),
        ("wait", &Fault::status(503), "2 workloads complete"),
        ("status", &busy, "sts/db"),
        ("status", &Fault::status(500), "sts/db"),
        ("scale web --replicas 2 --yes", &busy, "replicas 1 → 2"),
    ];
    for (command, fault, words) in runs {
        let (relay, fault, mut seen) = (ns.plane.relay(), fault.clone(), Vec::new());
        relay.inject(move |request| {
            let key = (request.resource().to_owned(), request.method.clone());
            if seen.contains(&key) {
                return Fault::None;
            }
            seen.push(key);
            fault.clone()
        });
        ns.program_via(&relay, command)
            .run()
            .succeeded()
            .said(words);
    }
    assert_eq!(ns.replicas("web"), 2);

    let relay = ns.plane.relay();
    relay.inject(move |it| {
        if it.is_write() {
            busy.clone()
        } else {
            Fault::None
        }
    });
    ns.program_via(&relay, "scale web --replicas 3 --yes --request-timeout 3s")
        .run()
        .exited(1)
        .said("not done")
        .said("Too many requests, please try again later.");
}

fn an_undecodable_object_costs_only_itself(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 3));
    let pods = ns.active("web");
    let report = |pod: &str, restarts| {
        let container =
            crate::harness::container_status("app", true, restarts, json!({"running": {}}));
        ns.set_status(pod, json!({"containerStatuses": [container]}));
    };
    report(&pods[0], 666);
    let relay = ns.plane.relay();
    relay.inject(|_| {
        let spoil = |text: String| {
            text.replace(r#""restartCount":666"#, r#""restartCount":"many""#)
                .replace(r#""phase":"Running""#, r#""phase":"Floating","new":[{}]"#)
        };
        Fault::Rewrite(spoil)
    });
    let screen = ns.program_via(&relay, "").in_terminal(140, 30);
    screen.expect("1 unreadable").expect_row(&["web", "2/3"]);
    report(&pods[1], 666);
    screen.expect("2 unreadable").expect("● live");
    pods.iter().for_each(|pod| report(pod, 667));
    screen
        .expect_gone("unreadable")
        .expect_row(&["web", "complete", "3/3"]);
}

fn an_object_past_the_limit_is_refused(cluster: &Cluster) {
    let ns = cluster.namespace();
    let relay = ns.plane.relay();
    let endless = format!(
        r#"{{"metadata":{{"resourceVersion":"1"}},"items":[{{"secret":"{}"#,
        "x".repeat(17 << 20)
    );
    relay.inject(move |request| {
        if request.resource() == "pods" {
            Fault::Answer(200, endless.clone())
        } else {
            Fault::None
        }
    });
    let screen = ns.program_via(&relay, "").in_terminal(140, 30);
    screen.expect("larger than the limit of 16 MiB");
    relay.inject(|_| Fault::Answer(200, "<html>log in to the VPN</html>".into()));
    let result = ns
        .program_via(&relay, "status")
        .run()
        .exited(4)
        .said("not that of a Kubernetes API");
    assert_eq!(
        (result.stdout.as_str(), result.stderr.lines().count()),
        ("", 1)
    );
}
