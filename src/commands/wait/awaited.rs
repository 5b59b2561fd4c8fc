//! One workload that `wait` waits for: whether it has finished, and when it is worth a line.

use std::time::Duration;

use super::args::Goal;
use crate::actions::shared::remedies;
use crate::causes::{Cause, CauseId};
use crate::model::{Intervention, Link, Scope, State, Time, format_duration};
use crate::plan::subject::Subject;

/// A status that passes sooner is not mentioned.
const SETTLING: Duration = Duration::from_secs(1);
/// Between lines that only bring the counts up to date.
const COUNTS_EVERY: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug)]
pub struct Terms {
    pub goal: Goal,
    pub revision: Option<i64>,
    pub fail_fast: Option<Duration>,
    pub is_strict: bool,
}

pub struct Awaited {
    pub name: String,
    /// It stays so, unless its pods then crash or lose their Service.
    pub is_finished: bool,
    /// Set if what finished is not what the wait began with.
    pub substitution: Option<String>,
    /// Why it has failed, as last judged.
    pub failure: Option<String>,
    /// Set for a rollback of our own, which may not block for ever.
    pub fail_fast: Option<Duration>,
    template: u64,
    /// Of the revisions that came before that template.
    earlier_templates: Vec<u64>,
    revision: Option<i64>,
    first_revision: Option<i64>,
    /// Since when each thing has blocked without a break, on which template.
    blocked: Vec<(Blocker, u64, Time)>,
    headline: Option<(Headline, Time)>,
    told: Option<(Headline, String, Time)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Blocker {
    Cause(CauseId),
    Intervention,
}

/// What makes a line news.
type Headline = (State, Option<(CauseId, bool)>, Option<Intervention>);

impl Awaited {
    pub fn new(subject: Subject, scope: &Scope) -> Self {
        let revisions = subject.model.revisions_of(subject.workload.uid);
        Self {
            earlier_templates: revisions.map(|it| it.template.fingerprint).collect(),
            name: scope.label(subject.workload),
            is_finished: false,
            substitution: None,
            failure: None,
            fail_fast: None,
            template: subject.workload.template.fingerprint,
            revision: None,
            first_revision: None,
            blocked: Vec::new(),
            headline: None,
            told: None,
        }
    }

    /// Whether the rollout is still the one that the wait began with, and was told to expect.
    pub fn is_still_running(&self, subject: Subject, terms: Terms) -> bool {
        let running = running_revision(subject);
        subject.workload.template.fingerprint == self.template
            && self
                .first_revision
                .is_none_or(|first| Some(first) == running)
            && terms.revision.is_none_or(|wanted| Some(wanted) == running)
    }

    pub fn forget_blockers(&mut self) {
        self.blocked.clear();
    }

    /// The error is why it has failed.
    pub fn judge(&mut self, subject: Subject, terms: Terms) -> Result<(), String> {
        let Subject {
            workload, rollout, ..
        } = subject;
        if workload.deleting && !workload.is_finished_job() {
            return Err("was deleted".into());
        }
        if terms.goal == Goal::Available && workload.updates_on_delete() {
            return Err(
                "updates OnDelete, for which kubectl has no verdict: use --for complete".into(),
            );
        }
        let running = running_revision(subject);
        if workload.template.fingerprint == self.template {
            self.revision = running.or(self.revision);
            if self.first_revision.is_none() && is_numbered(subject) {
                self.first_revision = running;
            }
        }
        let blocked_for = self.blocked_for(subject, terms.goal);
        if terms.goal == Goal::Complete
            && let Some(cause) = rollout.unserved().filter(|cause| cause.blocking)
        {
            return Err(format!("is not served: {}", cause.sentence()));
        }
        if rollout.state == State::Pending {
            return Ok(());
        }
        let is_reached = match terms.goal {
            Goal::Complete => {
                rollout.available && rollout.draining() == 0 && rollout.unserved().is_none()
            }
            Goal::Available => workload.is_rolled_out(),
        };
        match (terms.revision, running) {
            (Some(wanted), Some(running)) if wanted != running => {
                return Err(format!("is at revision {running}, not {wanted}"));
            }
            (Some(wanted), None) if !can_be_numbered(subject) => {
                return Err(format!(
                    "has no revision number that can be read, so it cannot be {wanted}"
                ));
            }
            _ if rollout.has_failed() => {
                return Err(format!("failed: {}", rollout.summary(workload)));
            }
            // The revision's own watch is behind.
            (Some(_), None) if is_reached => return Ok(()),
            _ => {}
        }
        if is_reached {
            return self.finish(subject, running, terms.goal);
        } else if let Some(limit) = terms.fail_fast.or(self.fail_fast)
            && blocked_for >= Some(limit)
        {
            return Err(format!(
                "has been blocked for {}: {}",
                format_duration(limit),
                explanation(subject)
            ));
        }
        Ok(())
    }

    fn finish(&mut self, subject: Subject, running: Option<i64>, goal: Goal) -> Result<(), String> {
        let template = &subject.workload.template;
        if template.fingerprint != self.template {
            let named = |number: Option<i64>, otherwise: &str| {
                number.map_or(otherwise.into(), |number| format!("revision {number}"))
            };
            let (now, images) = (named(running, "another template"), &template.images);
            let awaited = named(self.revision, "the one");
            if goal == Goal::Complete && self.earlier_templates.contains(&template.fingerprint) {
                return Err(format!(
                    "was rolled back to {now} ({images}), from {awaited} that the wait began with"
                ));
            }
            self.substitution = Some(format!(
                "{} finished on {now} ({images}), not on {awaited} that the wait began with. \
                 --revision pins it.",
                self.name,
            ));
        }
        self.is_finished = true;
        Ok(())
    }

    /// With no readiness probe, a release is complete before its first crash. And its Service can
    /// be edited while others are still awaited.
    pub fn reopen_if_it_breaks(&mut self, subject: Subject, goal: Goal) {
        let crashes = |cause: &Cause| {
            matches!(cause.id, CauseId::CrashLoop | CauseId::OomKilled) && cause.holds_up()
        };
        let rollout = subject.rollout;
        let has_crashed = !rollout.available && rollout.causes.iter().any(crashes);
        if goal == Goal::Complete
            && subject.workload.template.fingerprint == self.template
            && (has_crashed || rollout.unserved().is_some())
        {
            self.is_finished = false;
        }
    }

    fn blocked_for(&mut self, subject: Subject, goal: Goal) -> Option<Duration> {
        let Subject {
            workload,
            rollout,
            now,
            ..
        } = subject;
        // A pod that does not end is in the way only once nothing else is left to wait for.
        let awaits_ends = goal == Goal::Complete && rollout.available;
        let blocks = |cause: &&Cause| match cause.id {
            // It fails the default goal at once, and kubectl takes no notice of it.
            CauseId::Unserved => false,
            CauseId::Overdue => cause.blocking || (awaits_ends && cause.wait.is_none()),
            _ => cause.blocking,
        };
        let causes = rollout
            .causes
            .iter()
            .filter(blocks)
            .map(|cause| Blocker::Cause(cause.id));
        let blockers =
            causes.chain(Intervention::of(rollout, workload).map(|_| Blocker::Intervention));
        let template = workload.template.fingerprint;
        let with_start = |blocker| {
            let known = self
                .blocked
                .iter()
                .find(|known| (known.0, known.1) == (blocker, template));
            known.copied().unwrap_or((blocker, template, now))
        };
        self.blocked = blockers.map(with_start).collect();
        self.blocked
            .iter()
            .map(|(.., since)| now.since(*since))
            .max()
    }

    /// A line for people, if one is due.
    pub fn news(&mut self, subject: Subject, goal: Goal) -> Option<String> {
        let Subject {
            workload,
            rollout,
            now,
            ..
        } = subject;
        if self.is_finished {
            return Some(format!("{} {}", self.name, goal.name()));
        }
        let cause = rollout
            .causes
            .first()
            .map(|cause| (cause.id, cause.blocking));
        let headline = (rollout.state, cause, Intervention::of(rollout, workload));
        self.headline.take_if(|(known, _)| *known != headline);
        let (_, since) = *self.headline.get_or_insert((headline, now));
        let explanation = explanation(subject);
        let is_due = match &self.told {
            None if rollout.state != State::Pending => true,
            Some((told, line, at)) if *told == headline => {
                *line != explanation && now.since(*at) >= COUNTS_EVERY
            }
            _ => now.since(since) >= SETTLING,
        };
        if !is_due {
            return None;
        }
        let line = format!("{} {}: {explanation}", self.name, rollout.state_name());
        self.told = Some((headline, explanation, now));
        Some(line.trim_end_matches([':', ' ']).into())
    }
}

fn running_revision(
    Subject {
        workload, rollout, ..
    }: Subject,
) -> Option<i64> {
    if !workload.is_observed() {
        return None;
    }
    workload.revision.or_else(|| rollout.current()?.number)
}

/// After an undo, the current revision has its old number until the controller renumbers it.
fn is_numbered(subject: Subject) -> bool {
    let latest = subject.rollout_starts().latest().map(|start| start.number);
    latest == running_revision(subject)
        && latest == subject.rollout.current().and_then(|it| it.number)
}

fn can_be_numbered(
    Subject {
        workload,
        rollout,
        model,
        ..
    }: Subject,
) -> bool {
    let are_readable = model.link(workload.kind.revision_resource()) == Some(&Link::Live);
    let exists_unnumbered = rollout
        .current()
        .is_some_and(|current| model.revision(current.uid).is_some());
    are_readable && !exists_unnumbered
}

fn explanation(subject: Subject) -> String {
    match Intervention::of(subject.rollout, subject.workload) {
        Some(intervention) => remedies::advice_for(intervention, subject),
        None => subject.rollout.summary(subject.workload),
    }
}
