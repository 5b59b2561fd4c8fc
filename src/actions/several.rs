//! One change to each of the marked workloads.

use super::WriteKey;
use super::pause::SetPaused;
use super::restart::Restart;
use super::scale::plan::Scale;
use super::shared::field::{Field, Values};
use super::shared::form::{Form, NoPlan};
use super::undo::dialog::undo_marked;
use crate::model::{Ability, Time, Uid, parse_count};
use crate::plan::change::Intent;
use crate::plan::subject::Subject;

const REPLICAS: &str = "Replicas";

/// `None` for a key that takes only one.
pub fn open(key: WriteKey, subjects: &[Subject]) -> Option<Box<dyn Form>> {
    let now = subjects.first()?.now;
    let workloads: Vec<Uid> = subjects
        .iter()
        .map(|subject| subject.workload.uid)
        .collect();
    let scale = |step| ScaleEach {
        counts: subjects
            .iter()
            .map(|it| (it.workload.uid, it.workload.desired))
            .collect(),
        step,
    };
    let can_be_paused = |it: &Subject| {
        it.workload.kind.can(Ability::Pause) && !it.workload.paused && !it.rollout.is_left_paused()
    };
    Some(match key {
        WriteKey::Scale => Box::new(scale(None)),
        WriteKey::ScaleUp => Box::new(scale(Some(1))),
        WriteKey::ScaleDown => Box::new(scale(Some(-1))),
        WriteKey::Restart => Box::new(Each {
            workloads,
            what: Plain::Restart(now),
        }),
        WriteKey::Pause => Box::new(Each {
            workloads,
            what: Plain::SetPaused(subjects.iter().any(can_be_paused)),
        }),
        WriteKey::Undo => undo_marked(subjects),
        _ => return None,
    })
}

#[derive(Debug)]
struct Each {
    workloads: Vec<Uid>,
    what: Plain,
}

#[derive(Clone, Copy, Debug)]
enum Plain {
    Restart(Time),
    SetPaused(bool),
}

impl Form for Each {
    fn title(&self) -> &'static str {
        match self.what {
            Plain::Restart(_) => "Restart",
            Plain::SetPaused(true) => "Pause",
            Plain::SetPaused(false) => "Resume",
        }
    }

    fn is_a_batch(&self) -> bool {
        true
    }

    fn fields(&self, _: Subject) -> Vec<Field> {
        Vec::new()
    }

    fn intents(&mut self, _: &Values, _: Subject) -> Result<Vec<Intent>, NoPlan> {
        let intent = |workload: &Uid| match self.what {
            Plain::Restart(at) => Intent::new(*workload, Restart { at }),
            Plain::SetPaused(paused) => Intent::new(*workload, SetPaused(paused)),
        };
        Ok(self.workloads.iter().map(intent).collect())
    }
}

#[derive(Debug)]
struct ScaleEach {
    counts: Vec<(Uid, u32)>,
    /// Without one, they all go to the count that is typed.
    step: Option<i32>,
}

impl Form for ScaleEach {
    fn title(&self) -> &'static str {
        "Scale"
    }

    fn is_a_batch(&self) -> bool {
        true
    }

    fn fields(&self, _: Subject) -> Vec<Field> {
        Vec::from_iter(self.step.is_none().then(|| Field::text(REPLICAS, "")))
    }

    fn intents(&mut self, values: &Values, _: Subject) -> Result<Vec<Intent>, NoPlan> {
        let intent = |&(workload, from): &(Uid, u32)| {
            let to = match (self.step, values.text(REPLICAS)) {
                (Some(step), _) => from.saturating_add_signed(step),
                (None, "") => return Err(NoPlan::Waiting("Type the count for all of them")),
                (None, typed) => parse_count(typed)?,
            };
            Ok(Intent::new(
                workload,
                Scale {
                    from,
                    to,
                    at_once: false,
                },
            ))
        };
        self.counts.iter().map(intent).collect()
    }
}
