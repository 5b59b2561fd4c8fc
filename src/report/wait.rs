//! The verdict of `wait`, and the lines that it prints on the way.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::json;

use super::format::Format;
use super::json::{VERSION, workload_json};
use super::status::{cause_lines, standing_line};
use crate::model::{CauseId, Health, Model, Omissions, Rollout, Scope, Time, Uid, Workload};
use crate::session::Session;
use crate::words::{count_of, span};

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum Goal {
    /// Every new pod is available, and every old pod is gone
    #[default]
    Complete,
    /// What `kubectl rollout status` calls success
    Available,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Reached,
    Failed(String),
    TimedOut,
    /// Time ran out while the link was down.
    Unreadable(String),
}

pub struct Wait {
    pub goal: Goal,
    pub revision: Option<i64>,
    pub fail_fast: Option<Duration>,
    format: Format,
    scope: Scope,
    awaited: BTreeMap<Uid, Awaited>,
    /// As of the start, when the workloads to wait for were chosen.
    omissions: Omissions,
    was_live: bool,
}

#[derive(Default)]
struct Awaited {
    name: String,
    last_line: String,
    /// Since when each cause has blocked without a break, on which template.
    blocked: BTreeMap<(CauseId, u64), Time>,
}

impl Wait {
    const HOW_TO_UNFOLD: &str = "a TARGET or -l takes them in";

    /// Waits for the workloads that the model has now.
    pub fn new(model: &Model, scope: &Scope, format: Format) -> Self {
        let awaited = model.shown(scope).map(|(workload, _)| {
            (
                workload.uid,
                Awaited {
                    name: workload.label(scope),
                    ..Awaited::default()
                },
            )
        });
        Self {
            goal: Goal::Complete,
            revision: None,
            fail_fast: None,
            format,
            scope: scope.clone(),
            awaited: awaited.collect(),
            // That count would be out of date by the end.
            omissions: Omissions {
                unclaimed_terminating: 0,
                ..Omissions::of(model, scope)
            },
            was_live: true,
        }
    }

    /// Why there is nothing to wait for, if that is so.
    pub fn nothing_found(&self) -> Option<String> {
        let left_out = self
            .omissions
            .sentence(Self::HOW_TO_UNFOLD)
            .map(|sentence| format!(" {sentence}"));
        self.awaited
            .is_empty()
            .then(|| self.omissions.nothing_found(&self.scope) + &left_out.unwrap_or_default())
    }

    /// Adds a line to `lines` for each change.
    pub fn update(&mut self, session: &Session, lines: &mut Vec<String>) -> Option<Verdict> {
        let (model, now) = (&session.model, session.now);
        let trouble = model.health().trouble();
        if std::mem::replace(&mut self.was_live, trouble.is_none()) != trouble.is_none() {
            lines.push(match (self.format, &trouble) {
                (Format::Json, _) => {
                    json!({"version": VERSION, "event": "link", "live": trouble.is_none(),
                        "message": trouble})
                    .to_string()
                }
                (Format::Text, Some(why)) => format!("{} stale: {why}", now.time_of_day()),
                (Format::Text, None) => format!("{} live again", now.time_of_day()),
            });
        }
        if model.health() != Health::Live {
            self.awaited
                .values_mut()
                .for_each(|awaited| awaited.blocked.clear());
            return None;
        }
        let mut verdict = Some(Verdict::Reached);
        for (uid, awaited) in &mut self.awaited {
            let Some((workload, rollout)) = model
                .rollout(*uid)
                .filter(|(workload, _)| !workload.deleting)
            else {
                return Some(Verdict::Failed(format!("{} was deleted", awaited.name)));
            };
            let line = standing_line(workload, rollout, &self.scope);
            if line != awaited.last_line {
                lines.push(match self.format {
                    Format::Text => format!("{} {line}", now.time_of_day()),
                    Format::Json => json!({"version": VERSION, "event": "change",
                            "workloads": [workload_json(session.world().about(workload, rollout))]})
                    .to_string(),
                });
                awaited.last_line = line;
            }
            let blocked_for = awaited.blocked_for(workload, rollout, now);
            let failure = match (
                self.revision,
                rollout.current().and_then(|current| current.number),
            ) {
                _ if self.goal == Goal::Available && workload.updates_on_delete() => Some(
                    "updates OnDelete, for which kubectl has no verdict: use --for complete".into(),
                ),
                _ if !workload.is_observed() => None,
                (Some(wanted), Some(running)) if wanted != running => {
                    Some(format!("is at revision {running}, not {wanted}"))
                }
                _ if rollout.has_failed() => Some(format!("failed: {}", rollout.summary(workload))),
                _ => (self.fail_fast.filter(|limit| blocked_for >= Some(*limit))).map(|limit| {
                    format!(
                        "has been blocked for {}: {}",
                        span(limit),
                        rollout.summary(workload)
                    )
                }),
            };
            let reached = match self.goal {
                Goal::Complete => rollout.available && rollout.pods.terminating == 0,
                Goal::Available => workload.is_rolled_out(),
            };
            verdict = match (verdict, failure) {
                (failed @ Some(Verdict::Failed(_)), _) => failed,
                (_, Some(failure)) => Some(Verdict::Failed(format!("{} {failure}", awaited.name))),
                (verdict, None) if reached => verdict,
                (_, None) => None,
            };
        }
        verdict
    }

    /// The last output: the verdict, with the causes unless all went well.
    pub fn conclusion(&self, verdict: &Verdict, session: &Session) -> String {
        let model = &session.model;
        let goal = if self.goal == Goal::Complete {
            "complete"
        } else {
            "available"
        };
        let (result, message) = match verdict {
            Verdict::Reached => (
                "done",
                format!("{} {goal}", count_of(self.awaited.len(), "workload")),
            ),
            Verdict::Failed(why) => ("failed", why.clone()),
            Verdict::TimedOut => (
                "timeout",
                format!("timed out before every workload was {goal}"),
            ),
            Verdict::Unreadable(why) => (
                "unknown",
                format!("timed out, unable to read the cluster: {why}"),
            ),
        };
        let awaited = self.awaited.keys().filter_map(|uid| model.rollout(*uid));
        let live = if model.health() == Health::Live {
            awaited.collect()
        } else {
            Vec::new()
        }
        .into_iter();
        if self.format == Format::Json {
            let workloads: Vec<_> = live
                .map(|(workload, rollout)| workload_json(session.world().about(workload, rollout)))
                .collect();
            return json!({"version": VERSION, "event": "result", "result": result,
                "message": message,
                "unread": self.omissions.unread, "foldedJobs": self.omissions.finished_jobs,
                "workloads": workloads})
            .to_string();
        }
        let causes =
            live.filter(|(_, rollout)| *verdict != Verdict::Reached && !rollout.causes.is_empty());
        let causes = causes.flat_map(|(workload, rollout)| {
            std::iter::once(format!("{}:", workload.label(&self.scope)))
                .chain(cause_lines(rollout).map(|line| format!("  {line}")))
        });
        let left_out = self.omissions.sentence(Self::HOW_TO_UNFOLD);
        std::iter::once(message)
            .chain(causes)
            .chain(left_out)
            .collect::<Vec<_>>()
            .join("\n")
    }
}

impl Awaited {
    fn blocked_for(
        &mut self,
        workload: &Workload,
        rollout: &Rollout,
        now: Time,
    ) -> Option<Duration> {
        let blocking = rollout
            .causes
            .iter()
            .filter(|cause| cause.blocking || cause.id == CauseId::Overdue);
        let keys = blocking.map(|cause| (cause.id, workload.template.fingerprint));
        self.blocked = keys
            .map(|key| (key, self.blocked.get(&key).copied().unwrap_or(now)))
            .collect();
        self.blocked.values().map(|since| now.since(*since)).max()
    }
}
