//! Ending a pod: what the eviction API will say, and taking turns with other operators.

use crate::model::{DisruptionBudget, EVICTING_ANNOTATION, EvictionNotice, Pod, Time, name_list};
use crate::plan::Plan;
use crate::plan::kubectl::ShellCommand;
use crate::plan::step::Step;
use crate::plan::subject::Subject;
use crate::plan::warning::WarningId;
use crate::plan::write::{FieldChange, Write};

pub enum EvictionRefusal<'a> {
    /// The API refuses a pod with several budgets, whatever they allow.
    SeveralBudgets(Vec<&'a DisruptionBudget>),
    NoRoom(&'a DisruptionBudget),
}

impl<'a> EvictionRefusal<'a> {
    pub fn of(subject: Subject<'a>, pod: &Pod) -> Option<Self> {
        let budgets = budgets_over(subject, pod);
        match *budgets {
            [budget] => budget.protects(pod).then_some(Self::NoRoom(budget)),
            [_, _, ..] if pod.is_subject_to_budgets() => Some(Self::SeveralBudgets(budgets)),
            _ => None,
        }
    }

    pub fn words(&self) -> String {
        match self {
            Self::NoRoom(budget) => budget.describe(),
            Self::SeveralBudgets(budgets) => {
                let names = Vec::from_iter(budgets.iter().map(|it| &it.name));
                format!(
                    "PodDisruptionBudgets {} cover the same pod, and Kubernetes evicts no pod \
                     that has more than one",
                    name_list(&names, 3)
                )
            }
        }
    }
}

pub fn budgets_over<'a>(subject: Subject<'a>, pod: &Pod) -> Vec<&'a DisruptionBudget> {
    subject
        .model
        .disruption_budgets_over(&subject.workload.namespace, pod)
}

/// An eviction, or a delete for a pod that serves nothing and that a budget may hold on to.
pub fn end(subject: Subject, pod: &Pod) -> Write {
    let object = subject.workload.pod_object(pod);
    let is_held = match *budgets_over(subject, pod) {
        // Where none is needed, each such eviction uses up room, and the next is refused.
        [budget] if budget.desired_healthy == 0 => {
            pod.is_subject_to_budgets() && !budget.lets_unready_pods_go
        }
        _ => EvictionRefusal::of(subject, pod).is_some(),
    };
    if !pod.ready && is_held {
        Write::Delete(object)
    } else {
        Write::Evict(object)
    }
}

pub fn command_to_end(subject: Subject, pod: &Pod) -> ShellCommand {
    match end(subject, pod) {
        Write::Delete(_) => subject.command(&["delete", "pod", &pod.name, "--wait=false"]),
        _ => subject
            .kubectl
            .eviction(&subject.workload.namespace, &pod.name),
    }
}

pub fn explain_deletions(subject: Subject, pods: &[&Pod], plan: &mut Plan) {
    let is_deleted = |pod: &&Pod| matches!(end(subject, pod), Write::Delete(_));
    let deleted = Vec::from_iter(pods.iter().copied().filter(is_deleted));
    let Some(first) = deleted.first() else { return };
    let why = match *budgets_over(subject, first) {
        [budget] => format!(
            "PodDisruptionBudget {} protects even pods that are not ready",
            budget.name
        ),
        ref several => EvictionRefusal::SeveralBudgets(several.to_vec()).words(),
    };
    let names = Vec::from_iter(deleted.iter().map(|pod| &pod.name));
    plan.warn(
        WarningId::Pdb,
        format!(
            "{why}. So this uses a plain delete for what serves nothing: {}.",
            name_list(&names, 3)
        ),
    );
}

pub fn explain_notices(pods: &[&Pod], plan: &mut Plan) {
    if pods.iter().any(|pod| pod.ready) {
        plan.details.push(format!(
            "Before a ready pod is evicted it gets the annotation {EVICTING_ANNOTATION}, so that \
             other operators wait their turn."
        ));
    }
}

/// Whether we have told other operators that we are about to evict a pod.
#[derive(Clone, Copy, Debug)]
pub enum Notice {
    NotGiven,
    /// Our own is on the pod, unless that write was refused.
    Given(Time),
}

impl Notice {
    /// Once the watch shows it, it has shown every earlier notice and eviction too.
    pub fn give(subject: Subject, pod: &Pod) -> Vec<Step> {
        let path = ["metadata", "annotations", EVICTING_ANNOTATION];
        let field = FieldChange::unconditional(&path, EvictionNotice::encode(subject.now));
        let write = Write::Patch(subject.workload.pod_object(pod), vec![field]);
        vec![Step::Record(write), Step::Confirm]
    }

    pub fn is_due(self, now: Time) -> bool {
        match self {
            Self::NotGiven => true,
            Self::Given(at) => now.since(at) > EvictionNotice::IS_FRESH,
        }
    }

    /// The ready pods that others have said they will evict before this one.
    pub fn ahead_of<'a>(self, subject: Subject<'a>, pod: &Pod) -> Vec<&'a Pod> {
        let notice_on = |pod: &Pod| pod.eviction_notice().filter(|it| it.holds_at(subject.now));
        let own = notice_on(pod).filter(|_| matches!(self, Self::Given(_)));
        let is_ahead = |other: &&Pod| {
            let theirs = notice_on(other).filter(|_| other.ready && other.uid != pod.uid);
            theirs.is_some_and(|theirs| own.is_none_or(|own| theirs.version < own.version))
        };
        subject.active_pods().filter(is_ahead).collect()
    }
}
