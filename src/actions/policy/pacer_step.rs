//! The pacer's writes. Each goes only to the generation that it was decided on.

use serde_json::Value;
use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use super::fields::PolicyFields;
use super::hold::lifting_from;
use crate::actions::nudge::Nudge;
use crate::model::{
    ObjectRef, PACER_PAUSED_LABEL, PACER_SEEN_LABEL, PacerPause, TimeLeft, Uid, Workload,
};
use crate::plan::Plan;
use crate::plan::refusal::Refusal;
use crate::plan::step::{Decision, Ending, Report, Role, Step, StepProgress, Turn};
use crate::plan::subject::Subject;
use crate::plan::write::{FieldChange, PAUSED, Write};

const PAUSED_LABEL: [&str; 3] = ["metadata", "labels", PACER_PAUSED_LABEL];
const SEEN_LABEL: [&str; 3] = ["metadata", "labels", PACER_SEEN_LABEL];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PacerStep {
    Pause,
    /// Shows that a pacer still looks after the pause.
    Renew,
    Resume,
    /// Sets the fields as a switch would now.
    Mend,
    /// From this old ReplicaSet.
    LiftHold(Uid),
    Nudge,
}

impl PacerStep {
    pub fn write(self, subject: Subject) -> Option<Write> {
        let Subject { workload, now, .. } = subject;
        let renewed = |since, seen_generation| PacerPause {
            since,
            seen: now,
            seen_generation,
        };
        let fields = match self {
            Self::Pause => {
                let pause = renewed(now, workload.generation + 1);
                vec![
                    FieldChange::new(&PAUSED, false, true),
                    FieldChange::unconditional(&PAUSED_LABEL, pause.paused_label()),
                    FieldChange::unconditional(&SEEN_LABEL, pause.seen_label()),
                ]
            }
            Self::Renew => {
                let pause = renewed(workload.pacer_pause?.since, workload.generation);
                vec![
                    FieldChange::new(&PAUSED_LABEL, pause.paused_label(), pause.paused_label()),
                    FieldChange::unconditional(&SEEN_LABEL, pause.seen_label()),
                ]
            }
            Self::Resume => return resuming(workload),
            Self::Mend => {
                let from = PolicyFields::of(workload);
                let to = PolicyFields::emulating(subject, from.chosen_hold()).ok()?;
                let mut fields = from.changes_to(&to);
                fields.retain(FieldChange::is_change);
                fields
            }
            Self::LiftHold(set) => {
                let set = subject.model.revision(set)?;
                let (mut object, field) = lifting_from(set, workload);
                object.as_of = Some(set.generation);
                return Some(Write::Patch(object, vec![field]));
            }
            Self::Nudge => vec![Nudge { at: now }.field()],
        };
        (!fields.is_empty()).then(|| Write::Patch(as_it_is(workload), fields))
    }

    pub fn describe(self, write: &Write, subject: Subject) -> String {
        let Subject {
            workload,
            rollout,
            model,
            now,
            ..
        } = subject;
        let counts = format!(
            "{} ready of {}",
            rollout.pods.ready,
            rollout.pods.footprint()
        );
        let time_left = TimeLeft::of(rollout, workload, model, true, now);
        let left = time_left.map_or(String::new(), |left| format!(", {left} left"));
        let lifts_a_hold = write
            .fields()
            .iter()
            .any(|it| it.key() == "minReadySeconds");
        match self {
            Self::Pause => format!("pause before the next step, with {counts}{left}"),
            Self::Resume => format!("resume, with {counts}{left}"),
            Self::Renew => "renew the pause".into(),
            Self::Nudge => "nudge the controller".into(),
            Self::LiftHold(_) => format!("lift the hold from {write}"),
            Self::Mend if lifts_a_hold => format!(
                "lift the hold and correct the step: {}",
                write.describe_fields()
            ),
            Self::Mend => format!("correct the step: {}", write.describe_fields()),
        }
    }
}

/// `None` unless a pacer has paused it. A person takes a pause over by removing the labels, which
/// leaves the generation as it is, so the write rests on a label too.
pub fn resuming(workload: &Workload) -> Option<Write> {
    let label = workload.pacer_pause?.paused_label();
    let fields = vec![
        FieldChange::new(&PAUSED, true, false),
        FieldChange::new(&PAUSED_LABEL, label, Value::Null),
        FieldChange::unconditional(&SEEN_LABEL, Value::Null),
    ];
    Some(Write::Patch(as_it_is(workload), fields))
}

/// For a person's own pause or resume.
pub fn without_pacer_labels() -> [FieldChange; 2] {
    [PAUSED_LABEL, SEEN_LABEL].map(|path| FieldChange::unconditional(&path, Value::Null))
}

fn as_it_is(workload: &Workload) -> ObjectRef {
    ObjectRef {
        as_of: Some(workload.generation),
        ..workload.object()
    }
}

/// A running pacer renews its label as soon as it sees a new generation.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Debug)]
pub struct AwaitPacer;

impl AwaitPacer {
    pub fn add_to(plan: &mut Plan, subject: Subject) {
        let may_be_paced =
            subject.rollout.policy.is_emulated() || subject.workload.pacer_pause.is_some();
        if may_be_paced && !plan.writes.is_empty() {
            plan.steps.push(Step::decide(Self));
        }
    }
}

impl Decision for AwaitPacer {
    fn role(&self) -> Role {
        Role::Prepares
    }

    fn decide(&self, subject: Subject, progress: StepProgress) -> Result<Turn, Refusal> {
        let Subject {
            workload, rollout, ..
        } = subject;
        let Some((pause, resume)) = workload.pacer_pause.zip(resuming(workload)) else {
            return Ok(Turn::Next(Vec::new()));
        };
        let (answer, then) = if rollout.is_left_paused() || progress.waited > ANSWER_TIMEOUT {
            (
                "a pacer left it paused, so it needs resuming",
                vec![Step::Send(resume), Step::Confirm],
            )
        } else if pause.seen_generation >= workload.generation {
            (
                "a pacer has it paused, and resumes it when the next step fits",
                Vec::new(),
            )
        } else {
            return Ok(Turn::Wait);
        };
        let report = Report::new(Ending::Done, answer);
        Ok(Turn::Report(report, then))
    }
}

impl Display for AwaitPacer {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "waiting for the pacer that has paused it")
    }
}
