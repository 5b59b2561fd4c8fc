//! The whole output of the commands for every kind, pinned in `snapshots/`.
//!
//! The binary reads `objects.json`, as a real control plane returned it, from a server whose
//! clock stands still.
#![allow(clippy::unwrap_used, clippy::expect_used)]

#[path = "../harness/mod.rs"]
mod harness;
mod record;
mod server;

use harness::name_of;
use server::Recorded;

/// One workload of each kind, and more where a kind has more states.
const TARGETS: [&str; 14] = [
    "deploy/web",
    "deploy/stuck",
    "deploy/draining",
    "deploy/held",
    "deploy/paused",
    "deploy/quota",
    "sts/db",
    "sts/broken",
    "ds/agent",
    "job/seed",
    "rs/bare",
    "rc/legacy",
    "dc/shift",
    "ro/canary",
];

const COMMANDS: [&str; 22] = [
    "status TARGET",
    "history TARGET",
    "history TARGET --diff 1 2",
    "scale TARGET --replicas 6 --dry-run",
    "scale TARGET --replicas 1 --dry-run",
    "scale TARGET --replicas 0 --dry-run",
    "cost POD --set -5 --dry-run",
    "remove POD --dry-run",
    "bounds TARGET --min 4 --dry-run",
    "policy TARGET termination-complete --dry-run",
    "policy TARGET termination-started --dry-run",
    "policy TARGET recreate --dry-run",
    "undo TARGET --dry-run",
    "undo TARGET --lift-policy --dry-run",
    "pause TARGET --dry-run",
    "resume TARGET --dry-run",
    "restart TARGET --dry-run",
    "replace POD --dry-run",
    "nudge TARGET --dry-run",
    "annotate TARGET note=1 --dry-run",
    "set image TARGET app=app:9 --dry-run",
    "set resources TARGET --limits memory=1Gi --dry-run",
];

#[test]
#[cfg_attr(windows, ignore = "the pinned commands are for a POSIX shell")]
fn the_whole_namespace() {
    let recorded = Recorded::serve();
    let commands = [
        "status",
        "status --finished",
        "cost --node node-a --set 9 --dry-run",
    ];
    insta::assert_snapshot!(
        "namespace",
        transcript(&recorded, commands.map(String::from))
    );
}

#[test]
#[cfg_attr(windows, ignore = "the pinned commands are for a POSIX shell")]
fn every_command_on_every_kind() {
    let recorded = Recorded::serve();
    let of_target = |target: &str| {
        let (_, name) = target.split_once('/').unwrap();
        let pods = recorded.objects["pods"].as_array().unwrap();
        let pod = pods
            .iter()
            .find(|pod| pod["metadata"]["labels"]["app"] == name)
            .unwrap();
        let commands = COMMANDS.map(|command| {
            command
                .replace("TARGET", target)
                .replace("POD", name_of(pod))
        });
        transcript(&recorded, commands)
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    for targets in TARGETS.chunks(cores) {
        let transcripts = std::thread::scope(|scope| {
            let runs = targets
                .iter()
                .map(|target| scope.spawn(|| of_target(target)));
            Vec::from_iter(
                Vec::from_iter(runs)
                    .into_iter()
                    .map(|run| run.join().unwrap()),
            )
        });
        for (target, transcript) in targets.iter().zip(transcripts) {
            insta::assert_snapshot!(target.replace('/', "_"), transcript);
        }
    }
}

/// Each command in text and, where that worked, in JSON.
fn transcript(recorded: &Recorded, commands: impl IntoIterator<Item = String>) -> String {
    let mut transcript = String::new();
    for command in commands {
        for format in ["", " -o json"] {
            let result = recorded.run(&format!("{command}{format}"));
            transcript += &format!("$ rollout-top {command}{format}\n");
            transcript += &format!("{}{}exit {}\n\n", result.stdout, result.stderr, result.code);
            if result.code != 0 {
                break;
            }
        }
    }
    recorded.without_what_varies(&transcript)
}
