//! How a workload's pods have stopped, kept after they have gone.

use std::collections::VecDeque;
use std::time::Duration;

use super::pod_times::median;
use super::stop::{AT_ONCE, Stop, Stopped};
use crate::model::objects::text::{Text, count_of};
use crate::model::objects::time::format_duration;
use crate::model::objects::uid::Uid;

pub const HOOK_FAILED: &str = "FailedPreStopHook";
/// So many pods are remembered by name. The counts cover all.
const RECENT_LIMIT: usize = 20;
/// Fewer than one in so many is a note, and no warning.
const RARE: u32 = 20;

#[derive(Debug, Default)]
pub struct Stops {
    /// Newest first.
    pub recent: VecDeque<Stop>,
    pub all: StopCounts,
    /// Since the template last changed, and without evictions and the like.
    pub of_this_release: StopCounts,
    /// How many of `recent` came since the template last changed.
    since_the_release: usize,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct StopCounts {
    /// Those that had a last status.
    pub seen: u32,
    pub killed: u32,
    pub too_soon: u32,
    pub failed_hooks: u32,
    /// Those of them that then stopped at once.
    pub quick_failed_hooks: u32,
    pub cut_short: u32,
    pub not_seen: u32,
    /// Of the latest that was killed, with its grace period.
    pub killed_container: Option<(Text, Duration)>,
    pub too_soon_container: Option<Text>,
}

impl StopCounts {
    fn add(&mut self, how: &Stopped) {
        self.seen += u32::from(*how != Stopped::NotSeen);
        match how {
            Stopped::Cleanly { .. } => {}
            Stopped::Killed { container, grace } => {
                self.killed += 1;
                self.killed_container = Some((container.clone(), *grace));
            }
            Stopped::TooSoon { container } => {
                self.too_soon += 1;
                self.too_soon_container = Some(container.clone());
            }
            Stopped::HookFailed { after } => self.add_failed_hook(*after),
            Stopped::CutShort { .. } => self.cut_short += 1,
            Stopped::NotSeen => self.not_seen += 1,
        }
    }

    fn add_failed_hook(&mut self, stopped_after: Duration) {
        self.failed_hooks += 1;
        self.quick_failed_hooks += u32::from(stopped_after <= AT_ONCE);
    }

    /// Whether so many of these pods are worth a warning.
    pub fn is_common(&self, pods: u32) -> bool {
        pods > 0 && pods.saturating_mul(RARE) >= self.seen
    }

    pub fn has_unclean_ones(&self) -> bool {
        self.clean() < self.seen
    }

    fn clean(&self) -> u32 {
        self.seen - self.killed - self.too_soon - self.failed_hooks - self.cut_short
    }
}

impl Stops {
    pub fn add(&mut self, stop: Stop) {
        self.all.add(&stop.how);
        if stop.disruption.is_none() {
            self.of_this_release.add(&stop.how);
        }
        self.recent.truncate(RECENT_LIMIT - 1);
        self.recent.push_front(stop);
        self.since_the_release += 1;
    }

    pub fn begin_a_release(&mut self) {
        (self.of_this_release, self.since_the_release) = Default::default();
    }

    /// Its Event comes by another watch, and can come after the pod has gone.
    pub fn note_failed_hook(&mut self, pod: Uid) {
        let mut recent = self.recent.iter_mut().enumerate();
        if let Some((place, stop)) = recent.find(|(_, stop)| stop.uid == pod)
            && let Stopped::Cleanly { after } = stop.how
        {
            stop.how = Stopped::HookFailed { after };
            self.all.add_failed_hook(after);
            if place < self.since_the_release && stop.disruption.is_none() {
                self.of_this_release.add_failed_hook(after);
            }
        }
    }

    /// `4 pods stopped: 3 cleanly in about 6s, 1 killed at the deadline`.
    pub fn sentence(&self) -> String {
        let all = &self.all;
        let clean_times = self.recent.iter().filter_map(|stop| match stop.how {
            Stopped::Cleanly { after } => Some(after),
            _ => None,
        });
        let cleanly = match median(clean_times.collect()) {
            Some(typical) => format!("cleanly in about {}", format_duration(typical)),
            None => "cleanly".into(),
        };
        let kinds = [
            (all.clean(), cleanly.as_str()),
            (all.killed, "killed at the deadline"),
            (all.too_soon, "at once with no preStop"),
            (all.failed_hooks, "with a failed preStop hook"),
            (all.cut_short, "killed otherwise"),
            (all.not_seen, "with no exit status"),
        ];
        let present = kinds.iter().filter(|(pods, _)| *pods > 0);
        let parts = Vec::from_iter(present.map(|(pods, how)| format!("{pods} {how}")));
        let pods = count_of(all.seen + all.not_seen, "pod");
        format!("{pods} stopped: {}", parts.join(", "))
    }
}

#[test]
fn one_pod_in_a_hundred_is_too_few_for_a_warning() {
    let counts = StopCounts {
        seen: 100,
        ..StopCounts::default()
    };
    assert_eq!(
        [0, 1, 4, 5].map(|pods| counts.is_common(pods)),
        [false, false, false, true]
    );
}
