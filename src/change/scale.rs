//! Changing the replica count.

use std::time::Duration;

use super::plan::{Step, Subject, Victims};
use super::warnings::{Warning, WarningId};
use super::{Action, Plan, Refusal, Write, cost};
use crate::model::{Ability, Kind, Policy, Prediction, Resize, Time, Uid};
use crate::words::{count_of, name_list};

/// How long the controller gets to see a cost edit. It cannot tell us that it has.
const COST_SETTLE: Duration = Duration::from_secs(3);

pub(super) fn plan(subject: Subject, from: u32, to: u32, at_once: bool) -> Result<Plan, Refusal> {
    let Subject { workload, rollout, .. } = subject;
    subject.expect_replicas(from)?;
    let write = Write::scale(workload.object(), from, to);
    let mut plan = subject.plan(format!("scale {} {from} → {to}", workload.reference()), vec![write.clone()]);
    if from == to {
        return Ok(plan);
    }
    plan.commands.push(command(subject, from, to));
    plan.inverse = Some(Action::Scale { from: to, to: from, at_once: false });
    if to == 0 {
        plan.confirm_by_name = Some(workload.name.clone());
        plan.notes.push("Every pod stops.".into());
    }

    let prediction = subject.predict(to);
    plan.warnings.extend(held_up_by_broken_pods(subject, &prediction));
    if let Some(ordinals) = workload.ordinals().filter(|_| to < from) {
        plan.notes.extend(
            ordinals
                .ordered
                .then(|| "Pods go one at a time, highest ordinal first, while the others are ready.".into()),
        );
        plan.warnings.extend(
            ordinals
                .deletes_claims
                .then(|| WarningId::DeletesClaims.says("Their PersistentVolumeClaims are deleted too.")),
        );
    } else if rollout.has_old_pods() && workload.kind == Kind::Deployment {
        plan.notes.push("Mid-rollout, the controller spreads the change:".into());
        plan.notes.extend(prediction.resizes.iter().map(describe_resize));
    } else if rollout.has_old_pods() && workload.ordinals().is_none() {
        plan.notes.push(format!(
            "Mid-rollout, the {}'s controller decides which revision changes, and when.",
            workload.kind.name()
        ));
    }
    if prediction.removes_pods() {
        plan.victims = Some(Victims {
            certain: subject.names(&prediction.certain),
            tied: subject.names(&prediction.tied),
            from_tied: prediction.from_tied,
        });
        let has_costs = workload.kind.can(Ability::Cost);
        plan.warnings.extend(cost::outranked_in(subject, &prediction).filter(|_| has_costs));
        let settling = to > 0 && has_costs && costs_settle_at(subject) > subject.now;
        if settling {
            plan.notes.push(
                "A deletion cost was just edited, so this first waits up to 4 s for the controller to see it.".into(),
            );
        }
        plan.steps = Vec::from_iter(settling.then_some(Step::SettleCosts));
        plan.steps.extend([Step::Recheck { replicas: to, shown: prediction }, Step::Send(write), Step::Confirm]);
        // Other kinds take their pods in their own time.
        plan.steps.extend(workload.kind.can(Ability::Remove).then_some(Step::Tally));
    } else if to > from && !at_once && waits_for_termination(subject) && instalment(subject, to) < to {
        let terminating = count_of(rollout.pods.terminating, "terminating pod");
        let first = instalment(subject, to).max(from);
        plan.notes
            .push(format!("TerminationComplete: {first} now, and the rest in instalments as {terminating} leave."));
        plan.steps = vec![Step::Instalments { from, to }];
    }
    Ok(plan)
}

/// An ordered StatefulSet waits for every pod that stays. Of those that go, it passes over only one that is not ready.
fn held_up_by_broken_pods(subject: Subject, prediction: &Prediction) -> Option<Warning> {
    let (going, mut blocking): (Vec<Uid>, Vec<Uid>) =
        subject.broken_ordered_pods().into_iter().partition(|pod| prediction.allows(*pod));
    if going.len() > 1 {
        blocking.extend(going);
    }
    let mut names = subject.names(&blocking);
    names.sort();
    let message =
        format!("This waits on pods that are not ready: {}. A StatefulSet scales in order.", name_list(&names, 4));
    (!names.is_empty()).then(|| WarningId::BrokenPod.says(message))
}

pub(super) fn command(subject: Subject, from: u32, to: u32) -> Vec<String> {
    let reference = subject.workload.reference();
    subject.command(["scale".into(), reference, format!("--current-replicas={from}"), format!("--replicas={to}")])
}

fn describe_resize(resize: &Resize) -> String {
    let Resize { name, from, shared, to, .. } = resize;
    let then = if shared == to { String::new() } else { format!(", then {to} as the rollout goes on") };
    format!("  {name} {from} → {shared}{then}")
}

pub(super) fn costs_settle_at(subject: Subject) -> Time {
    let seen = subject.model.timeline(subject.workload.uid).and_then(|history| history.cost_edited);
    // Edits from before we started show only in managed fields, whose times are rounded down to the second.
    let recorded = subject.model.pods_of(subject.rollout).filter_map(|pod| pod.cost.as_ref()?.manager.as_ref()?.at);
    let recorded = recorded.max().map(|at| at + Duration::from_secs(1));
    seen.or(recorded).unwrap_or_default() + COST_SETTLE
}

/// Where the server has the native field, its controller makes the instalments.
fn waits_for_termination(subject: Subject) -> bool {
    subject.workload.kind == Kind::Deployment
        && subject.workload.native_policy.is_none()
        && subject.rollout.policy != Policy::TerminationStarted
}

/// The most replicas, up to `target`, that keep the footprint within the budget at `target`.
pub(super) fn instalment(subject: Subject, target: u32) -> u32 {
    let Subject { workload, rollout, .. } = subject;
    let live = workload.pacing.strategy;
    let budgeted = workload.saved_pacing.read().filter(|_| rollout.policy.is_emulated());
    let surge_budget = budgeted.map_or(live, |(original, _)| original.strategy).step(target).surge;
    let surging = if rollout.has_old_pods() { live.step(target).surge } else { 0 };
    target.saturating_sub(rollout.pods.terminating.saturating_sub(surge_budget.saturating_sub(surging)))
}
