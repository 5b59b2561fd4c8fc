//! `report`: Markdown for a handover or a postmortem. Whatever comes from the cluster is in a code
//! span, where it cannot become a link, a mention or markup.

use serde_json::{Value, json};

use super::failures::{End, Failure, failures_of};
use super::markdown::code;
use super::recorded::Recorded;
use super::summary::summary;
use super::timeline::timeline;
use crate::actions::revert::warning_before_a_revert;
use crate::actions::shared::remedies;
use crate::actions::shared::request_warnings::request_warnings;
use crate::cli::exit::{self, Exit};
use crate::cli::output::{Format, Output, VERSION};
use crate::commands::history::since::{changes_json, config_changes_json};
use crate::commands::status::json::status_json;
use crate::model::{
    ClusterEvent, Link, Omissions, Resource, Text, Time, UnrevertedChange, releases,
    services_unchecked,
};
use crate::plan::subject::{Histories, Subject};
use crate::plan::warning::WarningId;
use crate::session::Session;
use crate::session::config_history::config_unread;

const EVIDENCE_LIMIT: usize = 2;

pub struct Handover<'a> {
    pub session: &'a Session,
    pub since: Time,
    /// The Warnings, the autoscalers' and our own.
    pub events: Result<Vec<ClusterEvent>, Text>,
    pub recorded: Option<Recorded<'a>>,
}

impl Handover<'_> {
    pub fn print(&self, output: Output) -> Result<Exit, exit::Failure> {
        match output.format() {
            Format::Text => output.print(&self.markdown()),
            Format::Json => output.print_document(&self.json()),
        }
    }

    fn json(&self) -> Value {
        let Self { session, since, .. } = *self;
        let releases = releases(&session.model, since, session.now);
        let mut document = json!({
            "version": VERSION,
            "since": since.rfc3339(),
            "changes": changes_json(&releases, &Histories::default()),
            "configChanges": config_changes_json(session, since),
            "status": status_json(session),
            "markdown": self.markdown(),
        });
        if let Some(recorded) = &self.recorded {
            document["recording"] = recorded.json();
        }
        document
    }

    pub fn markdown(&self) -> String {
        let Self { session, since, .. } = *self;
        let events = self.events.iter().flatten();
        let events = Vec::from_iter(events.filter(|event| event.last_seen >= since));
        let failures = session
            .shown()
            .flat_map(|subject| failures_of(subject, since, &events));
        let failures = Vec::from_iter(failures);
        let failed = Vec::from_iter(failures.iter().map(|it| it.subject.workload.uid));
        let writes = self
            .recorded
            .as_ref()
            .map_or(&[][..], |recorded| recorded.writes);
        let timeline = timeline(session, since, &failed, &events, writes);
        let measured = self.recorded.as_ref().map(|it| it.measured(&session.scope));

        let mut lines = vec![self.title(), String::new()];
        lines.extend(summary(session, &failures, &timeline));
        lines.extend([String::new(), self.span()]);
        let sections = [
            ("Causes", self.causes(&failures)),
            (
                "Timeline",
                timeline
                    .iter()
                    .flat_map(|it| it.lines(session.now))
                    .collect(),
            ),
            ("What was measured", measured.unwrap_or_default()),
            ("What still stands", self.what_stands()),
            ("What is unknown", self.unknown()),
        ];
        for (title, body) in sections.into_iter().filter(|(_, body)| !body.is_empty()) {
            lines.extend([String::new(), format!("## {title}"), String::new()]);
            lines.extend(body);
        }
        lines.join("\n")
    }

    fn title(&self) -> String {
        let Session { info, scope, .. } = self.session;
        let namespace = scope.namespace.as_deref().unwrap_or("all namespaces");
        format!(
            "# Rollouts in {}",
            code(format!("{} › {namespace}", info.context))
        )
    }

    fn span(&self) -> String {
        let (from, to) = (self.since.rfc3339(), self.session.now.rfc3339());
        let mut span = format!("This covers {from} to {to}.");
        if let Some(recorded) = &self.recorded {
            span += &format!(" {}", recorded.introduction());
        }
        if let Some(why) = self.session.model.health().trouble() {
            span += &format!(
                " **The view was not live, so this may be out of date:** {}",
                code(why)
            );
        }
        span
    }

    fn name(&self, subject: Subject) -> String {
        code(self.session.scope.label(subject.workload))
    }

    fn causes(&self, failures: &[Failure]) -> Vec<String> {
        let mut lines = Vec::new();
        for failure in failures {
            let revision = failure.revision.map(|number| format!(" revision {number}"));
            let (outcome, details) = match failure.end {
                End::NotYet => (state(failure.subject), present_causes(failure.subject)),
                End::At(_) | End::Undated => ("now over".into(), past_causes(failure)),
            };
            let name = self.name(failure.subject) + &revision.unwrap_or_default();
            let mut details = details.into_iter();
            let first = details
                .next()
                .unwrap_or("The cluster has kept no evidence.".into());
            lines.push(format!("- {name}, {outcome}. {first}"));
            lines.extend(details.map(|line| format!("  - {line}")));
        }
        for subject in self.session.shown() {
            let stops = subject.model.stops(subject.workload.uid);
            if let Some(stops) = stops.filter(|stops| stops.all.has_unclean_ones()) {
                lines.push(format!("- {}: {}.", self.name(subject), stops.sentence()));
            }
            // A missing probe is nothing that happened, and the summary has the gaps.
            let told = [WarningId::NoReadinessProbe, WarningId::ServiceGap];
            for warning in request_warnings(subject)
                .iter()
                .filter(|it| !told.contains(&it.id))
            {
                let (name, id) = (self.name(subject), warning.id.name());
                lines.push(format!(
                    "- {name}. Warning {id}: {}",
                    code(&warning.message)
                ));
            }
        }
        lines
    }

    /// However old.
    fn what_stands(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for subject in self.session.shown() {
            let Subject {
                workload,
                model,
                now,
                ..
            } = subject;
            let tell = |change: &UnrevertedChange| {
                let at = change.at.map(|at| format!(" at {}", at.day_and_time(now)));
                let by = change.by.as_ref().map(|by| format!(", by {}", code(by)));
                let (what, doubt) = (code(change.what()), model.doubt_about(workload, change));
                format!(
                    "{what}{}{}{doubt}",
                    at.unwrap_or_default(),
                    by.unwrap_or_default()
                )
            };
            let changes = Vec::from_iter(model.unreverted_changes(workload).map(tell));
            if !changes.is_empty() {
                let revert = code(subject.own_command(&["revert", &workload.reference()]));
                let (name, changes) = (self.name(subject), changes.join("; "));
                lines.push(format!("- {name}: {changes}. To put it back: {revert}"));
                let warning = warning_before_a_revert(subject);
                lines.extend(warning.map(|it| format!("  - Take care. {}", code(it))));
            }
        }
        if lines.is_empty() {
            lines.push("Nothing.".into());
        }
        lines
    }

    fn unknown(&self) -> Vec<String> {
        let Session { model, scope, .. } = self.session;
        let mut lines =
            vec!["How many requests failed. Kubernetes does not count them.".to_owned()];
        lines.extend(services_unchecked(model));
        if let Some(recorded) = &self.recorded {
            lines.extend(recorded.lacking());
        } else {
            lines.push(match &self.events {
                Ok(_) => "Events last about an hour, and pods and revisions that have gone leave \
                          no trace. Earlier evidence, and a time or a name not given above, are lost."
                    .into(),
                Err(why) => format!("Events cannot be read, so their evidence and actions are missing: {}", code(why)),
            });
            lines.extend(config_unread(self.session).map(code));
        }
        if model.link(Resource::Autoscalers) != Some(&Link::Live) {
            lines.push("Autoscalers cannot be read, so changed bounds are missing.".into());
        }
        let unread = Omissions::of(model, scope).unread;
        lines.extend(
            unread
                .iter()
                .map(|unread| format!("Not read: {}", code(unread))),
        );
        lines.iter().map(|line| format!("- {line}")).collect()
    }
}

fn state(
    Subject {
        workload, rollout, ..
    }: Subject,
) -> String {
    let (state, ready, desired) = (rollout.state_name(), rollout.pods.ready, workload.desired);
    format!("now **{state}**, with {ready} of {desired} ready")
}

fn cause_line(id: &str, message: &str, evidence: &[Text]) -> String {
    let mut line = format!("Cause {id}: {}", code(message));
    for evidence in evidence.iter().take(EVIDENCE_LIMIT) {
        line += &format!(" Evidence: {}", code(evidence));
    }
    line
}

fn present_causes(subject: Subject) -> Vec<String> {
    let causes = &subject.rollout.causes;
    let mut lines = Vec::from_iter(causes.iter().map(|cause| {
        cause_line(
            cause.id.name(),
            &cause.sentence_at(subject.now),
            cause.further_evidence(),
        )
    }));
    if lines.is_empty() {
        lines.push(code(subject.rollout.summary(subject.workload)));
    }
    let remedy = causes
        .iter()
        .find_map(|cause| remedies::remedy_command(subject, cause));
    lines.extend(remedy.map(|command| format!("Remedy: {}", code(command))));
    lines
}

fn past_causes(failure: &Failure) -> Vec<String> {
    let causes = failure.causes.iter();
    let causes = causes.map(|it| cause_line(&it.id, &it.message, &it.evidence));
    let events = failure.events.iter().take(EVIDENCE_LIMIT);
    let events = events.map(|it| format!("Event {}: {}", code(&it.reason), code(&it.message)));
    causes.chain(events).collect()
}
