//! The five lines that a report opens with.

use super::failures::{End, Failure};
use super::markdown::code;
use super::timeline::Entry;
use crate::actions::shared::config_warnings::config_warnings;
use crate::model::{Time, count_of, format_duration, name_list};
use crate::plan::subject::Subject;
use crate::session::Session;

const NAMES_LIMIT: usize = 6;
const REASONS_LIMIT: usize = 3;

pub fn summary(session: &Session, failures: &[Failure], timeline: &[Entry]) -> [String; 5] {
    [
        ("What broke", what_broke(session, failures)),
        ("For how long", how_long(session.now, failures)),
        ("Users", users(session, failures)),
        ("Why", why(failures)),
        ("What was done", what_was_done(session, timeline)),
    ]
    .map(|(question, answer)| format!("- **{question}:** {answer}"))
}

fn names<'a>(
    session: &Session,
    failures: impl IntoIterator<Item = &'a Failure<'a>>,
) -> Option<String> {
    let each = failures
        .into_iter()
        .map(|it| code(session.scope.label(it.subject.workload)));
    let names = distinct(each);
    (!names.is_empty()).then(|| name_list(&names, NAMES_LIMIT))
}

fn distinct(items: impl Iterator<Item = String>) -> Vec<String> {
    let mut distinct = Vec::new();
    for item in items {
        if !distinct.contains(&item) {
            distinct.push(item);
        }
    }
    distinct
}

fn what_broke(session: &Session, failures: &[Failure]) -> String {
    let Some(all) = names(session, failures) else {
        return "Nothing that the cluster shows.".into();
    };
    match names(session, failures.iter().filter(|it| it.end == End::NotYet)) {
        None if failures.iter().any(is_recovering) => {
            format!("{all}. A later rollout is still under way.")
        }
        None => format!("{all}. It is over."),
        Some(failing) if failing == all => format!("{all}. It is not over."),
        Some(failing) => format!("{all}. Still failing: {failing}."),
    }
}

fn is_recovering(failure: &Failure) -> bool {
    failure.subject.rollout.is_rolling(failure.subject.workload)
}

fn how_long(now: Time, failures: &[Failure]) -> String {
    if failures.is_empty() {
        return "Not at all.".into();
    }
    let Some(began) = failures.iter().filter_map(|it| it.began).min() else {
        return "Unknown. The cluster does not say when it began.".into();
    };
    let from = began.day_and_time(now);
    let is_partly_undated = failures.iter().any(|it| {
        it.began.is_none() || it.end == End::Undated || (it.end != End::NotYet && is_recovering(it))
    });
    let at_least = if is_partly_undated { " or more" } else { "" };
    let ended = failures.iter().filter_map(|it| match it.end {
        End::At(at) => Some(at),
        End::NotYet | End::Undated => None,
    });
    match ended.max() {
        _ if failures.iter().any(|it| it.end == End::NotYet) => {
            format!(
                "{}{at_least} so far, since {from}.",
                format_duration(now.since(began))
            )
        }
        Some(end) => {
            let (length, to) = (format_duration(end.since(began)), end.day_and_time(now));
            format!("{length}{at_least}, from {from} to {to}.")
        }
        None => format!("From {from}. The cluster does not say until when."),
    }
}

fn users(session: &Session, failures: &[Failure]) -> String {
    let gaps = session
        .shown()
        .filter_map(|it| it.model.timeline(it.workload.uid));
    let gaps = gaps.flat_map(|timeline| timeline.gaps.ports());
    let gaps = distinct(gaps.map(|port| code(port.sentence())));
    let has_a_gap = |it: &&Failure| {
        let timeline = it.subject.model.timeline(it.subject.workload.uid);
        timeline.is_some_and(|timeline| !timeline.gaps.ports().is_empty())
    };
    let (mut down, mut served, mut unknown) = (Vec::new(), Vec::new(), Vec::new());
    let mut was_down = Vec::new();
    // Each workload is named once, for its worst.
    for its_own in failures.chunk_by(|a, b| a.subject.workload.uid == b.subject.workload.uid) {
        let Some(failure) = its_own.first().filter(|it| !has_a_gap(it)) else {
            continue;
        };
        let Subject {
            workload, rollout, ..
        } = failure.subject;
        if rollout.pods.ready == 0 && workload.desired > 0 && workload.job().is_none() {
            down.push(failure);
        } else if its_own.iter().any(Failure::was_an_outage) {
            was_down.push(failure);
        } else if its_own.iter().all(was_served_throughout) {
            served.push(failure);
        } else {
            unknown.push(failure);
        }
    }
    let sentences = [
        (!gaps.is_empty())
            .then(|| format!("Not served throughout. {}", name_list(&gaps, REASONS_LIMIT))),
        names(session, down).map(|names| format!("Not served: no pod of {names} is ready.")),
        names(session, was_down)
            .map(|names| format!("Not served for some or all of that time: {names}.")),
        names(session, served).map(|names| format!("Served: {names} had ready pods throughout.")),
        names(session, unknown)
            .map(|names| format!("Whether {names} served throughout is unknown.")),
    ];
    let sentences = Vec::from_iter(sentences.into_iter().flatten());
    if sentences.is_empty() {
        return "Nothing shows that they were not served.".into();
    }
    sentences.join(" ")
}

/// By a pod that has been ready since before it began, or by this run's own samples.
fn was_served_throughout(failure: &Failure) -> bool {
    let (subject, Some(began)) = (failure.subject, failure.began) else {
        return false;
    };
    let has_left_its_service = failure.causes.iter().any(|cause| cause.id == "unserved");
    let mut pods = subject.active_pods();
    let has_a_witness =
        pods.any(|pod| pod.ready && pod.ready_changed.is_some_and(|at| at <= began));
    let timeline = subject.model.timeline(subject.workload.uid);
    let was_watched = timeline
        .and_then(|it| it.has_had_ready_pods_since)
        .is_some_and(|at| at <= began);
    was_watched || (has_a_witness && !has_left_its_service)
}

fn why(failures: &[Failure]) -> String {
    let reason = |failure: &Failure| match (failure.causes.first(), failure.events.first()) {
        (Some(cause), _) => Some(code(&cause.message)),
        (None, Some(event)) => Some(code(format!("{}: {}", event.reason, event.message))),
        (None, None) => None,
    };
    let reasons = distinct(failures.iter().filter_map(reason));
    let config = failures.iter().flat_map(|it| config_warnings(it.subject));
    let config = distinct(config.map(|warning| code(warning.message)));
    let mut answer = match (&*reasons, failures) {
        (_, []) => return "There is nothing to explain.".into(),
        ([], _) => "Unknown. The cluster has kept no evidence.".into(),
        (reasons, _) => name_list(reasons, REASONS_LIMIT) + ".",
    };
    if !config.is_empty() {
        answer += &format!(" {}", name_list(&config, REASONS_LIMIT));
    }
    answer
}

fn what_was_done(session: &Session, timeline: &[Entry]) -> String {
    let rolled_back = distinct(timeline.iter().flat_map(|it| &it.rolled_back).cloned());
    let others = Vec::from_iter(timeline.iter().filter_map(|it| it.our_change.clone()));
    let standing = session
        .shown()
        .flat_map(|it| it.model.unreverted_changes(it.workload));
    let mut sentences = Vec::new();
    if !rolled_back.is_empty() {
        sentences.push(format!(
            "Rolled back: {}.",
            name_list(&rolled_back, NAMES_LIMIT)
        ));
    }
    if !others.is_empty() {
        sentences.push(format!(
            "With rollout-top: {}.",
            name_list(&others, REASONS_LIMIT)
        ));
    }
    if sentences.is_empty() {
        sentences.push("Nothing that is on record.".into());
    }
    if let changes @ 1.. = standing.count() {
        sentences.push(format!("Left in place: {}.", count_of(changes, "change")));
    }
    sentences.join(" ")
}
