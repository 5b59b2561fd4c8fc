//! Taking a hold off old ReplicaSets. The controller copies `minReadySeconds` only to the new one.
//! An old one that keeps a hold has serving pods that count as unavailable, and those go first.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use crate::model::{ObjectRef, Revision, RevisionSummary, Workload};
use crate::plan::Plan;
use crate::plan::refusal::Refusal;
use crate::plan::step::{Decision, Role, Step, StepProgress, Turn};
use crate::plan::subject::Subject;
use crate::plan::write::{FieldChange, Write};

/// After this the plan goes on, whatever the controller has seen.
const CONTROLLER_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    Release,
    /// It goes ahead even if a ReplicaSet cannot be patched.
    Rollback,
    /// The template stays, so the controller looks after the current ReplicaSet.
    Switch,
}

#[derive(Debug)]
pub enum AwaitController {
    /// Until the old ReplicaSets count their young pods as available.
    Counts,
    /// Until it has seen the new template. Before that it would put the hold back.
    Template,
}

fn held_replica_sets(subject: Subject<'_>) -> impl Iterator<Item = (&RevisionSummary, &Revision)> {
    let workload = subject.workload;
    let is_switched = workload.saved_strategy.read().is_some();
    let own = workload.own_min_ready_seconds();
    let summaries = subject.rollout.revisions.iter();
    let sets = summaries.filter_map(move |it| Some((it, subject.model.revision(it.uid)?)));
    sets.filter(move |(it, set)| is_switched && it.desired > 0 && set.min_ready_seconds > own)
}

pub fn held_old_replica_sets(subject: Subject<'_>) -> impl Iterator<Item = &Revision> {
    let old = held_replica_sets(subject).filter(|(summary, _)| !summary.current);
    old.map(|(_, set)| set)
}

pub fn lifting_from(set: &Revision, workload: &Workload) -> (ObjectRef, FieldChange) {
    let object = ObjectRef {
        resource: set.resource,
        namespace: workload.namespace.clone(),
        name: set.name.clone(),
        uid: set.uid,
        as_of: None,
    };
    let (from, to) = (set.min_ready_seconds, workload.own_min_ready_seconds());
    (
        object,
        FieldChange::new(&["spec", "minReadySeconds"], from, to),
    )
}

/// Adds those writes around the plan's own.
pub fn lift_from_replica_sets(subject: Subject, occasion: Occasion, plan: &mut Plan) {
    let (mut before, mut after) = (Vec::new(), Vec::new());
    for (summary, set) in held_replica_sets(subject) {
        let (object, field) = lifting_from(set, subject.workload);
        let write = Write::Patch(object, vec![field]);
        match (summary.current, occasion) {
            (false, _) => before.push(write),
            (true, Occasion::Release | Occasion::Rollback) => after.push(write),
            (true, Occasion::Switch) => {}
        }
    }
    let command = |write: &Write| {
        let reference = format!("replicaset/{}", write.object().name);
        subject.patch_command(&reference, write.fields())
    };
    plan.commands.splice(..0, before.iter().map(command));
    plan.commands.extend(after.iter().map(command));
    if !before.is_empty() {
        let send = match occasion {
            Occasion::Release => Step::Send,
            Occasion::Rollback | Occasion::Switch => Step::Attempt,
        };
        let sends = before.iter().cloned().map(send);
        let waits = [Step::Confirm, Step::decide(AwaitController::Counts)];
        plan.steps.splice(..0, sends.chain(waits));
    }
    if !after.is_empty() {
        plan.steps.push(Step::decide(AwaitController::Template));
        plan.steps.extend(after.iter().cloned().map(Step::Record));
    }
    plan.writes.splice(..0, before);
}

impl Decision for AwaitController {
    fn role(&self) -> Role {
        Role::Prepares
    }

    fn decide(&self, subject: Subject, progress: StepProgress) -> Result<Turn, Refusal> {
        let own = subject.workload.own_min_ready_seconds();
        let is_counted = |summary: &RevisionSummary| {
            let pods = subject.model.pods_of_revision(summary.uid);
            let times = pods.filter_map(|pod| pod.available_from(own));
            let available = times.filter(|from| *from <= subject.now).count();
            let set = subject.model.revision(summary.uid);
            set.is_none_or(|set| set.min_ready_seconds > own || set.available as usize >= available)
        };
        let has_seen = match self {
            Self::Counts => subject.rollout.revisions.iter().all(is_counted),
            Self::Template => subject.workload.is_observed(),
        };
        Ok(if has_seen || progress.waited > CONTROLLER_TIMEOUT {
            Turn::Next(Vec::new())
        } else {
            Turn::Wait
        })
    }
}

impl Display for AwaitController {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Counts => write!(out, "waiting for the old pods to count as available"),
            Self::Template => write!(out, "waiting for the controller to see the new template"),
        }
    }
}
