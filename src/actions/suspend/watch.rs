//! Seeing that a suspension stays, and the undo that followed it.

use std::fmt::{self, Display, Formatter};
use std::rc::Rc;
use std::time::Duration;

use crate::model::{Ability, Uid, format_duration};
use crate::plan::Plan;
use crate::plan::change::{Change, Intent};
use crate::plan::refusal::{ChangedMeanwhile, Refusal, refuse};
use crate::plan::step::{Decision, Ending, Report, Role, Step, StepProgress, Turn};
use crate::plan::subject::Subject;
use crate::plan::write::Receipt;

/// Argo CD first heals after 2 s, and a parent at once.
const WATCH_FOR: Duration = Duration::from_secs(6);

#[derive(Debug)]
pub struct SeeThatItStays {
    workloads: Vec<Uid>,
    length: Duration,
    /// Each with the template that an undo has replaced.
    undone: Vec<(Uid, u64)>,
}

/// The last change of a batch, which goes on to watch for them all.
#[derive(Debug)]
struct ThenWatch {
    change: Rc<dyn Change>,
    watch: Rc<SeeThatItStays>,
}

impl SeeThatItStays {
    pub fn reading_back(workload: Uid) -> Self {
        Self {
            workloads: vec![workload],
            length: Duration::ZERO,
            undone: Vec::new(),
        }
    }

    pub fn add_to_the_last(intents: &mut [Intent], workloads: Vec<Uid>, undone: Vec<(Uid, u64)>) {
        if let (Some(last), false) = (intents.last_mut(), workloads.is_empty()) {
            last.change = Rc::new(ThenWatch {
                change: last.change.clone(),
                watch: Rc::new(Self {
                    workloads,
                    length: WATCH_FOR,
                    undone,
                }),
            });
        }
    }
}

impl Display for SeeThatItStays {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "checking that nothing puts it back")
    }
}

impl Decision for SeeThatItStays {
    fn role(&self) -> Role {
        Role::Observes
    }

    fn decide(&self, subject: Subject, progress: StepProgress) -> Result<Turn, Refusal> {
        let world = subject.world();
        let mut is_unsure = false;
        for subject in self.workloads.iter().flat_map(|uid| world.subject(*uid)) {
            match subject.ownership().and_then(|it| it.is_suspended()) {
                Some(false) => return refuse(switched_on_again(subject)),
                Some(true) => {}
                None => is_unsure = true,
            }
        }
        for (uid, replaced) in &self.undone {
            if let Ok(subject) = world.subject(*uid)
                && subject.workload.template.fingerprint == *replaced
                && subject.rollout_starts().was_put_back()
            {
                let reference = subject.workload.reference();
                return refuse(format!(
                    "the undo of {reference} did not stay: a sync that was running, or something \
                     else, has put the template back"
                ));
            }
        }
        if self.length.is_zero() {
            return Ok(Turn::Next(Vec::new()));
        } else if progress.waited < self.length {
            return Ok(Turn::Wait);
        }
        let (line, ending) = if is_unsure {
            (
                "whether it has stayed is unknown: the Application cannot be read".into(),
                Ending::TimedOut,
            )
        } else {
            (
                format!("it has stayed for {}", format_duration(self.length)),
                Ending::Done,
            )
        };
        Ok(Turn::Report(Report::new(ending, line), Vec::new()))
    }
}

fn switched_on_again(subject: Subject) -> String {
    let (workload, reference) = (subject.workload, subject.workload.reference());
    let mut message = format!(
        "the suspension of {reference} did not stay: something has switched its sync on again"
    );
    if workload.kind.can(Ability::Pause) {
        let undo = subject.own_command(&["undo", &reference, "--pause"]);
        message += &format!(". An undo with a pause needs no suspension: {undo}");
    }
    message
}

impl Change for ThenWatch {
    fn ability(&self) -> Ability {
        self.change.ability()
    }

    fn stale(&self, subject: Subject) -> Option<ChangedMeanwhile> {
        self.change.stale(subject)
    }

    fn plan(&self, subject: Subject) -> Result<Plan, Refusal> {
        let mut plan = self.change.plan(subject)?;
        plan.watched.extend(&self.watch.workloads);
        plan.steps.push(Step::Decide(self.watch.clone()));
        Ok(plan)
    }

    fn inverse(&self, stored: &[Receipt]) -> Option<Rc<dyn Change>> {
        self.change.inverse(stored)
    }
}
