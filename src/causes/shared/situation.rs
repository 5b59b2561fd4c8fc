//! One way in which a cause can show, and how long it may last. Each cause's file lists its own.

use super::cause_id::CauseId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Situation {
    pub cause: CauseId,
    /// After this it blocks.
    pub timeout: Timeout,
    /// To follow "waiting for". What cannot heal waits for nothing.
    pub waiting_for: Option<&'static str>,
    /// Without its full stop.
    pub next_step: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Timeout {
    /// It cannot heal.
    Immediate,
    Seconds(u64),
    /// So many seconds, twice the start of the workload's ready pods, or what the pod's own probes
    /// allow, whichever is longest.
    Start(u64),
    /// What it waits for has a deadline of its own.
    WhileItLasts,
    /// It is trouble, and in no rollout's way.
    NeverBlocks,
}

/// The manual describes each situation in its own words, in the order of the causes' files.
#[test]
fn the_manual_has_each_situations_cause_and_timeout() {
    use crate::model::format_duration;

    let read = |path: &str| std::fs::read_to_string(path).unwrap();
    let page = read("docs/causes.md");
    let (_, table) = page.split_once("| Cause | Blocks after |").unwrap();
    let mut rows = table.lines().skip(2).take_while(|row| row.starts_with('|'));
    let situation = r#"timeout: \w+::(\w+)\(?(\d*)\)?,\s+waiting_for: (?:None|Some\("(.*)"\))"#;
    let situation = regex::Regex::new(situation).unwrap();
    for cause in CauseId::ALL.iter().map(|cause| cause.name()) {
        let source = read(&format!("src/causes/{}.rs", cause.replace('-', "_")));
        for found in situation.captures_iter(&source) {
            let seconds = std::time::Duration::from_secs(found[2].parse().unwrap_or(0));
            let timeout = match &found[1] {
                "Immediate" => "at once".into(),
                "Seconds" => format_duration(seconds),
                "Start" => format_duration(seconds) + "*",
                _ => "never".into(),
            };
            let waiting_for = found.get(3).map_or("", |it| it.as_str());
            let start = format!("| `{cause}` | {timeout} | {waiting_for} |");
            assert!(rows.next().unwrap().starts_with(&start), "{start}");
        }
    }
    assert_eq!(rows.next(), None);
}
