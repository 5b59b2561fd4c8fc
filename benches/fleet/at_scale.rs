//! The fleet under many context names, with workloads in trouble, and among many nodes.

use serde_json::{Value, json};
use std::thread::sleep;
use std::time::Duration;

use super::harness::{Namespace, Program, Terminal, eventually_eq};
use super::support::{self, cpu_time, mebibytes, percentile, seconds};
use super::{IDLE, PODS_EACH, raw_list};

const ROUNDS: usize = 15;
const NODES: usize = 5_000;

fn full_screen(program: &Program) -> (f64, Terminal) {
    seconds(|| {
        let terminal = program.in_terminal(160, 45);
        terminal.expect("● live");
        terminal
    })
}

fn raw_json(ns: &Namespace) -> f64 {
    raw_list(ns, "", ("Accept", "application/json")).0
}

pub fn contexts(ns: &Namespace) {
    println!(
        "\n| Contexts | Time to a full screen | CPU to load | Peak memory | Idle CPU \
         |\n|---|---|---|---|---|"
    );
    // The server needs half a gigabyte for each list that it serves at once.
    for count in [1, 5, 10] {
        let names = (0..count).map(|index| ns.as_context(&format!("prod-{index:02}")));
        let kubeconfig = ns.write_contexts(&Vec::from_iter(names));
        // One server has to answer them all.
        let program = ns
            .program("--contexts * --request-timeout 1m")
            .variable("KUBECONFIG", kubeconfig);
        let (time, terminal) = full_screen(&program);
        let (pid, cpu) = (terminal.pid(), cpu_time(terminal.pid()).as_secs_f64());
        sleep(Duration::from_secs(5));
        let before = cpu_time(pid);
        sleep(IDLE);
        let idle = 100.0 * (cpu_time(pid) - before).as_secs_f64() / IDLE.as_secs_f64();
        let peak = mebibytes(pid, "VmHWM");
        println!("| {count} | {time:.2} s | {cpu:.2} s | {peak:.1} MiB | {idle:.2}% |");
    }
}

/// Their pods come last in the list of all pods.
pub fn first_rows(ns: &Namespace) {
    let set_ready = |is_ready: bool| {
        for name in ["app-197", "app-198", "app-199"] {
            ns.set_status(
                &format!("{name}-7d9f55c4b8-00000"),
                support::status(is_ready),
            );
            let ready = PODS_EACH - usize::from(!is_ready);
            let status = json!({"status": {"readyReplicas": ready, "availableReplicas": ready}});
            ns.patch(&format!("deployments/{name}/status"), status);
        }
    };
    set_ready(false);
    let rounds = [(); ROUNDS].map(|()| {
        let raw = raw_json(ns);
        let (first, terminal) = seconds(|| {
            let terminal = ns.program("").in_terminal(160, 45);
            terminal.expect_that("three counts", |screen| {
                screen.matches("49/50").count() >= 3
            });
            terminal
        });
        let rest = seconds(|| terminal.expect("● live")).0;
        [raw, first, first + rest]
    });
    set_ready(true);
    let [raw, first, full] = [0, 1, 2].map(|index| percentile(rounds.map(|it| it[index]), 50));
    println!("\n| Raw list | The three in trouble | A full screen |\n|---|---|---|");
    println!(
        "| {raw:.2} s | {first:.2} s, {:.2} × | {full:.2} s, {:.2} × |",
        first / raw,
        full / raw
    );
}

/// As a cloud's, with its labels and cached images.
fn node(index: usize) -> Value {
    let name = format!(
        "ip-10-{}-{}-7.eu-west-1.compute.internal",
        index / 250,
        index % 250
    );
    let mut labels = json!({"kubernetes.io/hostname": name, "topology.kubernetes.io/zone": format!("eu-west-1-{}", index % 3)});
    for label in 0..20 {
        labels[format!("example.com/label-{label}")] = json!(format!("value-{}", index % 8));
    }
    let image = |number| json!({"names": [format!("registry.example.com/team/app-{number}@sha256:{:064}", number)], "sizeBytes": 1});
    json!({
        "metadata": {"name": name, "labels": labels},
        "spec": {"providerID": format!("aws:///eu-west-1/i-{index:017}")},
        "status": {"capacity": {"cpu": "16", "memory": "64Gi", "pods": "110"}, "images": Value::from_iter((0..30).map(image))},
    })
}

pub fn nodes(ns: &Namespace) {
    let client = &ns.plane.client;
    // It has the first pod of each Deployment, and is listed last.
    client.send(
        "POST",
        "/api/v1/nodes",
        &json!({"metadata": {"name": "node-0"}, "spec": {"unschedulable": true}}),
    );
    println!(
        "\n| Nodes | Raw list | Time to a full screen | Until a drain shows | Peak memory \
         |\n|---|---|---|---|---|"
    );
    for count in [0, NODES] {
        (0..count).for_each(|index| drop(client.send("POST", "/api/v1/nodes", &node(index))));
        let rounds = [(); ROUNDS].map(|()| {
            let raw = raw_json(ns);
            let (full, terminal) = full_screen(&ns.program(""));
            let later = seconds(|| terminal.expect("is cordoned")).0;
            [raw, full, full + later, mebibytes(terminal.pid(), "VmHWM")]
        });
        let [raw, full, drain, peak] =
            [0, 1, 2, 3].map(|index| percentile(rounds.map(|it| it[index]), 50));
        println!("| {count} | {raw:.2} s | {full:.2} s | {drain:.2} s | {peak:.1} MiB |");
    }
    client.send("DELETE", "/api/v1/nodes", &json!({}));
    eventually_eq(json!([]), || {
        client.get("/api/v1/nodes?limit=1")["items"].take()
    });
}
