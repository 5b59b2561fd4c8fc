//! Making an undo stay where Argo CD or Flux would put the template back.

use std::fmt::{self, Display, Formatter};
use std::rc::Rc;
use std::time::Duration;

use crate::actions::pause::SetPaused;
use crate::actions::shared::left_out::Omit;
use crate::actions::suspend::plan::{Suspend, why_needless};
use crate::actions::suspend::shares_an_application;
use crate::actions::suspend::watch::SeeThatItStays;
use crate::model::{Ability, ChangedField, Correction, Tool};
use crate::plan::Plan;
use crate::plan::change::{Change, Intent};
use crate::plan::refusal::{ChangedMeanwhile, Refusal, refuse};
use crate::plan::step::{Decision, Ending, Report, Role, Step, StepProgress, Turn};
use crate::plan::subject::{Subject, World};
use crate::plan::suspendable::check_suspendable;
use crate::plan::write::Receipt;

/// For so long, a remedy that was undone is not offered again.
const JUST_NOW: Duration = Duration::from_secs(15 * 60);
const ROLLBACK_TIMEOUT: Duration = Duration::from_secs(10 * 60);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Safeguard {
    #[default]
    None,
    /// Before the undo.
    Suspend,
    /// After it.
    Pause,
}

impl Safeguard {
    /// The one to offer.
    pub fn needed_by(subject: Subject) -> Self {
        let Some(ownership) = subject.ownership() else {
            return Self::None;
        };
        let is_certain = ownership.correction() == Correction::Soon || was_undone(subject);
        let is_likely = is_certain || ownership.correction() == Correction::PerhapsSoon;
        let can_suspend = why_needless(subject).is_none()
            && check_suspendable(subject).is_ok()
            && !has_just_been_undone(subject, &ChangedField::Suspended);
        let workload = subject.workload;
        if is_likely && can_suspend {
            Self::Suspend
        } else if is_certain && workload.kind.can(Ability::Pause) && !workload.paused {
            Self::Pause
        } else {
            Self::None
        }
    }

    pub fn flag(self) -> Option<&'static str> {
        match self {
            Self::None => None,
            Self::Suspend => Some("--suspend"),
            Self::Pause => Some("--pause"),
        }
    }

    /// The undos, each with what must come before or after it.
    pub fn around(self, undos: Vec<Intent>, world: World) -> Vec<Intent> {
        match self {
            Self::None => undos,
            Self::Suspend => suspending_first(undos, world),
            Self::Pause => pausing_after(undos, world),
        }
    }
}

/// Whether Argo CD or Flux has put back the template that we replaced, and would again.
pub fn was_undone(subject: Subject) -> bool {
    let syncs = subject.ownership().is_some_and(|it| {
        it.gitops.tool != Tool::Helm
            && it.correction() != Correction::AtTheNextDeploy
            && it.when().is_some()
    });
    syncs && subject.rollout_starts().was_put_back()
}

/// Whether we have lately made a change of this field, which no longer stands.
pub fn has_just_been_undone(subject: Subject, field: &ChangedField) -> bool {
    let Subject {
        workload,
        model,
        now,
        ..
    } = subject;
    let mut changes = model.notes(workload).map(|noted| &noted.change);
    changes.any(|change| {
        change.to.field() == *field
            && change.at.is_some_and(|at| now.since(at) < JUST_NOW)
            && model.unreverted_changes(workload).all(|it| it != change)
    })
}

/// With whether it has anything to write. `None` for one that is refused or left out.
fn subject_of<'a>(undo: &Intent, world: World<'a>) -> Option<(Subject<'a>, bool)> {
    let plan = undo.clone().propose(world).ok()?.plan;
    let subject = world.subject(undo.workload).ok()?;
    plan.left_out
        .is_none()
        .then_some((subject, !plan.changes_nothing()))
}

/// Those that write come last, since the last one watches.
fn suspending_first(undos: Vec<Intent>, world: World) -> Vec<Intent> {
    let (mut others, mut suspensions, mut rolling) = (Vec::new(), Vec::new(), Vec::new());
    let (mut suspended, mut undone) = (Vec::new(), Vec::new());
    let is_alone = undos.len() == 1;
    for undo in undos {
        let uid = undo.workload;
        let synced = subject_of(&undo, world).filter(|(it, _)| why_needless(*it).is_none());
        let Some((subject, writes)) = synced else {
            others.push(undo);
            continue;
        };
        if let (Err(why), false) = (check_suspendable(subject), is_alone) {
            others.push(Omit::refused(uid, why));
            continue;
        }
        if !shares_an_application(subject, &suspended) {
            suspensions.push(Intent::new(
                uid,
                Suspend {
                    is_prerequisite: true,
                },
            ));
        }
        suspended.push(subject);
        if writes {
            undone.push((uid, subject.workload.template.fingerprint));
            rolling.push(undo);
        } else {
            others.push(undo);
        }
    }
    let mut intents = [others, suspensions, rolling].concat();
    let workloads = suspended.iter().map(|it| it.workload.uid).collect();
    SeeThatItStays::add_to_the_last(&mut intents, workloads, undone);
    intents
}

fn pausing_after(mut undos: Vec<Intent>, world: World) -> Vec<Intent> {
    let subjects = undos.iter().filter_map(|undo| subject_of(undo, world));
    let pauses = Vec::from_iter(subjects.map(|(subject, writes)| {
        let replaced = writes.then_some(subject.workload.template.fingerprint);
        Intent::new(subject.workload.uid, PauseAfterTheUndo { replaced })
    }));
    undos.extend(pauses);
    undos
}

/// A paused Deployment rolls nowhere, so the pause waits for the rollback.
#[derive(Clone, Copy, Debug)]
struct PauseAfterTheUndo {
    replaced: Option<u64>,
}

impl Change for PauseAfterTheUndo {
    fn ability(&self) -> Ability {
        Ability::Pause
    }

    fn stale(&self, subject: Subject) -> Option<ChangedMeanwhile> {
        SetPaused(true).stale(subject)
    }

    fn plan(&self, subject: Subject) -> Result<Plan, Refusal> {
        let mut plan = SetPaused(true).plan(subject)?;
        plan.warnings.clear();
        plan.note(
            "It is paused once the rollback has ended, or as soon as the template is put back. \
             Then no template rolls out, good or bad, until it is resumed.",
        );
        plan.steps.insert(0, Step::decide(*self));
        Ok(plan)
    }

    fn inverse(&self, stored: &[Receipt]) -> Option<Rc<dyn Change>> {
        SetPaused(true).inverse(stored)
    }
}

impl Display for PauseAfterTheUndo {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "waiting for the rollback, to pause after it")
    }
}

impl Decision for PauseAfterTheUndo {
    fn role(&self) -> Role {
        Role::Prepares
    }

    fn decide(&self, subject: Subject, progress: StepProgress) -> Result<Turn, Refusal> {
        let Subject {
            workload, rollout, ..
        } = subject;
        if Some(workload.template.fingerprint) == self.replaced {
            let line = "the bad template is back, so the Deployment is paused now to keep its pods";
            let report = Report::new(Ending::Done, line);
            Ok(Turn::Report(report, Vec::new()))
        } else if workload.is_observed() && rollout.available && !rollout.has_old_pods() {
            Ok(Turn::Next(Vec::new()))
        } else if progress.waited > ROLLBACK_TIMEOUT {
            refuse("the rollback has not ended in ten minutes, so it was not paused")
        } else {
            Ok(Turn::Wait)
        }
    }
}
