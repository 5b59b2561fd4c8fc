//! `--undo-on-failure`: which of the workloads that failed to roll back, and how each rollback ends.

use serde_json::{Value, json};
use std::time::Duration;

use super::awaited::{Awaited, Terms};
use super::verdict::{Verdict, Wait};
use crate::actions::shared::remedies::changed_config_behind;
use crate::causes::{Cause, CauseId, LEFT_BY_A_RELEASE, Remedy};
use crate::model::{RECENT, TrackRecords, Uid};
use crate::plan::subject::Subject;
use crate::session::Session;

/// A rollback that is blocked for so long has failed, unless `--fail-fast` says otherwise.
const BLOCKED_FOR: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Rollbacks(Vec<Rollback>);

struct Rollback {
    workload: Uid,
    name: String,
    to: Option<i64>,
    outcome: Outcome,
}

#[derive(PartialEq)]
enum Outcome {
    Chosen,
    UnderWay,
    Done,
    /// Each with the reason.
    NotTried(String),
    Failed(String),
}

impl Rollbacks {
    /// Takes in the end of a round of waiting. Returns the workloads to roll back now, and to what.
    pub fn choose(
        &mut self,
        wait: &mut Wait,
        verdict: &Verdict,
        session: &Session,
    ) -> Vec<(Uid, i64)> {
        let (terms, mut chosen) = (wait.terms, Vec::new());
        let is_time_up = matches!(
            verdict,
            Verdict::TimedOut | Verdict::Unreadable(_) | Verdict::Blind
        );
        wait.gone_jobs.clear();
        // The rest are still awaited.
        wait.awaited.retain(|(uid, awaited)| {
            let subject = session
                .world()
                .subject(*uid)
                .ok()
                .filter(|it| it.world().is_live());
            let is_blocked =
                subject.is_some_and(|it| it.rollout.causes.iter().any(|it| it.blocking));
            let has_failed =
                awaited.failure.is_some() || (is_time_up && is_blocked && !awaited.is_finished);
            if let Some(rollback) = self.0.iter_mut().find(|it| it.workload == *uid) {
                rollback.outcome = match &awaited.failure {
                    Some(why) => Outcome::Failed(format!("then it {why}")),
                    None if awaited.is_finished => Outcome::Done,
                    None if is_time_up => {
                        Outcome::Failed("the time ran out before that was seen to end".into())
                    }
                    None => Outcome::UnderWay,
                };
                return rollback.outcome == Outcome::UnderWay;
            } else if !has_failed && (awaited.is_finished || !is_time_up) {
                return !awaited.is_finished;
            }
            let way_back = match subject {
                Some(subject) if has_failed => way_back(subject, awaited, terms),
                Some(_) => Err("the time ran out, and no cause shows that it has failed"),
                None => Err("it is gone, or cannot be read"),
            };
            chosen.extend(way_back.map(|to| (*uid, to)));
            self.0.push(Rollback {
                workload: *uid,
                name: awaited.name.clone(),
                to: way_back.ok(),
                outcome: way_back
                    .map_or_else(|why| Outcome::NotTried(why.into()), |_| Outcome::Chosen),
            });
            false
        });
        chosen
    }

    /// `written` is whether the undo was stored, or else why not.
    pub fn begin(
        &mut self,
        workload: Uid,
        written: Result<(), String>,
        wait: &mut Wait,
        session: &Session,
    ) {
        let Some(rollback) = self.0.iter_mut().find(|it| it.workload == workload) else {
            return;
        };
        let subject = session.world().subject(workload).map_err(|why| why.0);
        rollback.outcome = match written.and(subject) {
            Err(why) => Outcome::NotTried(why),
            Ok(subject) => {
                let mut awaited = Awaited::new(subject, &session.scope);
                awaited.fail_fast = Some(BLOCKED_FOR);
                wait.awaited.push((workload, awaited));
                wait.terms.revision = None;
                Outcome::UnderWay
            }
        };
    }

    pub fn have_begun(&self) -> bool {
        self.0.iter().any(|it| it.to.is_some())
    }

    pub fn lines(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(Rollback::sentence)
    }

    pub fn json(&self) -> Value {
        let each = self.0.iter().map(|it| {
            let result = match it.outcome {
                Outcome::Done => "done",
                Outcome::NotTried(_) => "skipped",
                Outcome::Chosen | Outcome::UnderWay | Outcome::Failed(_) => "failed",
            };
            json!({"workload": it.name, "revision": it.to, "result": result, "message": it.sentence()})
        });
        each.collect()
    }
}

impl Rollback {
    fn sentence(&self) -> String {
        let (name, to) = (&self.name, self.to.unwrap_or_default());
        match &self.outcome {
            Outcome::NotTried(why) => format!("{name} was not rolled back: {why}"),
            Outcome::Done => {
                format!(
                    "{name} failed, and was rolled back to revision {to}. The rollback is complete."
                )
            }
            Outcome::Failed(why) => {
                format!("{name} failed, and was rolled back to revision {to}, but {why}")
            }
            Outcome::Chosen | Outcome::UnderWay => {
                format!("{name} failed, and its rollback to revision {to} was not seen to end")
            }
        }
    }
}

/// A release that has finished has shown that its pods can be made and placed.
fn blames_the_revision(cause: &Cause, subject: Subject) -> bool {
    use CauseId::{
        ConfigError, CrashLoop, Finalizer, InitFailing, NodeNotReady, OomKilled, Overdue,
        ProbeFailing, Unserved,
    };
    let is_rolling = subject.rollout.is_rolling(subject.workload);
    let blames_it = match (cause.id, subject.model.remedy_for(cause)) {
        (NodeNotReady | Finalizer | Overdue, _) | (_, Some(Remedy::LeaveNode(_))) => false,
        _ if is_rolling => true,
        (_, Some(Remedy::ReplacePods)) => false,
        (id, _) => matches!(
            id,
            Unserved | ConfigError | InitFailing | OomKilled | CrashLoop | ProbeFailing
        ),
    };
    cause.blocking && blames_it
}

/// The error is why it is left as it is.
fn way_back(subject: Subject, awaited: &Awaited, terms: Terms) -> Result<i64, &'static str> {
    let Subject {
        workload,
        rollout,
        model,
        now,
        ..
    } = subject;
    let is_recent = rollout.last_update.is_some_and(|at| now.since(at) < RECENT);
    let is_the_services = |cause: &Cause| cause.situation != LEFT_BY_A_RELEASE;
    if !awaited.is_still_running(subject, terms) {
        Err("its revision is not the one that this wait was for")
    } else if !rollout.has_failed()
        && !rollout
            .causes
            .iter()
            .any(|it| blames_the_revision(it, subject))
    {
        Err("no cause shows that its revision is at fault")
    } else if !rollout.is_rolling(workload) && !is_recent {
        Err("it has had no release in the last two hours")
    } else if rollout.unserved().is_some_and(is_the_services) {
        Err("its Service is at fault, which an undo would not fix")
    } else if rollout
        .causes
        .iter()
        .any(|it| changed_config_behind(it, subject).is_some())
    {
        Err("only a ConfigMap has changed, which an undo would not put back")
    } else {
        let way_back = TrackRecords::of(rollout, model).way_back();
        way_back.ok_or("it has no earlier revision that is known to be better")
    }
}
