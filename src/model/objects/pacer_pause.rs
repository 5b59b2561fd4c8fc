//! A pause that a pacer made, as its two labels tell of it.

use std::time::Duration;

use super::time::Time;

/// Written once, in the same patch as the pause.
pub const PACER_PAUSED_LABEL: &str = "rollout-top/pacer-paused";
/// Rewritten for as long as a pacer looks after the pause.
pub const PACER_SEEN_LABEL: &str = "rollout-top/pacer-seen";
/// After the run's own field manager. A pacer writes all through a rollout, and under one name that
/// would move the time of our last change to the template.
pub const PACER_MANAGER_SUFFIX: &str = "-pacer";

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PacerPause {
    pub since: Time,
    pub seen: Time,
    /// The Deployment's generation when a pacer last looked.
    pub seen_generation: i64,
}

impl PacerPause {
    pub const RENEW_EVERY: Duration = Duration::from_secs(4);
    /// After so long without a renewal, no pacer is taken to be running.
    pub const LEFT_AFTER: Duration = Duration::from_secs(12);

    pub fn counts_as_left_at(self) -> Time {
        self.seen + Self::LEFT_AFTER
    }

    /// Stored format 1. Later releases must go on reading it: see docs/reference.md.
    pub fn paused_label(self) -> String {
        format!("v1_{}", self.since.millis() / 1_000)
    }

    pub fn seen_label(self) -> String {
        format!("v1_{}_{}", self.seen.millis() / 1_000, self.seen_generation)
    }

    pub fn from_labels(paused: &str, seen: &str) -> Option<Self> {
        let time = |seconds: &str| {
            let millis = seconds.parse::<i64>().ok()?.checked_mul(1_000)?;
            Some(Time::from_millis(millis))
        };
        let (seen, generation) = seen.strip_prefix("v1_")?.split_once('_')?;
        Some(Self {
            since: time(paused.strip_prefix("v1_")?)?,
            seen: time(seen)?,
            seen_generation: generation.parse().ok()?,
        })
    }
}

#[test]
fn labels_of_format_1_read_and_write_unchanged() {
    let (paused, seen) = ("v1_1800000000", "v1_1800000008_7");
    let pause = PacerPause {
        since: Time::from_millis(1_800_000_000_000),
        seen: Time::from_millis(1_800_000_008_000),
        seen_generation: 7,
    };
    assert_eq!(PacerPause::from_labels(paused, seen), Some(pause));
    assert_eq!([pause.paused_label(), pause.seen_label()], [paused, seen]);
    assert_eq!(PacerPause::from_labels("v2_1800000000", seen), None);
}
