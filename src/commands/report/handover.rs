//! `report`: Markdown for a handover or a postmortem. Whatever comes from the cluster is in a code
//! span, where it cannot become a link, a mention or markup.

use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

use super::markdown::code;
use super::recorded::Recorded;
use crate::actions::shared::remedies;
use crate::actions::shared::request_warnings::request_warnings;
use crate::cli::exit::{Exit, Failure};
use crate::cli::output::{Format, Output, VERSION};
use crate::commands::history::since::changes_json;
use crate::commands::status::json::status_json;
use crate::model::{
    ClusterEvent, Link, OUR_REASON, Omissions, Release, Resource, RolloutStart, State, Text, Time,
    TrackRecords, Uid, UnrevertedChange, releases, service_lines, services_unchecked,
};
use crate::plan::subject::{Histories, Subject};
use crate::plan::warning::WarningId;
use crate::session::Session;

const EVIDENCE_LIMIT: usize = 3;

pub struct Handover<'a> {
    pub session: &'a Session,
    pub since: Time,
    /// The Warnings, the autoscalers' and our own.
    pub events: Result<Vec<ClusterEvent>, Text>,
    pub recorded: Option<Recorded<'a>>,
}

impl Handover<'_> {
    pub fn print(&self, output: Output) -> Result<Exit, Failure> {
        match output.format() {
            Format::Text => output.print(&self.markdown()),
            Format::Json => output.print_document(&self.json()),
        }
    }

    fn releases(&self) -> Vec<Release<'_>> {
        releases(&self.session.model, self.since, self.session.now)
    }

    fn json(&self) -> Value {
        let Self { session, since, .. } = *self;
        let mut document = json!({
            "version": VERSION,
            "since": since.rfc3339(),
            "changes": changes_json(&self.releases(), &Histories::default()),
            "status": status_json(session),
            "markdown": self.markdown(),
        });
        if let Some(recorded) = &self.recorded {
            document["recording"] = recorded.json();
        }
        document
    }

    pub fn markdown(&self) -> String {
        let releases = &self.releases();
        let Session {
            info,
            scope,
            model,
            now,
            ..
        } = self.session;
        let place = format!(
            "{} › {}",
            info.context,
            scope.namespace.as_deref().unwrap_or("all namespaces")
        );
        let mut lines = vec![
            format!("# Rollouts in {}", code(place)),
            String::new(),
            format!("From {} to {}.", self.since.rfc3339(), now.rfc3339()),
        ];
        if let Some(why) = model.health().trouble() {
            lines.push(format!(
                "**The view was not live, so this may be out of date:** {}",
                code(why)
            ));
        }
        lines.extend(self.recorded.as_ref().map(Recorded::introduction));
        lines.extend(services_unchecked(model));
        let mut sections = vec![
            (
                "What changed",
                self.what_changed(releases),
                "Nothing rolled out.",
            ),
            ("Other trouble", self.other_trouble(releases), "None."),
            (
                "Who did what",
                self.who_did_what(releases),
                "Nothing is on record.",
            ),
            (
                "What still stands",
                self.what_stands(),
                "Nothing that was noted.",
            ),
            (
                "What the cluster no longer remembers",
                self.forgotten(releases),
                "",
            ),
        ];
        if let Some(recorded) = &self.recorded {
            sections.insert(
                1,
                (
                    "What was measured",
                    recorded.measured(scope),
                    "No workloads.",
                ),
            );
            sections.pop();
            sections.push(("What the recording lacks", recorded.lacking(), ""));
        }
        for (title, body, if_empty) in sections {
            lines.extend([String::new(), format!("## {title}"), String::new()]);
            lines.push(if body.is_empty() {
                if_empty.into()
            } else {
                body.join("\n")
            });
        }
        lines.join("\n")
    }

    fn name(&self, subject: Subject) -> String {
        code(self.session.scope.label(subject.workload))
    }

    fn events(&self) -> impl Iterator<Item = &ClusterEvent> {
        self.events
            .iter()
            .flatten()
            .filter(|event| event.last_seen >= self.since)
    }

    /// Oldest first, as a story is told.
    fn what_changed(&self, releases: &[Release]) -> Vec<String> {
        let mut lines = Vec::new();
        for release in releases.iter().rev() {
            let when = release.began().map(Time::rfc3339);
            lines.push(format!("- **{}**", release.title_at(when)));
            for (workload, start) in &release.rollouts {
                let Ok(subject) = self.session.world().subject(workload.uid) else {
                    continue;
                };
                let (name, number, digest) =
                    (self.name(subject), start.number, code(start.digest()));
                lines.push(format!("  - {name} revision {number}: {digest}"));
                let cause = start
                    .change_cause()
                    .map(|cause| format!("Change-cause: {}", code(cause)));
                let details = cause.into_iter().chain(self.outcome(subject, start));
                lines.extend(details.map(|line| format!("    - {line}")));
            }
        }
        lines
    }

    fn outcome(&self, subject: Subject, start: &RolloutStart) -> Vec<String> {
        if subject
            .rollout_starts()
            .latest()
            .is_some_and(|latest| latest.number == start.number)
        {
            return status(subject);
        }
        let record = TrackRecords::of(subject.rollout, subject.model).get(start.number);
        let mut lines = vec![match record.name() {
            "" if self.recorded.is_some() => "A later revision followed.".into(),
            "" => "A later revision followed. How this one fared is unknown.".into(),
            record => format!("A later revision followed. This one is marked \"{record}\"."),
        }];
        // Its pods are known by their names.
        let is_of_its_pods = |event: &&ClusterEvent| {
            let made_by = event
                .about_name
                .rsplit_once('-')
                .map(|(revision, _)| revision);
            event.warning
                && made_by == Some(&start.revision.name)
                && event.last_seen >= start.earliest
        };
        let by_reason: BTreeMap<_, _> = self
            .events()
            .filter(is_of_its_pods)
            .map(|it| (&it.reason, &it.message))
            .collect();
        let evidence = by_reason.into_iter().take(EVIDENCE_LIMIT);
        lines.extend(
            evidence.map(|(reason, message)| format!("Event {}: {}", code(reason), code(message))),
        );
        lines
    }

    fn other_trouble(&self, releases: &[Release]) -> Vec<String> {
        let told: BTreeSet<Uid> = releases.iter().flat_map(Release::workloads).collect();
        let mut lines = Vec::new();
        for subject in self.session.shown() {
            // A missing probe is nothing that happened.
            let mut warnings = request_warnings(subject).into_iter();
            let is_in_trouble = subject.rollout.state <= State::Degraded
                || !subject.rollout.causes.is_empty()
                || warnings.any(|warning| warning.id != WarningId::NoReadinessProbe);
            if is_in_trouble && !told.contains(&subject.workload.uid) {
                lines.push(format!("- {}", self.name(subject)));
                lines.extend(status(subject).iter().map(|line| format!("  - {line}")));
            }
        }
        lines
    }

    fn who_did_what(&self, releases: &[Release]) -> Vec<String> {
        let mut actions: Vec<(Time, String)> = Vec::new();
        for (workload, start) in releases.iter().flat_map(|release| &release.rollouts) {
            if let (Some(at), Some(manager)) = (start.at, start.by) {
                let (who, name) = (
                    code(&manager.name),
                    code(self.session.scope.label(workload)),
                );
                actions.push((
                    at,
                    format!("{who} started revision {} of {name}", start.number),
                ));
            }
        }
        let mut by_object: BTreeMap<Uid, Subject> = BTreeMap::new();
        for subject in self.session.shown() {
            let autoscaler = subject.model.autoscaler_of(subject.workload);
            by_object.extend(autoscaler.map(|autoscaler| (autoscaler.uid, subject)));
            by_object.insert(subject.workload.uid, subject);
        }
        for event in self.events().filter(|event| !event.warning) {
            let Some(subject) = by_object.get(&event.about) else {
                continue;
            };
            let who = if event.reason == OUR_REASON {
                "With rollout-top".into()
            } else {
                format!("The autoscaler of {}", self.name(*subject))
            };
            actions.push((event.last_seen, format!("{who}: {}", code(&event.message))));
        }
        let writes = self.recorded.iter().flat_map(|recorded| recorded.writes);
        actions.extend(writes.map(|(at, what)| (*at, format!("With rollout-top: {}", code(what)))));
        actions.sort();
        let line = |(at, action): (Time, String)| {
            format!("- {} {action}", at.day_and_time(self.session.now))
        };
        actions.into_iter().map(line).collect()
    }

    /// However old.
    fn what_stands(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for subject in self.session.shown() {
            let (workload, reference) = (subject.workload, subject.workload.reference());
            let tell = |change: &UnrevertedChange| {
                let by = change.by.as_ref().map_or("unknown".into(), code);
                format!("{} at {}, by {by}", change.what(), change.at.rfc3339())
            };
            let changes: Vec<String> = subject
                .model
                .unreverted_changes(workload)
                .map(tell)
                .collect();
            let mut add = |what: &str, arguments: &[&str]| {
                lines.push(format!("- {}: {what}", self.name(subject)));
                lines.push(format!(
                    "  - To put it back: {}",
                    code(subject.own_command(arguments))
                ));
            };
            if !changes.is_empty() {
                add(&changes.join("; "), &["revert", &reference]);
            }
            if let Some((original, _)) = workload.saved_strategy.read() {
                let what = format!("its pacing is switched, from {original}");
                add(&what, &["policy", &reference, "termination-started"]);
            }
        }
        lines
    }

    fn forgotten(&self, releases: &[Release]) -> Vec<String> {
        let Session { model, scope, .. } = self.session;
        let mut lines = vec![match &self.events {
            Ok(_) => "Events last about an hour. Earlier evidence and actions are missing, and \
                      so are those that posted no Event."
                .into(),
            Err(why) => format!(
                "Events cannot be read, so their evidence and actions are missing: {}",
                code(why)
            ),
        }];
        lines.push(
            "Pods that have gone, deleted workloads, and revisions past the history limit.".into(),
        );
        for (workload, start) in releases.iter().flat_map(|release| &release.rollouts) {
            let gaps = [
                (start.at.is_none(), "when it began"),
                (start.by.is_none(), "who started it"),
                (
                    start.replaced.is_none() && !start.is_first(),
                    "what it replaced",
                ),
            ];
            let gaps: Vec<&str> = gaps
                .iter()
                .filter(|(is_gap, _)| *is_gap)
                .map(|(_, gap)| *gap)
                .collect();
            if !gaps.is_empty() {
                let name = code(scope.label(workload));
                lines.push(format!(
                    "Of {name} revision {}: {}.",
                    start.number,
                    gaps.join(", ")
                ));
            }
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

fn status(subject: Subject) -> Vec<String> {
    let Subject {
        workload,
        rollout,
        now,
        ..
    } = subject;
    let (state, ready, desired) = (rollout.state_name(), rollout.pods.ready, workload.desired);
    let mut lines = vec![format!("Now **{state}**, with {ready} of {desired} ready.")];
    let services = service_lines(rollout, subject.model);
    lines.extend(services.into_iter().map(|(line, _)| code(line)));
    let stops = subject.model.stops(workload.uid);
    lines.extend(stops.map(|stops| stops.sentence() + "."));
    for warning in request_warnings(subject) {
        lines.push(format!(
            "Warning {}: {}",
            warning.id.name(),
            code(warning.message)
        ));
    }
    for cause in &rollout.causes {
        lines.push(format!(
            "Cause {}: {}",
            cause.id.name(),
            code(cause.sentence_at(now))
        ));
        let evidence = cause.further_evidence().iter().take(EVIDENCE_LIMIT);
        lines.extend(evidence.map(|evidence| format!("Evidence: {}", code(evidence))));
        if !cause.pods.is_empty() {
            lines.push(format!(
                "Pods: {}",
                code(remedies::pods_with_nodes(cause, subject))
            ));
        }
        lines.extend(
            remedies::remedy_command(subject, cause)
                .map(|command| format!("Remedy: {}", code(command))),
        );
    }
    lines
}
