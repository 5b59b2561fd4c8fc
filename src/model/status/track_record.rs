//! How each revision has fared, as far as the cluster still shows it.

use std::cmp::Reverse;
use std::time::Duration;

use super::rollout::Rollout;
use super::rollout_start::RolloutStart;
use super::rollout_starts::RolloutStarts;
use super::services::LostBy;
use crate::model::objects::neighbours::ClusterEvent;
use crate::model::objects::pod::Counts;
use crate::model::objects::revision::Revision;
use crate::model::objects::time::Time;
use crate::model::store::Store;

/// The kubelet repeats a `BackOff` Event at least this often.
const BACKOFF_REPEATS: Duration = Duration::from_secs(6 * 60);
const EVENTS_LAST: Duration = Duration::from_secs(3_600);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TrackRecord {
    Serving,
    Failing,
    /// Its pods are no endpoints of a Service port that a release has left without any.
    Unserved,
    /// It has no ready pod, and a revision before it still serves.
    NeverTookOver,
    RolledBackFrom,
    Unknown,
}

impl TrackRecord {
    pub fn is_bad(self) -> bool {
        !matches!(self, Self::Serving | Self::Unknown)
    }

    /// Empty where the cluster shows nothing.
    pub fn name(self) -> &'static str {
        match self {
            Self::Serving => "serving",
            Self::Failing => "failing",
            Self::Unserved => "cut off from its Service",
            Self::NeverTookOver => "never took over",
            Self::RolledBackFrom => "rolled back from",
            Self::Unknown => "",
        }
    }
}

pub struct TrackRecords {
    /// Newest first.
    entries: Vec<Entry>,
    last_served: Option<i64>,
}

struct Entry {
    number: i64,
    is_current: bool,
    ready: u32,
    record: TrackRecord,
}

impl TrackRecords {
    pub fn of(rollout: &Rollout, store: &Store) -> Self {
        let existing = store.existing_revisions_of(rollout.uid);
        let mut revisions: Vec<(i64, &Revision)> = existing
            .filter_map(|revision| Some((revision.number?, revision)))
            .collect();
        revisions.sort_by_key(|(number, _)| Reverse(*number));
        let pods_of = |revision: &Revision| {
            rollout
                .revision(revision.uid)
                .map_or(Counts::default(), |summary| summary.pods)
        };
        let current = rollout.current();
        let current_is_well =
            current.is_some_and(|current| serves(current.pods)) && last_served(rollout).is_none();

        // The order of the rollouts does not depend on the time.
        let workload = store.workload(rollout.uid);
        let starts = workload.map(|it| RolloutStarts::of(it, store, Time::default()).all);
        let starts = starts.unwrap_or_default();

        let nothing_serves = !revisions.iter().any(|(_, it)| serves(pods_of(it)));
        let mut entries = Vec::new();
        for (index, (number, revision)) in revisions.iter().enumerate() {
            let pods = pods_of(revision);
            let is_current = current.is_some_and(|current| current.uid == revision.uid);
            let older = &revisions[index + 1..];
            let was_left = was_left(*number, revision, &starts);
            // What a rollback left is the way back, if the rollback does not work.
            let record = if misses_a_service(revision, rollout) {
                TrackRecord::Unserved
            } else if serves(pods) && !(was_left && current_is_well) {
                TrackRecord::Serving
            } else if pods.failing > 0 {
                TrackRecord::Failing
            } else if is_current {
                TrackRecord::Unknown
            } else if was_left {
                TrackRecord::RolledBackFrom
            } else if older.iter().any(|(_, earlier)| serves(pods_of(earlier))) {
                TrackRecord::NeverTookOver
            } else if nothing_serves && backed_off_throughout(*number, revision, &starts, store) {
                TrackRecord::Failing
            } else {
                TrackRecord::Unknown
            };
            entries.push(Entry {
                number: *number,
                is_current,
                ready: pods.ready,
                record,
            });
        }
        Self {
            entries,
            last_served: last_served(rollout),
        }
    }

    pub fn get(&self, number: i64) -> TrackRecord {
        let entry = self.entries.iter().find(|entry| entry.number == number);
        entry.map_or(TrackRecord::Unknown, |entry| entry.record)
    }

    /// The old one with the most ready pods, or else the current one if it has any.
    pub fn serving(&self) -> Option<i64> {
        let serving = self
            .entries
            .iter()
            .filter(|entry| entry.record == TrackRecord::Serving);
        let best = serving.max_by_key(|entry| (!entry.is_current, entry.ready, entry.number));
        best.map(|entry| entry.number)
    }

    /// Where an undo should go. `None` if nowhere is better than here.
    pub fn way_back(&self) -> Option<i64> {
        let others = || self.entries.iter().filter(|entry| !entry.is_current);
        let previous = others().next()?;
        // A revision that was rolled back from is still better than an outage.
        if let Some(last_served) = self.last_served {
            return others()
                .map(|entry| entry.number)
                .find(|it| *it == last_served);
        }
        match self.serving() {
            Some(number) if others().any(|entry| entry.number == number) => Some(number),
            Some(_) => (!previous.record.is_bad()).then_some(previous.number),
            None => others()
                .find(|entry| !entry.record.is_bad())
                .map(|entry| entry.number),
        }
    }
}

/// The last revision that was behind every port that a release has left.
fn last_served(rollout: &Rollout) -> Option<i64> {
    let losses = rollout.services.ports().filter_map(|it| it.loss.as_deref());
    let each = losses.filter_map(|loss| match loss.by {
        LostBy::Release { from } if loss.is_recent => from,
        _ => None,
    });
    each.min()
}

fn misses_a_service(revision: &Revision, rollout: &Rollout) -> bool {
    last_served(rollout).is_some_and(|last| revision.number > Some(last))
}

fn serves(pods: Counts) -> bool {
    pods.ready > 0 && pods.ready >= pods.failing
}

/// Its pods are gone, so only their Events show that they failed from its start to its end.
fn backed_off_throughout(
    number: i64,
    revision: &Revision,
    starts: &[RolloutStart],
    store: &Store,
) -> bool {
    let mut since = starts.iter().skip_while(|start| start.number < number);
    let (Some(start), Some(next)) = (since.next(), since.next()) else {
        return false;
    };
    let is_its = |event: &&ClusterEvent| {
        let owner = event.about_name.rsplit_once('-').map(|(owner, _)| owner);
        event.reason == "BackOff" && owner == Some(&revision.name)
    };
    next.earliest.since(start.latest) < EVENTS_LAST
        && store.events().filter(is_its).any(|event| {
            event.first_seen <= start.latest + BACKOFF_REPEATS
                && event.last_seen + BACKOFF_REPEATS >= next.earliest
        })
}

/// Whether a rollback has gone from this revision, or past it, since it last began.
fn was_left(number: i64, revision: &Revision, starts: &[RolloutStart]) -> bool {
    let later = starts.iter().filter(|start| start.number > number);
    later.filter(|start| start.is_rollback).any(|rollback| {
        let mut since = starts
            .iter()
            .filter(|it| (number..rollback.number).contains(&it.number));
        rollback.revision.uid != revision.uid
            && since.all(|it| it.revision.uid != rollback.revision.uid)
            && (rollback.number == number + 1 || rollback.revision.is_older_than(revision))
    })
}
