//! `check` beside `kubectl diff`, on 50 workloads over a slow link.
#![allow(clippy::unwrap_used, clippy::expect_used)]

#[path = "../tests/harness/mod.rs"]
mod harness;
mod support;

use std::sync::Arc;

use harness::{ControlPlane, Namespace, Options, Program};
use support::slow_link::SlowLink;
use support::{deployment, percentile, seconds};

const WORKLOADS: usize = 50;
const ROUNDS: usize = 3;

fn main() {
    harness::find_or_install().unwrap();
    let ns = Namespace::create(&Arc::new(ControlPlane::start(Options::default())));
    let before = Vec::from_iter((0..WORKLOADS).map(|it| deployment(&format!("app-{it}"), 2)));
    let manifests = Vec::from_iter(before.iter().map(|it| it.0.clone()));
    ns.apply(&manifests, "").succeeded();
    ns.run("wait").succeeded();
    let file = ns.write_release(&Vec::from_iter(before.into_iter().map(|it| it.tag("2").0)));

    let link = SlowLink::to(&ns.plane.client.url);
    let arguments = format!("-f {} --server {}", file.display(), link.url);
    // `kubectl diff` exits 1 when there are differences.
    let contenders: [(&str, Program, i32); 2] = [
        ("kubectl diff", ns.kubectl(&format!("diff {arguments}")), 1),
        ("check", ns.program(&format!("check {arguments}")), 0),
    ];
    for (name, program, code) in contenders {
        // The first run fills kubectl's discovery cache.
        let times = (0..=ROUNDS).map(|_| seconds(|| program.run().exited(code)).0);
        let times = Vec::from_iter(times).split_off(1);
        println!("{name}: {:.2} s", percentile(times, 50));
    }
}
