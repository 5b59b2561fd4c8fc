//! Who or what will work against a change.

use std::fmt::{self, Display, Formatter};

use super::Plan;
use super::next_apply::field_conflict;
use super::subject::Subject;
use super::suspendable::check_suspendable;
use super::warning::{Warning, WarningId};
use super::write::{FieldChange, TEMPLATE, Write};
use crate::model::{
    Amount, Autoscaler, BudgetLimit, Correction, DisruptionBudget, Link, Model, Ownership,
    Resource, Tool,
};

/// Why we do not know the autoscalers.
#[derive(Debug)]
pub enum Unread {
    Forbidden,
    Loading,
    Failing,
}

impl Display for Unread {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Forbidden => write!(
                out,
                "you are not permitted to list and watch HorizontalPodAutoscalers"
            ),
            Self::Loading => write!(out, "HorizontalPodAutoscalers are still loading"),
            Self::Failing => write!(out, "HorizontalPodAutoscalers cannot be read"),
        }
    }
}

pub fn autoscalers_unread(model: &Model) -> Option<Unread> {
    match model.link(Resource::Autoscalers) {
        Some(Link::Live) => None,
        Some(Link::Forbidden(_)) => Some(Unread::Forbidden),
        Some(Link::Loading) => Some(Unread::Loading),
        Some(Link::Down { .. } | Link::Absent) | None => Some(Unread::Failing),
    }
}

pub fn fight_over_replicas(subject: Subject) -> Option<Warning> {
    let workload = subject.workload;
    let &Autoscaler { min, max, .. } = subject.model.autoscaler_of(workload)?;
    let now = workload.desired;
    let fight = match (workload.applied_replicas, &workload.replicas_manager) {
        (Some(applied), _) => {
            let edit = subject.command(&["apply", "edit-last-applied", &workload.reference()]);
            format!(
                "The applied manifest sets replicas: {applied} under an HPA of {min}–{max}, so \
                 each apply resets it (now {now}). Remove it with `{edit}` first and from the \
                 manifest after, or the next apply scales to 1."
            )
        }
        (None, Some(manager)) if manager.applied => format!(
            "{manager} applies replicas: {now} under an HPA of {min}–{max}. Remove it from the \
             manifest once the HPA has scaled, or that apply scales to 1.",
            manager = manager.name
        ),
        (None, _) => return None,
    };
    Some(WarningId::ApplyResetsReplicas.says(fight))
}

/// To any write of something that a manifest is likely to hold.
pub fn what_undoes_writes(subject: Subject, plan: &Plan) -> Vec<Warning> {
    let writes = &plan.writes;
    let mut warnings = Vec::from_iter(field_conflict(subject, plan));
    let is_left_alone = |write: &Write| {
        [Resource::Pods, Resource::Nodes, Resource::Applications].contains(&write.object().resource)
            || write.fields().iter().all(FieldChange::is_an_annotation)
    };
    if writes.iter().all(is_left_alone) {
        return warnings;
    }
    // A Helm upgrade that meets a conflict puts nothing back.
    let has_a_conflict = !warnings.is_empty();
    if let Some(owner) = &subject.workload.controlled_by
        && !subject.workload.is_a_scheduled_job()
    {
        warnings.push(WarningId::Controlled.says(format!(
            "{by} controls this {}, and may put this back. Make the change there instead.",
            subject.workload.kind.name(),
            by = (**owner)
        )));
    }
    if let Some(ownership) = subject.ownership()
        && !plan.follows_a_suspension
        && !(has_a_conflict && ownership.gitops.tool == Tool::Helm)
    {
        warnings.extend(from_gitops(ownership, subject, writes));
    }
    warnings.extend(fight_over_replicas(subject));
    warnings
}

pub fn what_undoes_replicas(subject: Subject, replicas: u32, evicts: bool) -> Vec<Warning> {
    let Subject {
        workload,
        rollout,
        model,
        ..
    } = subject;
    let mut warnings = from_autoscaler(subject, replicas);
    // Under an autoscaler the workload's own warning says more.
    if let Some(applied) = workload.applied_replicas
        && applied != replicas
        && model.autoscaler_of(workload).is_none()
    {
        warnings.push(WarningId::ApplyResetsReplicas.says(format!(
            "The next kubectl apply of its manifest sets replicas back to {applied}."
        )));
    }
    for found in model.disruption_budgets_of(workload) {
        let budget = found.name.clone();
        if evicts && found.disruptions_allowed == 0 {
            warnings.push(eviction_refused_by(found));
        } else if let Some(BudgetLimit::MinAvailable(Amount::Pods(min))) = found.limit
            && replicas < min.min(workload.desired)
        {
            let effect = if evicts {
                ", and will refuse any eviction below that."
            } else {
                ". It does not stop this scale-down, but will block node drains afterwards."
            };
            warnings.push(WarningId::Pdb.says(format!(
                "PodDisruptionBudget {budget} wants {min} available{effect}"
            )));
        }
    }
    if workload.paused && rollout.has_old_pods() {
        warnings.push(
            WarningId::Paused
                .says("Paused mid-rollout: the old revision takes its share of the change too."),
        );
    }
    warnings
}

fn eviction_refused_by(budget: &DisruptionBudget) -> Warning {
    WarningId::Pdb.says(format!(
        "PodDisruptionBudget {} allows no disruption now, so evicting a ready pod will be refused.",
        budget.name
    ))
}

fn from_autoscaler(subject: Subject, replicas: u32) -> Vec<Warning> {
    if let Some(why) = autoscalers_unread(subject.model) {
        return vec![WarningId::HpaUnknown.says(format!(
            "An autoscaler may undo this. Whether there is one is unknown, because {why}."
        ))];
    }
    let Some(autoscaler) = subject.model.autoscaler_of(subject.workload) else {
        return Vec::new();
    };
    let (name, min, max) = (autoscaler.name.clone(), autoscaler.min, autoscaler.max);
    let bounded = replicas.max(min).min(max);
    let hpa = format!("HPA {name} ({min}–{max})");
    let remedy = "To keep this count, change the HPA's bounds.";
    let mut warnings = vec![match autoscaler.desired {
        _ if replicas == 0 => WarningId::HpaSuspended.says(format!(
            "Scaling to 0 switches {hpa} off until someone scales up again."
        )),
        _ if bounded != replicas => WarningId::Hpa.says(format!(
            "{hpa} will put this back to {bounded} within about 15 s. {remedy}"
        )),
        Some(wanted) if autoscaler.active => WarningId::Hpa.says(format!(
            "{hpa} last wanted {wanted}, and can undo this within about 15 s. {remedy}"
        )),
        _ => WarningId::Hpa.says(format!(
            "{hpa} is not computing a count now. It can undo this once it does."
        )),
    }];
    if let Some(scaled_object) = autoscaler.scaled_object.clone() {
        warnings.push(WarningId::Keda.says(format!(
            "KEDA checks every 30 s, from zero too. To hold a count, set \
             autoscaling.keda.sh/paused-replicas on ScaledObject {scaled_object}."
        )));
    }
    warnings
}

fn from_gitops(ownership: Ownership, subject: Subject, writes: &[Write]) -> Option<Warning> {
    let (workload, when) = (subject.workload, ownership.when()?);
    let mut fields = writes.iter().flat_map(Write::fields);
    let what = if fields.any(|field| field.path == TEMPLATE) {
        "It will put its own pod template back"
    } else {
        "If its manifest sets what you are changing, it will put that back"
    };
    let mut message = format!("Managed by {ownership}. {what} {when}.");
    let is_the_workloads = writes.iter().any(|it| it.object().uid == workload.uid);
    let is_reached = is_the_workloads || ownership.gitops.tool == Tool::ArgoCd;
    if is_reached && ownership.correction() != Correction::AtTheNextDeploy {
        message += &match check_suspendable(subject) {
            Ok(()) => {
                let suspend = subject.own_command(&["suspend", &workload.reference()]);
                format!(" To stop that, first run: {suspend}")
            }
            Err(why) => format!(" It cannot be suspended from here: {why}"),
        };
    }
    Some(WarningId::Gitops.says(message))
}
