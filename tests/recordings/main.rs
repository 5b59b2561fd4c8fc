//! Recordings of real rollouts, judged again with no control plane. The folder that one is in says
//! what must come of it: `healthy`, or the id of the cause that blocks it.
#![allow(clippy::unwrap_used)]

#[path = "../harness/mod.rs"]
mod harness;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use harness::{BROKEN, HEALTHY};
use serde_json::Value;

const SAMPLE: &str = "tests/recordings/format-1.jsonl";

fn run(arguments: &str, file: &Path) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rollout-top"));
    command
        .env_clear()
        .args(arguments.split(' '))
        .arg(file)
        .output()
        .unwrap()
}

fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap()
}

fn scenarios() -> Vec<PathBuf> {
    let found = walkdir::WalkDir::new("tests/recordings")
        .min_depth(2)
        .into_iter();
    let files = found.map(|entry| entry.unwrap().into_path());
    files
        .filter(|file| file.extension().is_some_and(|it| it == "jsonl"))
        .collect()
}

#[test]
fn each_recording_gets_the_verdict_of_its_folder() {
    assert!(scenarios().len() >= 40);
    for file in scenarios() {
        let report = run("report -o json --from", &file);
        let report: Value = serde_json::from_slice(&report.stdout).unwrap();
        let workloads = report["recording"]["workloads"].as_array().unwrap();
        let states = workloads.iter().map(|it| it["states"].as_array().unwrap());
        let context = format!(
            "{}: {}",
            file.display(),
            report["markdown"].as_str().unwrap()
        );
        let verdict = file
            .parent()
            .unwrap()
            .file_name()
            .unwrap()
            .to_str()
            .unwrap();
        let mut last = states.clone().map(|states| states.last().unwrap());
        if verdict == "healthy" {
            assert!(
                states.flatten().all(|it| it["blockedBy"].is_null()),
                "{context}"
            );
            assert!(last.all(|it| it["state"] == "complete"), "{context}");
        } else {
            assert!(last.any(|it| it["blockedBy"] == verdict), "{context}");
        }
    }
}

#[test]
fn every_story_is_recorded_and_the_awkward_say_what_they_wait_for() {
    let folder = Path::new("tests/recordings");
    for story in BROKEN {
        let file = folder.join(story.expected).join(story.file_name());
        assert!(file.exists(), "{}", file.display());
    }
    for story in HEALTHY {
        let file = folder.join("healthy").join(story.file_name());
        assert!(file.exists(), "{}", file.display());
        if story.expected.is_empty() {
            continue;
        }
        let seconds = (5..).step_by(5);
        let outputs = seconds.map(|at| run(&format!("status --at +{at}s --from"), &file));
        let mut until_the_end = outputs.take_while(|output| output.status.success());
        let says_it = until_the_end.any(|output| text(&output.stdout).contains(story.expected));
        assert!(says_it, "{}: no {:?}", file.display(), story.expected);
    }
}

#[test]
fn format_1_opens_whole() {
    let commands = ["status --at +10s --from", "status --from", "report --from"];
    let outputs = commands.map(|command| {
        let Output { stdout, stderr, .. } = run(command, SAMPLE.as_ref());
        format!("$ {command}\n{}{}", text(&stderr), text(&stdout))
    });
    insta::assert_snapshot!(outputs.join("\n"));
}

#[test]
fn format_2_opens_whole() {
    let commands = ["status web --from", "report --from"];
    let outputs = commands.map(|command| {
        let sample = "tests/recordings/format-2.jsonl";
        let Output { stdout, stderr, .. } = run(command, sample.as_ref());
        format!("$ {command}\n{}{}", text(&stderr), text(&stdout))
    });
    insta::assert_snapshot!(outputs.join("\n"));
}

fn status_of(content: impl AsRef<[u8]>) -> Output {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, content).unwrap();
    run("status -o json --from", file.path())
}

#[test]
fn a_file_as_people_save_it_or_as_a_kill_leaves_it_says_the_same() {
    let sample = std::fs::read_to_string(SAMPLE).unwrap();
    let resorted = sample
        .lines()
        .map(|line| format!("{}\n", line.parse::<Value>().unwrap()));
    let variants = [
        format!("\u{feff}{}", sample.replace('\n', "\r\n")),
        sample.replace('\n', "\n\n"),
        sample.trim_end().into(),
        resorted.collect(),
        format!("{sample}{{\"at\":\"2099-01-01T00:0"),
    ];
    let expected = status_of(&sample);
    assert!(expected.status.success());
    for (index, variant) in variants.iter().enumerate() {
        assert_eq!(status_of(variant), expected, "variant {index}");
    }
}

#[test]
fn what_cannot_be_opened_is_one_line_that_says_why() {
    let sample = std::fs::read_to_string(SAMPLE).unwrap();
    let mut lines: Vec<&str> = sample.lines().collect();
    let header = lines[0];
    let cases = [
        (String::new(), "it is empty"),
        (
            "{\"kind\": \"List\"}\n".into(),
            "does not begin with the header",
        ),
        (
            sample.replacen("\"version\":1", "\"version\":3", 1),
            "upgrade rollout-top",
        ),
        (
            sample.replace("\"replicas\":3", "\"replicas\":[]"),
            "its object cannot be decoded",
        ),
        (format!("{header}\n"), "before the cluster had answered"),
        (
            sample.replacen("\"type\":\"LINK\"", "\"type\":LINK", 1),
            "line 2 is damaged",
        ),
        (
            format!("{header}\n{}", " ".repeat(17 << 20)),
            "line 2 is past the limit of 16 MiB",
        ),
        (
            {
                lines[1..].reverse();
                lines.join("\n")
            },
            "is earlier than the one before",
        ),
    ];
    let huge = tempfile::NamedTempFile::new().unwrap();
    huge.as_file().set_len((1 << 30) + 1).unwrap();
    let outputs = cases.map(|(content, why)| (status_of(content), why));
    let outputs = outputs.into_iter().chain([
        (run("replay", huge.path()), "past the limit of 1 GiB"),
        (run("report --from", "tests".as_ref()), "it is not a file"),
    ]);
    for (output, why) in outputs {
        let error = text(&output.stderr);
        assert!(
            error.contains(why) && error.lines().count() == 1,
            "{why}: {error}"
        );
        assert_eq!(output.status.code(), Some(4));
    }
    let late = run("status --at +1h --from", SAMPLE.as_ref());
    assert!(
        text(&late.stderr).contains("the recording runs from") && late.status.code() == Some(2)
    );
}

#[test]
fn fuzzed_recordings_open_or_are_refused_and_never_reach_the_terminal() {
    let sample = std::fs::read_to_string(SAMPLE).unwrap();
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut lines: Vec<String> = sample.lines().map(String::from).collect();
        for _ in 0..8 {
            let index = random.usize(..lines.len());
            match random.u8(..3) {
                0 => drop(lines.remove(index.max(1))),
                1 => lines[index] = lines[index].replace("web", r"\u001b[2Jweb"),
                _ => lines[index] = lines[index].replace(":1", ":4294967295"),
            }
        }
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, lines.join("\n")).unwrap();
        let output = run("report --from", file.path());
        assert!(
            matches!(output.status.code(), Some(0 | 4)),
            "seed {seed}: {output:?}"
        );
        assert!(
            ![output.stdout, output.stderr].concat().contains(&0x1b),
            "seed {seed}"
        );
    }
}
