//! The verdict of `wait`, and the lines that it prints on the way.

use serde_json::json;
use std::collections::HashMap;

use super::args::Goal;
use super::awaited::{Awaited, Terms};
use super::evidence::FailureDetails;
use super::gone_job::GoneJob;
use super::warnings::{Remarks, awaits_services};
use crate::actions::shared::config_warnings::{config_unchecked, config_warnings};
use crate::cli::exit::Exit;
use crate::cli::output::{Format, Printout, VERSION};
use crate::commands::status::json::workload_json;
use crate::commands::status::text::{bad_node_lines, cause_lines, status_line};
use crate::model::{Omissions, Scope, Time, Uid, count_of};
use crate::plan::subject::Subject;
use crate::session::Session;

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Reached,
    Failed(String),
    /// The goal was reached, with a warning that `--strict` fails on.
    Warned(String),
    TimedOut,
    /// Time ran out while the link was down.
    Unreadable(String),
    /// There may be workloads to wait for that cannot be seen.
    Blind,
}

impl Verdict {
    pub fn exit(&self) -> Exit {
        match self {
            Self::Reached => Exit::Done,
            Self::Failed(_) | Self::Warned(_) => Exit::Failed,
            Self::TimedOut => Exit::TimedOut,
            Self::Unreadable(_) | Self::Blind => Exit::Unreadable,
        }
    }
}

pub struct Wait {
    pub(super) terms: Terms,
    format: Format,
    pub(super) awaited: Vec<(Uid, Awaited)>,
    pub(super) gone_jobs: Vec<GoneJob>,
    /// How many of a CronJob's runs match, and are not waited for.
    scheduled_jobs: usize,
    /// For JSON, which tells every change.
    statuses: HashMap<Uid, String>,
    /// As of the start, when the workloads to wait for were chosen.
    omissions: Omissions,
    was_live: bool,
    services_unread_since: Option<Time>,
}

impl Wait {
    const HOW_TO_UNFOLD: &str = "name them or use -l to include them";

    /// Waits for the workloads that the model has now.
    pub fn new(session: &Session, gone_jobs: Vec<GoneJob>, terms: Terms, format: Format) -> Self {
        let (awaited, scheduled_jobs): (Vec<Subject>, Vec<Subject>) = session
            .shown()
            .partition(|subject| session.scope.awaits(subject.workload));
        let awaited = awaited
            .into_iter()
            .map(|subject| (subject.workload.uid, Awaited::new(subject, &session.scope)));
        // That count would be out of date by the end.
        let omissions = Omissions {
            unclaimed_terminating: 0,
            ..Omissions::of(&session.model, &session.scope)
        };
        Self {
            terms,
            format,
            awaited: awaited.collect(),
            gone_jobs,
            scheduled_jobs: scheduled_jobs.len(),
            statuses: HashMap::new(),
            omissions,
            was_live: true,
            services_unread_since: None,
        }
    }

    /// Why there is nothing to wait for, if that is so.
    pub fn nothing_found(&self, scope: &Scope) -> Option<String> {
        let left_out = self.omissions.sentence(Self::HOW_TO_UNFOLD);
        let sentences = [self.omissions.nothing_found(scope)].into_iter();
        let sentences = Vec::from_iter(sentences.chain(left_out).chain(self.cron_job_note()));
        (self.count() == 0).then(|| sentences.join(" "))
    }

    fn count(&self) -> usize {
        self.awaited.len() + self.gone_jobs.len()
    }

    fn cron_job_note(&self) -> Option<String> {
        let jobs = count_of(self.scheduled_jobs, "Job");
        (self.scheduled_jobs > 0)
            .then(|| format!("Left out: {jobs} that a CronJob ran (name them to include them)."))
    }

    /// Adds to `lines` what is worth telling.
    pub fn update(&mut self, session: &Session, lines: &mut Vec<Printout>) -> Option<Verdict> {
        if !session.scope.names_each() && !self.omissions.unread.is_empty() {
            return Some(Verdict::Blind);
        }
        let trouble = session.model.health().trouble();
        if std::mem::replace(&mut self.was_live, trouble.is_none()) != trouble.is_none() {
            lines.push(self.link_line(trouble.as_deref(), session.now));
        }
        if trouble.is_some() {
            self.awaited
                .iter_mut()
                .for_each(|(_, awaited)| awaited.forget_blockers());
            return None;
        }
        let mut failure = self
            .gone_jobs
            .iter()
            .find_map(|job| Some(format!("{} failed: {}", job.label, job.failure.as_ref()?)));
        for index in 0..self.awaited.len() {
            if let Err(why) = self.follow(index, session, lines) {
                let (_, awaited) = &mut self.awaited[index];
                failure.get_or_insert(format!("{} {why}", awaited.name));
                awaited.failure = Some(why);
            }
        }
        let may_hide_an_outage = awaits_services(session, &mut self.services_unread_since)
            && (self.terms.goal == Goal::Complete || self.terms.is_strict);
        if let Some(why) = failure {
            return Some(Verdict::Failed(why));
        } else if may_hide_an_outage || !self.unfinished().is_empty() {
            return None;
        }
        Some(self.success(session))
    }

    /// For when the time is up.
    pub fn last_verdict(&self, session: &Session) -> Verdict {
        match session.model.health().trouble() {
            Some(why) => Verdict::Unreadable(why.into()),
            None if self.unfinished().is_empty() => self.success(session),
            None => Verdict::TimedOut,
        }
    }

    fn success(&self, session: &Session) -> Verdict {
        let failure = self.remarks(session).strict_failure();
        let failure = failure.filter(|_| self.terms.is_strict);
        failure.map_or(Verdict::Reached, Verdict::Warned)
    }

    fn remarks(&self, session: &Session) -> Remarks {
        Remarks::about(
            self.awaited.iter().map(|(uid, _)| *uid),
            self.terms.goal,
            session,
        )
    }

    fn follow(
        &mut self,
        index: usize,
        session: &Session,
        lines: &mut Vec<Printout>,
    ) -> Result<(), String> {
        let (uid, awaited) = &mut self.awaited[index];
        let subject = session.world().subject(*uid).ok();
        if let Some(subject) = subject {
            awaited.reopen_if_it_breaks(subject, self.terms.goal);
        }
        if awaited.is_finished {
            return Ok(());
        }
        let Some(subject) = subject else {
            let job = session.model.departed_job(*uid).ok_or("was deleted")?;
            awaited.is_finished = job.failure.is_none();
            return job
                .failure
                .as_ref()
                .map_or(Ok(()), |why| Err(format!("failed: {why}")));
        };
        let judged = awaited.judge(subject, self.terms);
        match self.format {
            Format::Text if judged.is_err() => {}
            Format::Text => {
                let news = awaited.news(subject, self.terms.goal);
                let line = news.map(|news| format!("{} {news}", session.now.time_of_day()));
                lines.extend(line.map(Printout::Text));
            }
            Format::Json => {
                let status = status_line(subject.workload, subject.rollout, &session.scope);
                if self.statuses.insert(*uid, status.clone()) != Some(status) {
                    let workloads = [workload_json(subject, session)];
                    let event =
                        json!({"version": VERSION, "event": "change", "workloads": workloads});
                    lines.push(Printout::Event(event));
                }
            }
        }
        judged
    }

    fn link_line(&self, trouble: Option<&str>, now: Time) -> Printout {
        let time = now.time_of_day();
        match (self.format, trouble) {
            (Format::Json, _) => Printout::Event(json!({
                "version": VERSION,
                "event": "link",
                "live": trouble.is_none(),
                "message": trouble,
            })),
            (Format::Text, Some(why)) => Printout::Text(format!("{time} stale: {why}")),
            (Format::Text, None) => Printout::Text(format!("{time} live again")),
        }
    }

    pub fn unfinished(&self) -> Vec<&str> {
        let unfinished = self
            .awaited
            .iter()
            .filter(|(_, awaited)| !awaited.is_finished);
        let failed_jobs = self.gone_jobs.iter().filter(|job| job.failure.is_some());
        unfinished
            .map(|(_, awaited)| awaited.name.as_str())
            .chain(failed_jobs.map(|job| job.label.as_str()))
            .collect()
    }

    fn result(&self, verdict: &Verdict) -> (&'static str, String) {
        let (goal, unfinished) = (self.terms.goal.name(), self.unfinished().join(", "));
        let count = self.count();
        match verdict {
            Verdict::Reached => ("done", format!("{} {goal}", count_of(count, "workload"))),
            Verdict::Warned(why) => (
                "failed",
                format!("{} {goal}, but {why}", count_of(count, "workload")),
            ),
            Verdict::Failed(why) if count == 1 => ("failed", why.clone()),
            Verdict::Failed(why) => ("failed", format!("{why}. Not {goal}: {unfinished}")),
            Verdict::TimedOut => {
                let why = format!("timed out before every workload was {goal}");
                ("timeout", format!("{why}. Not {goal}: {unfinished}"))
            }
            Verdict::Unreadable(why) => {
                let why = format!("timed out, unable to read the cluster: {why}");
                (
                    "unknown",
                    format!("{why}. Not known to be {goal}: {unfinished}"),
                )
            }
            Verdict::Blind => {
                let why = "not every workload can be read. Name those to wait for, or give a \
                           kind: wait deploy -l app=web";
                ("unknown", why.into())
            }
        }
    }

    /// Those that have not finished, and have a cause to show for it.
    pub fn troubled<'a>(&'a self, session: &'a Session) -> impl Iterator<Item = Subject<'a>> {
        let unfinished = self
            .awaited
            .iter()
            .filter(|(_, awaited)| !awaited.is_finished);
        let subjects = unfinished.filter_map(|(uid, _)| session.world().subject(*uid).ok());
        subjects.filter(|subject| session.world().is_live() && !subject.rollout.causes.is_empty())
    }

    /// The last output: the causes unless all went well, and then the verdict.
    pub fn conclusion(
        &self,
        verdict: &Verdict,
        session: &Session,
        details_by_uid: &HashMap<Uid, FailureDetails>,
    ) -> Printout {
        let (result, message) = self.result(verdict);
        let remarks = self.remarks(session);
        let notes = self
            .awaited
            .iter()
            .filter_map(|(_, awaited)| awaited.substitution.clone())
            .chain(self.gone_jobs.iter().map(GoneJob::note))
            .chain(self.cron_job_note())
            .chain(remarks.notes.iter().cloned());
        let details_of = |subject: Subject| details_by_uid.get(&subject.workload.uid);
        let label = |subject: Subject| session.scope.label(subject.workload);
        if self.format == Format::Json {
            let mut workloads = Vec::new();
            if session.world().is_live() {
                let present = self
                    .awaited
                    .iter()
                    .flat_map(|(uid, _)| session.world().subject(*uid));
                workloads.extend(present.map(|it| workload_json(it, session)));
            }
            let evidence = self
                .troubled(session)
                .filter_map(|it| Some(details_of(it)?.json(&label(it))));
            let document = json!({
                "version": VERSION,
                "event": "result",
                "result": result,
                "message": message,
                "unfinished": self.unfinished(),
                "notes": notes.collect::<Vec<_>>(),
                "warnings": remarks.json(),
                "evidence": evidence.collect::<Vec<_>>(),
                "unread": self.omissions.unread,
                "foldedJobs": self.omissions.finished_jobs,
                "workloads": workloads,
            });
            return Printout::Event(document);
        }
        let mut lines = Vec::new();
        if *verdict != Verdict::Reached {
            lines.extend(bad_node_lines(session));
        }
        for subject in self.troubled(session) {
            let mut details = cause_lines(subject);
            details.extend(config_warnings(subject).into_iter().map(|it| it.message));
            details.extend(config_unchecked(subject));
            details.extend(
                details_of(subject)
                    .into_iter()
                    .flat_map(FailureDetails::lines),
            );
            lines.push(format!("{}:", label(subject)));
            lines.extend(details.iter().map(|line| format!("  {line}")));
        }
        lines.extend(notes);
        lines.extend(remarks.lines());
        lines.extend(self.omissions.sentence(Self::HOW_TO_UNFOLD));
        lines.push(message);
        Printout::Text(lines.join("\n"))
    }
}
