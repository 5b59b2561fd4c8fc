//! `wait --fail-fast=0s` on recordings of real rollouts, by their own clock. The folder that a
//! recording is in names the cause that must fail it, or is `healthy`.

use serde_json::{Value, json};
use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use super::args::Goal;
use super::awaited::Terms;
use super::verdict::Wait;
use crate::cli::output::{Format, Printout};
use crate::model::{Health, Scope};
use crate::recording::Player;
use crate::run::live::TICK;

fn text(printout: Printout) -> String {
    match printout {
        Printout::Text(text) => text,
        Printout::Document(document) | Printout::Event(document) => document.to_string(),
    }
}

/// The lines on the way, and the conclusion.
fn wait_on(recording: &Path, format: Format) -> (Vec<String>, String) {
    let (mut player, mut session) = Player::open(recording, Scope::default()).unwrap();
    let (mut now, end) = player.span();
    let terms = Terms {
        is_strict: false,
        goal: Goal::Complete,
        revision: None,
        fail_fast: Some(Duration::ZERO),
    };
    let (mut wait, mut lines) = (None, Vec::new());
    while now < end {
        now = now + TICK;
        player.play_to(now, &mut session).unwrap();
        let has_loaded = session.model.health() == Health::Live && !session.model.is_loading();
        if wait.is_none() && has_loaded {
            wait = Some(Wait::new(&session, Vec::new(), terms, format));
        }
        if let Some(wait) = &mut wait
            && let Some(verdict) = wait.update(&session, &mut lines)
        {
            let conclusion = wait.conclusion(&verdict, &session, &HashMap::new());
            return (lines.into_iter().map(text).collect(), text(conclusion));
        }
    }
    panic!("{} ends with no verdict", recording.display());
}

#[test]
fn awkward_rollouts_pass_and_broken_ones_fail_with_their_cause_and_evidence() {
    let recordings = Vec::from_iter(glob::glob("tests/recordings/*/*.jsonl").unwrap());
    assert!(recordings.len() >= 40);
    for recording in recordings {
        let recording = recording.unwrap();
        let folder = recording.parent().unwrap().file_name().unwrap();
        let result: Value = wait_on(&recording, Format::Json).1.parse().unwrap();
        let context = format!("{}: {result}", recording.display());
        if folder == "healthy" {
            assert_eq!(result["result"], "done", "{context}");
            continue;
        }
        let workload = &result["workloads"][0];
        let cause = &workload["causes"][0];
        assert_eq!(
            json!([result["result"], workload["state"], cause["id"]]),
            json!(["failed", "stalled", folder.to_str()]),
            "{context}"
        );
        assert!(cause["pods"][0].is_string(), "{context}");
        assert!(cause["nextStep"].is_string(), "{context}");
        let message = cause["message"].as_str().unwrap();
        let has_evidence = cause["evidence"][0].is_string() || message.contains(", ");
        assert!(has_evidence, "{context}");
    }
}

#[test]
fn what_is_said_of_awkward_rollouts() {
    let mut transcript = String::new();
    for recording in glob::glob("tests/recordings/healthy/*.jsonl").unwrap() {
        let recording = recording.unwrap();
        let (lines, conclusion) = wait_on(&recording, Format::Text);
        transcript += &format!("{}\n", recording.file_stem().unwrap().display());
        // Less the time of day, and the lines that only bring a stopwatch up to date.
        let mut lines = Vec::from_iter(lines.iter().map(|line| line.split_once(' ').unwrap().1));
        lines.dedup_by_key(|line| line.replace(|it: char| it.is_ascii_digit(), ""));
        for line in lines.into_iter().chain([&*conclusion]) {
            transcript += &format!("  {line}\n");
        }
    }
    insta::assert_snapshot!(transcript);
}
