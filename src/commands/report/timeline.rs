//! All that happened in the time of a report, in one list.

use std::collections::BTreeMap;
use std::time::Duration;

use super::failures::began;
use super::markdown::code;
use crate::model::{
    CauseRecord, ClusterEvent, OUR_REASON, Release, RolloutStart, Text, Time, TimelineEvent, Uid,
    Workload, name_list, releases,
};
use crate::plan::subject::Subject;
use crate::session::Session;
use crate::session::config_history::config_writes;

/// From a write of ours to its Event.
const FOLLOW_UP: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Entry {
    /// For the order. It began no sooner.
    pub at: Time,
    pub is_undated: bool,
    pub text: String,
    pub details: Vec<String>,
    /// For the summary.
    pub rolled_back: Vec<String>,
    pub our_change: Option<String>,
}

impl Entry {
    fn new(at: Time, text: String) -> Self {
        Self {
            at,
            text,
            ..Self::default()
        }
    }

    fn of_our_change(at: Time, what: &str) -> Self {
        Self {
            our_change: Some(code(what)),
            ..Self::new(at, format!("With rollout-top: {}", code(what)))
        }
    }

    pub fn lines(&self, now: Time) -> impl Iterator<Item = String> {
        let when = match self.is_undated {
            true => format!("After {}", self.at.day_and_time(now)),
            false => self.at.day_and_time(now),
        };
        let details = self.details.iter().map(|line| format!("  - {line}"));
        [format!("- {when} {}", self.text)]
            .into_iter()
            .chain(details)
    }
}

/// Oldest first. A workload's creation is told only if it is among those that `failed`.
pub fn timeline(
    session: &Session,
    since: Time,
    failed: &[Uid],
    events: &[&ClusterEvent],
    writes: &[(Time, Text)],
) -> Vec<Entry> {
    let mut entries = Vec::new();
    for write in config_writes(session, since).into_iter().rev() {
        let by = write
            .change
            .config_map
            .by
            .as_ref()
            .map(|by| format!(" by {}", code(by)));
        let users = Vec::from_iter(write.workloads.iter().map(code));
        let text = format!(
            "ConfigMap {} of {} was written{}",
            code(write.change.name),
            name_list(&users, 4),
            by.unwrap_or_default()
        );
        entries.push(Entry::new(write.change.at(), text));
    }
    // Within one second, a suspension comes before its undo.
    entries.extend(of_events(session, events));
    let mut all = releases(&session.model, since, session.now);
    for release in all.iter_mut().rev() {
        release.rollouts.retain(|(workload, start)| {
            let is_its_only_one = || session.model.revisions_of(workload.uid).count() == 1;
            !start.is_first() || (failed.contains(&workload.uid) && is_its_only_one())
        });
        entries.extend(of_release(release, session));
    }
    entries.extend(
        writes
            .iter()
            .map(|(at, what)| Entry::of_our_change(*at, what)),
    );
    for subject in session.shown() {
        entries.extend(of_services(subject, since));
    }
    entries.sort_by_key(|entry| entry.at.millis() / 1_000);
    entries
}

fn of_release(release: &Release, session: &Session) -> Option<Entry> {
    let (workload, first) = release.rollouts.first()?;
    let at = began(first, workload.uid, &session.model);
    let name = |workload: &Workload| code(session.scope.label(workload));
    let line = |(workload, start): &(&Workload, RolloutStart)| {
        let mut line = format!(
            "{} revision {}: {}",
            name(workload),
            start.number,
            code(start.digest())
        );
        if start.manager().is_some() {
            line += &format!(", by {}", code(start.who()));
        }
        line.extend(
            start
                .change_cause()
                .map(|cause| format!(". Change-cause: {}", code(cause))),
        );
        line
    };
    let mut details = Vec::from_iter(release.rollouts.iter().map(line));
    let rollbacks = release
        .rollouts
        .iter()
        .filter(|(_, start)| start.is_rollback);
    let rolled_back = Vec::from_iter(rollbacks.map(|(workload, _)| name(workload)));
    let text = match details.len() {
        1 => details.remove(0),
        all if all == rolled_back.len() => format!("A rollback of {all} workloads"),
        all => format!("A release of {all} workloads"),
    };
    Some(Entry {
        is_undated: at.is_none(),
        details,
        rolled_back,
        ..Entry::new(at.unwrap_or(first.earliest), text)
    })
}

/// Ours and the autoscalers'.
fn of_events(session: &Session, events: &[&ClusterEvent]) -> Vec<Entry> {
    let mut by_object: BTreeMap<Uid, Subject> = BTreeMap::new();
    for subject in session.shown() {
        let autoscaler = subject.model.autoscaler_of(subject.workload);
        by_object.extend(autoscaler.map(|autoscaler| (autoscaler.uid, subject)));
        by_object.insert(subject.workload.uid, subject);
    }
    let mut events = Vec::from_iter(events.iter().filter(|event| !event.warning));
    events.sort_by_key(|event| event.version);
    let entry = |event: &&ClusterEvent| {
        let subject = by_object.get(&event.about)?;
        if event.reason != OUR_REASON {
            let name = code(session.scope.label(subject.workload));
            let text = format!("The autoscaler of {name}: {}", code(&event.message));
            return Some(Entry::new(event.last_seen, text));
        }
        let is_told_elsewhere =
            CauseRecord::from_message(&event.message).is_some() || is_a_noted_undo(event, *subject);
        (!is_told_elsewhere).then(|| Entry::of_our_change(event.last_seen, &event.message))
    };
    events.into_iter().filter_map(entry).collect()
}

fn is_a_noted_undo(event: &ClusterEvent, subject: Subject) -> bool {
    let mut noted = subject.workload.own_rollouts.iter();
    event.message.starts_with("undo ")
        && noted.any(|it| it.is_undo && (it.at..it.at + FOLLOW_UP).contains(&event.last_seen))
}

fn of_services(subject: Subject, since: Time) -> Vec<Entry> {
    let timeline = subject.model.timeline(subject.workload.uid);
    let entries = timeline.into_iter().flat_map(|timeline| timeline.entries());
    // What was so when we looked did not begin then.
    let opened = timeline.and_then(|timeline| timeline.opened);
    let is_news = |(at, event): &(Time, TimelineEvent)| {
        matches!(event, TimelineEvent::Service(..)) && *at >= since && Some(*at) > opened
    };
    entries
        .filter(is_news)
        .map(|(at, event)| Entry::new(at, code(event)))
        .collect()
}
