//! Whether a Deployment can run one more pod for a moment, and what that takes.

use super::evict::{READY_TIMEOUT, names};
use crate::actions::cost::GOES_FIRST;
use crate::actions::shared::eviction::budgets_over;
use crate::model::{
    Access, ObjectName, Pod, Position, Prediction, Reading, Strategy, UnrevertedChange, name_list,
    note_labels,
};
use crate::plan::impact::Impact;
use crate::plan::kubectl::ShellCommand;
use crate::plan::new_pods::has_nowhere_to_go;
use crate::plan::refusal::{Refusal, refuse};
use crate::plan::step::Cleanup;
use crate::plan::subject::Subject;
use crate::plan::write::{FieldChange, Write};

pub const NO_OTHER_NODE: &str = "no other node would take a new pod, so add or uncordon one";

/// How the old pod goes, once the new one is available.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Removal {
    Eviction,
    /// For a budget such as `maxUnavailable: 0`, which has no room at any count. It holds before
    /// and after.
    ScaleDown,
}

pub struct ExtraPod {
    pub removal: Removal,
    pub impact: Impact,
}

impl ExtraPod {
    /// `mended` more pods will be ready by then. The refusal says why it cannot work.
    pub fn for_pod(subject: Subject, pod: &Pod, mended: u32) -> Result<Self, Refusal> {
        check_the_workload(subject)?;
        let to = subject.workload.desired + 1;
        check_the_autoscaler(subject, to)?;
        check_the_claims(subject)?;
        check_for_another_replace(subject)?;
        if has_nowhere_to_go(subject, None, None) {
            return refuse(NO_OTHER_NODE);
        }
        let impact = Impact::of_scale(subject, to, &Prediction::default());
        if let Some(quota) = impact.quota.as_ref().filter(|it| it.fits() == Some(false)) {
            return refuse(as_a_clause(&quota.to_string()));
        } else if let Some(finding) = impact.findings.found.iter().find(|it| it.blocks()) {
            return refuse(as_a_clause(&finding.message));
        }
        let removal = removal(subject, pod, mended)?;
        Ok(Self { removal, impact })
    }
}

fn as_a_clause(sentence: &str) -> String {
    let (first, rest) = sentence.split_at_checked(1).unwrap_or_default();
    first.to_lowercase() + rest.trim_end_matches('.')
}

pub fn check_the_workload(subject: Subject) -> Result<(), Refusal> {
    let Subject {
        workload, rollout, ..
    } = subject;
    let strategy = rollout.policy.limits(workload.strategy_fields.strategy);
    let runs_alone = workload.desired == 1 && strategy.step(1).surge == 0;
    if !workload.kind.is_deployment() {
        refuse(format!("it is a {}", workload.kind.name()))
    } else if strategy == Strategy::Recreate || runs_alone {
        refuse("its strategy never runs a new pod beside an old one")
    } else if rollout.has_old_pods() || rollout.current().is_none() {
        refuse("a rollout is under way, so finish or undo that first")
    } else {
        Ok(())
    }
}

fn check_the_autoscaler(subject: Subject, to: u32) -> Result<(), Refusal> {
    match subject.model.autoscaler_of(subject.workload) {
        Some(hpa) if hpa.max < to => {
            refuse(format!("HPA {} is at its maximum of {}", hpa.name, hpa.max))
        }
        Some(hpa) if hpa.scaled_object.is_some() => refuse("KEDA would take it away again"),
        _ => Ok(()),
    }
}

/// A scale by one that still stands, as a replace makes.
pub fn one_more_replica(subject: Subject<'_>) -> Option<&UnrevertedChange> {
    let fewer = Position::Replicas(subject.workload.desired.checked_sub(1)?);
    let mut changes = subject.model.unreverted_changes(subject.workload);
    changes.find(|change| change.from == fewer)
}

/// A second one would take the first one's extra pod for part of the count, and keep it.
fn check_for_another_replace(subject: Subject) -> Result<(), Refusal> {
    let is_recent = |change: &&UnrevertedChange| change.at > Some(subject.now - READY_TIMEOUT);
    let cheapened = subject
        .active_pods()
        .find(|pod| pod.effective_cost() <= GOES_FIRST);
    match (one_more_replica(subject).filter(is_recent), cheapened) {
        (Some(_), Some(pod)) => refuse(format!(
            "someone has just added one to replace {}, so wait for that, or revert the scale if \
             they were cut off",
            pod.name
        )),
        _ => Ok(()),
    }
}

fn check_the_claims(subject: Subject) -> Result<(), Refusal> {
    let workload = subject.workload;
    for claim in &workload.template.placement.claims {
        let mode = match subject
            .model
            .reading(&ObjectName::claim(&workload.namespace, claim))
        {
            Some(Reading::Claim(Access::OneNode)) => "ReadWriteOnce",
            Some(Reading::Claim(Access::OnePod)) => "ReadWriteOncePod",
            _ => continue,
        };
        return refuse(format!("claim {claim} is {mode}, and the old pod holds it"));
    }
    Ok(())
}

fn removal(subject: Subject, pod: &Pod, mended: u32) -> Result<Removal, Refusal> {
    let [budget] = *budgets_over(subject, pod) else {
        return Ok(Removal::Eviction);
    };
    if !budget.is_observed || budget.would_have_room(mended + 1, 1) {
        return Ok(Removal::Eviction);
    }
    let unready = Vec::from_iter(subject.active_pods().filter(|pod| !pod.ready));
    if unready.len() as u32 > mended {
        refuse(format!(
            "pods that are not ready would still use up the budget, so replace those first: {}",
            name_list(&names(&unready), 3)
        ))
    } else if budget.current_healthy + mended < budget.desired_healthy {
        refuse("the budget would still have no room")
    } else {
        Ok(Removal::ScaleDown)
    }
}

pub struct AutoscalerHold {
    pub write: Write,
    pub command: ShellCommand,
    pub cleanup: Cleanup,
}

/// An autoscaler would take the extra pod away within 15 s, so its minimum is raised meanwhile.
/// The note goes in the same write, and the cleanup puts both back as they were.
pub fn hold_the_autoscaler(subject: Subject, to: u32) -> Option<AutoscalerHold> {
    let hpa = subject
        .model
        .autoscaler_of(subject.workload)
        .filter(|it| it.min < to)?;
    let bounds = |min| Position::Bounds { min, max: hpa.max };
    let earlier = hpa
        .note
        .as_ref()
        .filter(|it| it.stands)
        .map(|it| &it.change);
    let note = UnrevertedChange {
        from: earlier.map_or(bounds(hpa.min), |it| it.from.clone()),
        to: bounds(to),
        at: Some(subject.now),
        by: subject.author.user.clone(),
    };
    let patch = |field: FieldChange, note: Option<&UnrevertedChange>| {
        let values = note.map(UnrevertedChange::to_labels).unwrap_or_default();
        let labels = note_labels(&bounds(to).field()).into_iter().zip(values);
        let labels = labels.filter(|_| subject.author.leaves_notes);
        let labels = labels.map(|(key, value)| FieldChange::of_label(&key, value));
        Write::Patch(hpa.object(), [field].into_iter().chain(labels).collect())
    };
    let raise = FieldChange::new(&["spec", "minReplicas"], hpa.min, to);
    let lower = raise.reversed()?;
    let command = |field: &FieldChange| {
        subject.patch_command(&format!("hpa/{}", hpa.name), std::slice::from_ref(field))
    };
    Some(AutoscalerHold {
        command: command(&raise),
        write: patch(raise, Some(&note)),
        cleanup: Cleanup {
            command: command(&lower),
            write: patch(lower, earlier),
        },
    })
}
