//! What a report can add from a recording.

use serde_json::{Value, json};
use std::time::Duration;

use super::markdown::code;
use crate::causes::CauseId;
use crate::model::{Measured, Measures, Scope, State, Text, Time, count_of, format_duration};

const STAGE_LIMIT: usize = 12;

pub struct Recorded<'a> {
    pub start: Time,
    pub end: Time,
    pub is_whole: bool,
    /// To another namespace.
    pub has_moved: bool,
    pub measures: &'a Measures,
    pub writes: &'a [(Time, Text)],
}

struct Spread {
    pods: usize,
    median: Duration,
    longest: Duration,
}

impl Spread {
    fn of(times: &[Duration]) -> Option<Self> {
        let mut sorted = times.to_vec();
        sorted.sort_unstable();
        Some(Self {
            pods: sorted.len(),
            longest: *sorted.last()?,
            median: sorted[sorted.len() / 2],
        })
    }
}

impl Recorded<'_> {
    /// A rollout that was under way at the start is part of the story.
    pub fn since(&self) -> Time {
        let earlier = self
            .workloads()
            .into_iter()
            .filter_map(|it| it.under_way_since);
        earlier.fold(self.start, Time::min)
    }

    fn workloads(&self) -> Vec<&Measured> {
        let mut all: Vec<&Measured> = self.measures.workloads.values().collect();
        all.sort_by_key(|it| {
            (
                &it.workload.namespace,
                &it.workload.name,
                it.workload.created,
            )
        });
        all
    }

    pub fn introduction(&self) -> String {
        let start = self.start.rfc3339();
        format!("From a recording that starts at {start}. \"Now\" is its end.")
    }

    pub fn measured(&self, scope: &Scope) -> Vec<String> {
        let was_at_rest = |it: &&Measured| {
            let is_complete = it.stages.iter().all(|stage| stage.state == State::Complete);
            let has_moved = it.was_edited || it.deleted.is_some();
            is_complete && !has_moved && it.starts.is_empty() && it.exits.is_empty()
        };
        let moving = self.workloads().into_iter().filter(|it| !was_at_rest(it));
        let (mut lines, anywhere) = (Vec::new(), Scope::default());
        for measured in moving {
            let is_here = scope.namespace.as_ref() == Some(&measured.workload.namespace);
            let label = if is_here { scope } else { &anywhere }.label(&measured.workload);
            let [stages, figures @ ..] = self.figures(measured);
            lines.push(format!("- {}. {stages}", code(label)));
            lines.push(format!("  - {}", figures.join(" ")));
        }
        if let gaps @ 1.. = self.measures.gaps.len() {
            lines.push(format!(
                "- None of this covers the {} listed below.",
                count_of(gaps, "gap")
            ));
        }
        lines
    }

    fn figures(&self, measured: &Measured) -> [String; 5] {
        let floor = match measured.lowest {
            Some((ready, floor)) => format!(
                "Under the floor for {}, at worst with {ready} ready against a floor of {floor}.",
                length(measured.time_under_the_floor(self.end))
            ),
            None => "Never under the floor.".into(),
        };
        let peak = measured.peak;
        let budget = peak
            .budget
            .map(|budget| format!(" against a limit of {budget}"));
        let (footprint, at) = (peak.footprint, peak.at.time_of_day());
        let grace = format!("The grace period is {}.", format_duration(measured.grace));
        [
            stages(measured),
            floor,
            format!(
                "At most {footprint} pods{}, at {at}.",
                budget.unwrap_or_default()
            ),
            times(&measured.starts, "start"),
            format!("{} {grace}", times(&measured.exits, "exit")),
        ]
    }

    pub fn lacking(&self) -> Vec<String> {
        let gap = |(from, to): &(Time, Option<Time>)| {
            let to = to.unwrap_or(self.end);
            let (length, from) = (length(to.since(*from)), from.time_of_day());
            format!("A gap of {length} from {from}. No figure counts it, or a pod that spans it.")
        };
        let mut lines: Vec<String> = self.measures.gaps.iter().map(gap).collect();
        if self.has_moved {
            lines.push("The earlier namespaces, beyond what was measured or written there.".into());
        }
        if !self.is_whole {
            lines.push("How it ended: the recorder was interrupted, or is still running.".into());
        }
        lines.push(
            "A recording has no logs, no ConfigMaps, and only the Events that explain a cause."
                .into(),
        );
        lines
    }

    pub fn json(&self) -> Value {
        let seconds = |length: Duration| length.as_millis() as f64 / 1_000.0;
        let spread = |times: &[Duration]| {
            Spread::of(times).map(|it| {
                json!({"pods": it.pods, "medianSeconds": seconds(it.median),
                    "longestSeconds": seconds(it.longest)})
            })
        };
        let workloads = self.workloads().into_iter().map(|it| {
            let states = it.stages.iter().map(|stage| {
                json!({"at": stage.at.rfc3339_with_millis(), "state": stage.state.name(),
                    "blockedBy": stage.blocked_by.map(CauseId::name)})
            });
            json!({
                "kind": it.workload.kind.name(),
                "namespace": it.workload.namespace,
                "name": it.workload.name,
                "states": Vec::from_iter(states),
                "deleted": it.deleted.map(Time::rfc3339_with_millis),
                "secondsUnderFloor": seconds(it.time_under_the_floor(self.end)),
                "peakFootprint": it.peak.footprint,
                "budget": it.peak.budget,
                "starts": spread(&it.starts),
                "exits": spread(&it.exits),
                "graceSeconds": it.grace.as_secs(),
            })
        });
        let gaps = self.measures.gaps.iter().map(|(from, to)| {
            json!({"from": from.rfc3339_with_millis(), "to": to.map(Time::rfc3339_with_millis)})
        });
        json!({
            "start": self.start.rfc3339_with_millis(),
            "end": self.end.rfc3339_with_millis(),
            "whole": self.is_whole,
            "gaps": Vec::from_iter(gaps),
            "workloads": Vec::from_iter(workloads),
        })
    }
}

fn stages(measured: &Measured) -> String {
    let skipped = measured.stages.len().saturating_sub(STAGE_LIMIT);
    let each = measured.stages[skipped..].iter().map(|stage| {
        let cause = stage.blocked_by.map(|cause| format!(" ({})", cause.name()));
        let (state, at) = (stage.state.word(), stage.at.time_of_day());
        format!("{at} {state}{}", cause.unwrap_or_default())
    });
    let deleted = measured
        .deleted
        .map(|at| format!("{} deleted", at.time_of_day()));
    let earlier = (skipped > 0).then(|| format!("{skipped} earlier"));
    format!(
        "States: {}.",
        Vec::from_iter(earlier.into_iter().chain(each).chain(deleted)).join(", ")
    )
}

fn times(times: &[Duration], verb: &str) -> String {
    match Spread::of(times) {
        None => format!("No pod was seen to {verb}."),
        Some(Spread {
            pods: 1, median, ..
        }) => format!("1 pod took {} to {verb}.", length(median)),
        Some(Spread {
            pods,
            median,
            longest,
        }) => format!(
            "{pods} pods took a median of {} to {verb}, and at most {}.",
            length(median),
            length(longest)
        ),
    }
}

fn length(length: Duration) -> String {
    match length.as_secs() {
        ..10 => format!("{:.1}s", length.as_secs_f64()),
        _ => format_duration(length),
    }
}
