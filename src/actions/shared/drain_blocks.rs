//! What keeps pods on a node that is being drained, and what would free them.

use std::time::Duration;

use super::eviction::EvictionRefusal;
use super::remedies::remedy_command;
use crate::actions::replace::extra_pod::ExtraPod;
use crate::causes::CauseId;
use crate::model::{
    Class, DisruptionBudget, Drain, DrainSign, Link, Model, Pod, Resource, Text, Workload,
    count_of, format_duration, name_list,
};
use crate::plan::kubectl::ShellCommand;
use crate::plan::refusal::Refusal;
use crate::plan::subject::{Subject, World};

/// A pod that may take longer than this to stop is worth naming.
const LONG_GRACE: Duration = Duration::from_secs(60);

pub struct DrainBlock<'a> {
    pub workload: &'a Workload,
    pub budget: Option<&'a Text>,
    /// What holds the pods, and what to do.
    pub message: String,
    pub remedy: Option<ShellCommand>,
}

pub fn drain_blocks<'a>(drain: &Drain<'a>, world: World<'a>) -> Vec<DrainBlock<'a>> {
    let mut blocks = Vec::new();
    for of_one in drain.pods.chunk_by(|a, b| a.0.uid == b.0.uid) {
        let Ok(subject) = world.subject(of_one[0].0.uid) else {
            continue;
        };
        let pods = Vec::from_iter(of_one.iter().map(|(_, pod)| *pod));
        blocks.extend(by_a_budget(subject, &pods));
        // `kubectl drain` takes no notice of the annotations.
        if drain.sign != DrainSign::Cordoned {
            blocks.extend(by_an_annotation(subject, &pods));
        }
        blocks.extend(by_a_slow_stop(subject, &pods));
    }
    blocks
}

/// What cannot be seen of drains, and the budgets that would hold one up.
pub fn drains_unchecked(model: &Model) -> Option<String> {
    match model.link(Resource::Nodes)? {
        Link::Forbidden(_) => {}
        link => {
            let why = Link::why_unknown(Some(link))?;
            return Some(format!(
                "Not checked: whether a node is being drained ({why})."
            ));
        }
    }
    let budgets = model
        .rollouts()
        .flat_map(|(workload, _)| model.disruption_budgets_of(workload));
    let mut spent = Vec::from_iter(budgets.filter(|it| !it.has_room()).map(|it| &it.name));
    spent.sort();
    spent.dedup();
    (!spent.is_empty()).then(|| {
        format!(
            "You may not read nodes, so a cordon does not show. A drain would wait for these \
         PodDisruptionBudgets, which allow no eviction: {}.",
            name_list(&spent, 5)
        )
    })
}

fn block(subject: Subject<'_>, message: String, remedy: Option<ShellCommand>) -> DrainBlock<'_> {
    DrainBlock {
        workload: subject.workload,
        budget: None,
        message,
        remedy,
    }
}

fn replace(subject: Subject, pods: &[&Pod]) -> ShellCommand {
    let names = pods.iter().map(|pod| &*pod.name);
    subject.own_command(&Vec::from_iter(["replace"].into_iter().chain(names)))
}

fn by_a_budget<'a>(subject: Subject<'a>, pods: &[&Pod]) -> Option<DrainBlock<'a>> {
    let refusal = pods
        .iter()
        .find_map(|pod| EvictionRefusal::of(subject, pod))?;
    let is_held = |pod: &&Pod| EvictionRefusal::of(subject, pod).is_some();
    let held = Vec::from_iter(pods.iter().copied().filter(is_held));
    let (budget, (advice, remedy)) = match &refusal {
        EvictionRefusal::NoRoom(budget) => (*budget, make_room(subject, budget, &held)),
        EvictionRefusal::SeveralBudgets(budgets) => {
            let last = *budgets.last()?;
            let edit = subject.command(&["edit", "pdb", &last.name]);
            (
                last,
                (
                    "Change a selector, so that only one covers it.".into(),
                    Some(edit),
                ),
            )
        }
    };
    Some(DrainBlock {
        budget: Some(&budget.name),
        ..block(subject, format!("{}. {advice}", refusal.words()), remedy)
    })
}

/// Who has used up the budget, or else how to get past it.
fn make_room(
    subject: Subject,
    budget: &DisruptionBudget,
    held: &[&Pod],
) -> (String, Option<ShellCommand>) {
    let world = subject.world();
    let others = world.model.rollouts().filter(|(other, _)| {
        other.uid != subject.workload.uid
            && budget.covers(&other.namespace, &other.template.backend.labels)
    });
    let covered = [subject]
        .into_iter()
        .chain(others.map(|(it, rollout)| world.about(it, rollout)));
    let short = Vec::from_iter(covered.filter(|it| it.rollout.pods.ready < it.workload.desired));
    let missing = short
        .iter()
        .map(|it| it.workload.desired - it.rollout.pods.ready)
        .sum();
    if let Some(trouble) = short.iter().find_map(|it| used_up_by(*it)) {
        return trouble;
    } else if !budget.is_observed || budget.would_have_room(missing, 0) {
        return (
            "It has room again once the pods that are starting are ready.".into(),
            None,
        );
    }
    if subject.rollout.has_old_pods()
        && let Some(cause) = subject.rollout.causes.iter().find(|it| it.blocking)
    {
        let advice = format!(
            "A new pod cannot start first while the rollout is stuck: {}.",
            cause.message().trim_end_matches('.')
        );
        return (advice, remedy_command(subject, cause));
    }
    match ExtraPod::for_pod(subject, held[0], missing) {
        Ok(_) => (
            "Replace the pod, which starts a new one first.".into(),
            Some(replace(subject, held)),
        ),
        Err(Refusal(why)) => (
            format!(
                "A new pod cannot start first: {why}. Loosen the budget, if a pod can be spared."
            ),
            Some(subject.command(&["edit", "pdb", &budget.name])),
        ),
    }
}

fn used_up_by(subject: Subject) -> Option<(String, Option<ShellCommand>)> {
    let Subject {
        workload, rollout, ..
    } = subject;
    let mut causes = rollout.causes.iter();
    let cause = causes.find(|it| it.blocking || it.id == CauseId::Unschedulable)?;
    let (reference, what) = (workload.reference(), cause.message());
    let what = what.trim_end_matches('.');
    let failing = Vec::from_iter(
        subject
            .active_pods()
            .filter(|pod| rollout.class_of(pod) == Class::Failing),
    );
    let replacing = (!failing.is_empty()).then(|| replace(subject, &failing));
    let remedy = remedy_command(subject, cause).or(replacing);
    Some(
        if cause.id == CauseId::Unschedulable && !rollout.has_old_pods() {
            let message = format!(
                "A replacement for {reference} cannot be scheduled: {what}. Add a node, or \
                 uncordon one."
            );
            (message, None)
        } else if rollout.is_rolling(workload) {
            let message = format!("The stuck rollout of {reference} has used it up: {what}.");
            (message, remedy)
        } else {
            let names = Vec::from_iter(failing.iter().map(|pod| &pod.name));
            let message = match *names {
                [] => format!("{reference} is short of pods: {what}."),
                _ => format!(
                    "Failing pods have used it up: {} ({what}).",
                    name_list(&names, 3)
                ),
            };
            (message, remedy)
        },
    )
}

fn by_an_annotation<'a>(subject: Subject<'a>, pods: &[&Pod]) -> Option<DrainBlock<'a>> {
    let protection_of = |pod: &Pod| {
        pod.protection()
            .filter(|it| pod.is_active() && it.holds_at(subject.now))
    };
    let protection = pods.iter().find_map(|pod| protection_of(pod))?;
    let held = pods.iter().filter(|pod| protection_of(pod).is_some());
    let names = Vec::from_iter(held.map(|pod| &*pod.name));
    let message = format!(
        "The annotation {} keeps {} from evicting {}. Remove it, if the work can be interrupted.",
        protection.annotation(),
        protection.keeps_away(),
        name_list(&names, 3)
    );
    let removal = format!("{}-", protection.annotation());
    let command = subject.command(&[&["annotate", "pod"], &names[..], &[&removal]].concat());
    Some(block(subject, message, Some(command)))
}

fn by_a_slow_stop<'a>(subject: Subject<'a>, pods: &[&Pod]) -> Option<DrainBlock<'a>> {
    let stopping = pods
        .iter()
        .filter_map(|pod| Some((*pod, pod.deletion.as_ref()?)));
    let slow = Vec::from_iter(
        stopping.filter(|(_, it)| it.grace > LONG_GRACE || it.deadline + LONG_GRACE < subject.now),
    );
    let (pod, deletion) = slow.iter().max_by_key(|(_, deletion)| deletion.deadline)?;
    let (count, deadline) = (count_of(slow.len(), "pod"), deletion.deadline.time_of_day());
    if deletion.deadline < subject.now {
        let message = format!(
            "{count} should have stopped by {deadline}. Check the node's kubelet, and any \
             finalizer."
        );
        return Some(block(
            subject,
            message,
            Some(subject.command(&["describe", "pod", &pod.name])),
        ));
    }
    let message = format!(
        "{count} may take until {deadline} to stop, with a grace period of {}. Wait, or cut that \
         short and lose the work in hand.",
        format_duration(deletion.grace)
    );
    let command = subject.command(&["delete", "pod", &pod.name, "--grace-period=1"]);
    Some(block(subject, message, Some(command)))
}
