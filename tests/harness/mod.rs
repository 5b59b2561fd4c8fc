//! A real etcd, kube-apiserver and kube-controller-manager on loopback, with a scripted kubelet.
//! The tests, the playground and the benchmarks each use a part of it.
#![allow(dead_code, unused_imports, clippy::unwrap_used, clippy::expect_used)]

mod chart;
mod client;
pub mod contexts;
mod control_plane;
#[path = "../../src/demo/mod.rs"]
mod demo;
mod demo_server;
pub mod gitops;
mod http_server;
mod install;
mod issuer;
mod kubelet;
mod manifests;
mod metrics;
mod namespace;
mod pki;
mod plugin;
mod port;
mod process;
mod program;
mod relay;
pub mod release_stories;
mod stories;

mod terminal;
mod trace;
mod twin_outcome;
mod twin_story;
mod verdict;

use std::time::{Duration, Instant};

pub use chart::Chart;
pub use client::Client;
pub use control_plane::{ControlPlane, ID_TOKEN, Options};
pub use demo_server::DemoServer;
pub use http_server::{Connection, Request, Server};
pub use install::{HELM_3, HELM_4, find_or_install, helm, jq, program_folder};
pub use issuer::{EXPIRED_TOKEN, Issuer, replace_in_file};
pub use kubelet::{container_status, pod_status};
pub use manifests::{Deployment, kubeconfig};
pub use namespace::{
    Namespace, core_object, is_ready, is_terminating, labels_but_history, labels_but_notes, name_of,
};
pub use pki::Pki;
pub use plugin::Plugin;
pub use port::ReservedPort;
pub use process::{process_state, resident_kib};
pub use program::{Finished, Program, Running, send_signal};
pub use relay::{Fault, Relay};
pub use stories::{BROKEN, HEALTHY, Story};
pub use terminal::Terminal;
pub use trace::Trace;
pub use twin_outcome::{Excess, Outcome};
pub use twin_story::{Act, Told, TwinStory};
pub use verdict::{Verdict, agrees_with_kubectl, verdict_of_kubectl};

/// Long enough for a busy machine. No test is meant to come near it.
pub const TIMEOUT: Duration = Duration::from_secs(120);

const POLL: Duration = Duration::from_millis(40);

/// Polls until the check succeeds. On timeout it panics with the check's last complaint.
#[track_caller]
pub fn eventually<T>(mut check: impl FnMut() -> Result<T, String>) -> T {
    let deadline = Instant::now() + TIMEOUT;
    loop {
        let began = Instant::now();
        match check() {
            Ok(value) => return value,
            Err(complaint) if Instant::now() > deadline => panic!("gave up waiting: {complaint}"),
            // A check that runs a program must leave the controllers some of the machine.
            Err(_) => std::thread::sleep(began.elapsed().clamp(POLL, 10 * POLL)),
        }
    }
}

/// Polls until the value is the expected one.
#[track_caller]
pub fn eventually_eq<T: PartialEq + std::fmt::Debug>(expected: T, mut actual: impl FnMut() -> T) {
    eventually(|| {
        Some(actual())
            .filter(|actual| *actual != expected)
            .map_or(Ok(()), |actual| {
                Err(format!("{actual:?} is not {expected:?}"))
            })
    });
}
