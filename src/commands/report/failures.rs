//! What broke in the time of a report, be it over or not.

use std::collections::BTreeMap;

use crate::model::{
    CauseRecord, ClusterEvent, Model, OUR_REASON, ProgressReason, RolloutStart, State, Strategy,
    Time, TrackRecord, TrackRecords, Uid, concerns, failing_revision,
};
use crate::plan::subject::Subject;

/// Healthy rollouts have other Warnings too, such as a probe that fails at first.
const FAILURE_REASONS: [&str; 2] = ["BackOff", "Failed"];

/// Of one revision of one workload.
pub struct Failure<'a> {
    pub subject: Subject<'a>,
    pub revision: Option<i64>,
    /// `None` where the cluster does not say.
    pub began: Option<Time>,
    pub end: End,
    pub causes: Vec<CauseRecord>,
    /// One for each reason.
    pub events: Vec<&'a ClusterEvent>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    NotYet,
    At(Time),
    Undated,
}

impl Failure<'_> {
    /// Under Recreate, whatever replaced it first stopped every pod.
    pub fn was_an_outage(&self) -> bool {
        let workload = self.subject.workload;
        let is_recreated = workload.strategy_fields.strategy == Strategy::Recreate
            && self.revision < self.subject.rollout.current().and_then(|it| it.number);
        workload.job().is_none() && (is_recreated || self.causes.iter().any(|it| it.was_an_outage))
    }
}

/// `events` are those of the report's time.
pub fn failures_of<'a>(
    subject: Subject<'a>,
    since: Time,
    events: &[&'a ClusterEvent],
) -> Vec<Failure<'a>> {
    let starts = subject.rollout_starts().all;
    let events = Vec::from_iter(events.iter().copied().filter(|it| is_about(it, subject)));
    let failing = failing_revision(subject.rollout)
        .and_then(|it| starts.iter().find(|start| start.number == it));
    let present = failing.or(starts.last());
    let mut failures = Vec::new();
    for (place, start) in starts.iter().enumerate() {
        if present.is_some_and(|present| present.number == start.number) {
            continue;
        }
        if let Some(next) = starts.get(place + 1).filter(|it| it.may_be_since(since)) {
            let is_last = place + 2 == starts.len();
            failures.extend(replaced(subject, start, next, is_last, &events));
        }
    }
    failures.extend(latest(subject, present, since, &events));
    failures
}

/// The cluster does not date every rollback, and a run that watched can.
pub fn began(start: &RolloutStart, workload: Uid, model: &Model) -> Option<Time> {
    start
        .at
        .or_else(|| model.timeline(workload)?.start_of(start.number))
}

/// A StatefulSet's or a DaemonSet's pod is named after the workload.
fn is_about(event: &ClusterEvent, subject: Subject) -> bool {
    let workload = subject.workload;
    let is_its_pod =
        workload.kind.owns_pods_of_revisions() && made_by(event) == Some(&workload.name);
    is_its_pod || concerns(event, workload.uid, subject.model)
}

fn made_by(event: &ClusterEvent) -> Option<&str> {
    let (owner, _) = event.about_name.rsplit_once('-')?;
    (event.about_kind == "Pod").then_some(owner)
}

/// As this run saw them, or else as an Event of ours has kept them.
fn recorded_causes(
    subject: Subject,
    number: Option<i64>,
    events: &[&ClusterEvent],
) -> Vec<CauseRecord> {
    let timeline = subject.model.timeline(subject.workload.uid);
    let seen = timeline
        .into_iter()
        .flat_map(|it| &it.causes.0)
        .map(|seen| seen.record.clone());
    let ours = events.iter().filter(|event| event.reason == OUR_REASON);
    let kept = ours.filter_map(|event| CauseRecord::from_message(&event.message));
    let of_it = kept.chain(seen).filter(|record| record.revision == number);
    let by_id = BTreeMap::from_iter(of_it.map(|record| (record.id.clone(), record)));
    by_id.into_values().collect()
}

fn warnings_of<'a>(
    start: &RolloutStart,
    until: Time,
    subject: Subject,
    events: &[&'a ClusterEvent],
) -> Vec<&'a ClusterEvent> {
    let names = [start.revision.name.as_str(), &subject.workload.name];
    let is_its = |event: &&ClusterEvent| {
        let is_named = event.about == start.revision.uid
            || made_by(event).is_some_and(|it| names.contains(&it));
        event.warning && is_named && event.last_seen >= start.earliest && event.first_seen <= until
    };
    let by_reason = BTreeMap::from_iter(
        events
            .iter()
            .copied()
            .filter(is_its)
            .map(|it| (&it.reason, it)),
    );
    by_reason.into_values().collect()
}

fn shows_a_failure(events: &[&ClusterEvent]) -> bool {
    events
        .iter()
        .any(|it| FAILURE_REASONS.contains(&&*it.reason))
}

/// `is_last` if the rollout that followed is the workload's latest.
fn replaced<'a>(
    subject: Subject<'a>,
    start: &RolloutStart,
    next: &RolloutStart,
    is_last: bool,
    events: &[&'a ClusterEvent],
) -> Option<Failure<'a>> {
    let causes = recorded_causes(subject, Some(start.number), events);
    let events = warnings_of(start, next.latest, subject, events);
    let record = TrackRecords::of(subject.rollout, subject.model).get(start.number);
    let is_marked = matches!(
        record,
        TrackRecord::Failing | TrackRecord::Unserved | TrackRecord::RolledBackFrom
    );
    let runs_again = subject
        .rollout
        .current()
        .is_some_and(|it| it.uid == start.revision.uid);
    let was_taken_back = next.is_rollback && !(runs_again && subject.rollout.causes.is_empty());
    if causes.is_empty() && !shows_a_failure(&events) && !is_marked && !was_taken_back {
        return None;
    }
    let progress = subject.workload.status.progress;
    let finished = progress.filter(|it| is_last && it.reason == ProgressReason::Finished);
    let ended = began(next, subject.workload.uid, subject.model)
        .max(finished.map(|progress| progress.updated));
    Some(Failure {
        subject,
        revision: Some(start.number),
        began: began(start, subject.workload.uid, subject.model),
        end: ended.map_or(End::Undated, End::At),
        causes,
        events,
    })
}

fn latest<'a>(
    subject: Subject<'a>,
    start: Option<&RolloutStart>,
    since: Time,
    events: &[&'a ClusterEvent],
) -> Option<Failure<'a>> {
    let Subject {
        workload,
        rollout,
        model,
        now,
        ..
    } = subject;
    let revision = failing_revision(rollout);
    let timeline = model.timeline(workload.uid);
    let seen = timeline.into_iter().flat_map(|it| &it.causes.0);
    let seen = Vec::from_iter(
        seen.filter(|it| it.record.revision == revision && it.until.is_none_or(|at| at >= since)),
    );
    let is_failing = rollout.state <= State::Degraded || CauseRecord::of(rollout).is_some();
    let events = start.map_or(Vec::new(), |start| warnings_of(start, now, subject, events));
    let has_recovered = shows_a_failure(&events) && rollout.causes.is_empty();
    if !is_failing && seen.is_empty() && !has_recovered {
        return None;
    }
    let is_of_the_release = rollout.is_rolling(workload) || rollout.unserved().is_some();
    let released =
        start.filter(|it| is_of_the_release && (!it.is_first() || rollout.unserved().is_none()));
    // One that was there when we looked began earlier.
    let witnessed = seen
        .first()
        .map(|it| it.since)
        .filter(|at| Some(*at) > timeline.and_then(|it| it.opened));
    let first_sign = events.iter().map(|it| it.first_seen).chain(witnessed).min();
    let last_sign = seen
        .last()
        .and_then(|it| it.until)
        .or(events.iter().map(|it| it.last_seen).max());
    Some(Failure {
        subject,
        revision,
        began: released
            .and_then(|start| began(start, workload.uid, model))
            .or(first_sign),
        end: if is_failing {
            End::NotYet
        } else {
            last_sign.map_or(End::Undated, End::At)
        },
        causes: seen.iter().map(|it| it.record.clone()).collect(),
        events,
    })
}
