//! Who or what will work against a change.

use super::kubectl::ShellCommand;
use super::next_apply::field_conflict;
use super::pace_fields::PaceFields;
use super::plan::Plan;
use super::subject::Subject;
use super::warnings::{Warning, WarningId};
use super::write::{FieldChange, TEMPLATE, Write};
use super::young_pods::young_pods_at_risk;
use crate::model::{
    Autoscaler, ControlledBy, FLUX_SWITCH, GitOps, Kind, Link, Model, Resource, Text,
};

#[derive(Debug)]
pub enum Opposition {
    AutoscalerUnknown(Unread),
    Autoscaler {
        name: Text,
        min: u32,
        max: u32,
        reaction: Reaction,
    },
    KedaScales {
        scaled_object: Text,
    },
    Controlled {
        by: ControlledBy,
        kind: Kind,
    },
    /// The manifest that client-side apply last sent sets the count.
    AppliedUnderAutoscaler {
        applied: u32,
        min: u32,
        max: u32,
        now: u32,
        edit: ShellCommand,
    },
    ManagedUnderAutoscaler {
        manager: Text,
        replicas: u32,
        min: u32,
        max: u32,
    },
    ApplyResets {
        applied: u32,
    },
    NoDisruptionAllowed {
        budget: Text,
    },
    BudgetUnmet {
        budget: Text,
        min: u32,
        evicts: bool,
    },
    PausedMidRollout,
    HalfStep {
        mend: ShellCommand,
    },
    OldSwitch {
        mend: ShellCommand,
    },
    LeftPaused {
        resume: ShellCommand,
    },
    GitOps {
        tool: GitOps,
        replaces_template: bool,
        /// What makes it leave the workload alone.
        switch: Option<ShellCommand>,
    },
}

#[derive(Debug)]
pub enum Reaction {
    SwitchedOff,
    Clamps(u32),
    Wants(u32),
    Idle,
}

/// Why we do not know the autoscalers.
#[derive(Debug)]
pub enum Unread {
    Forbidden,
    Loading,
    Failing,
}

pub fn autoscalers_unread(model: &Model) -> Option<Unread> {
    match model.link(Resource::Autoscalers) {
        Some(Link::Live) => None,
        Some(Link::Forbidden(_)) => Some(Unread::Forbidden),
        Some(Link::Loading) => Some(Unread::Loading),
        Some(Link::Down { .. } | Link::Absent) | None => Some(Unread::Failing),
    }
}

/// What is worth knowing about a workload before anyone changes it.
pub fn standing_warnings(subject: Subject) -> Vec<Warning> {
    let workload = subject.workload;
    let mut warnings = Vec::new();
    let reference = workload.reference();
    if subject.rollout.is_left_paused() {
        let resume = subject.own_command(&["resume", &reference]);
        warnings.push(WarningId::LeftPaused.says(Opposition::LeftPaused { resume }));
    }
    let mend = || subject.own_command(&["policy", &reference, "termination-complete"]);
    if PaceFields::of(workload).is_at_a_half_step() {
        warnings.push(WarningId::HalfStep.says(Opposition::HalfStep { mend: mend() }));
    } else if subject.has_an_old_switch() {
        warnings.push(WarningId::OldSwitch.says(Opposition::OldSwitch { mend: mend() }));
    }
    // The next release may come from a pipeline, which sees no plan.
    if workload.has_a_hold() && subject.rollout.pods.failing > 0 {
        let at_risk = young_pods_at_risk(subject, workload.pacing, None);
        warnings.extend(at_risk.map(|fact| WarningId::Floor.says(fact)));
    }
    warnings.extend(fight_over_replicas(subject));
    warnings
}

fn fight_over_replicas(subject: Subject) -> Option<Warning> {
    let workload = subject.workload;
    let &Autoscaler { min, max, .. } = subject.model.autoscaler_of(workload)?;
    let now = workload.desired;
    let fight = match (workload.applied_replicas, &workload.replicas_manager) {
        (Some(applied), _) => {
            let edit = subject.command(&["apply", "edit-last-applied", &workload.reference()]);
            Opposition::AppliedUnderAutoscaler {
                applied,
                min,
                max,
                now,
                edit,
            }
        }
        (None, Some(manager)) if manager.applied => Opposition::ManagedUnderAutoscaler {
            manager: manager.name.clone(),
            replicas: now,
            min,
            max,
        },
        (None, _) => return None,
    };
    Some(WarningId::ApplyResetsReplicas.says(fight))
}

/// To any write of something that a manifest is likely to hold.
pub fn opposition_to_writes(subject: Subject, plan: &Plan) -> Vec<Warning> {
    let writes = &plan.writes;
    let mut warnings = Vec::from_iter(field_conflict(subject, plan));
    let is_left_alone = |write: &Write| {
        [Resource::Pods, Resource::Nodes].contains(&write.object().resource)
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
        warnings.push(WarningId::Controlled.says(Opposition::Controlled {
            by: (**owner).clone(),
            kind: subject.workload.kind,
        }));
    }
    if let Some(tool) = subject.workload.gitops.clone()
        && !matches!(tool, GitOps::FluxSwitchedOff(_))
        && !(has_a_conflict && matches!(tool, GitOps::Helm(_)))
    {
        let (key, off) = FLUX_SWITCH;
        let arguments = [
            "annotate",
            &subject.workload.reference(),
            &format!("{key}={off}"),
        ];
        let is_the_workloads = writes
            .iter()
            .any(|write| write.object().uid == subject.workload.uid);
        let has_switch = matches!(tool, GitOps::FluxKustomization(_)) && is_the_workloads;
        let switch = has_switch.then(|| subject.own_command(&arguments));
        let replaces_template = writes
            .iter()
            .flat_map(Write::fields)
            .any(|field| field.path == TEMPLATE);
        warnings.push(WarningId::Gitops.says(Opposition::GitOps {
            tool,
            replaces_template,
            switch,
        }));
    }
    warnings.extend(fight_over_replicas(subject));
    warnings
}

pub fn opposition_to_replicas(subject: Subject, replicas: u32, evicts: bool) -> Vec<Warning> {
    let Subject {
        workload,
        rollout,
        model,
        ..
    } = subject;
    let mut warnings = from_autoscaler(subject, replicas);
    // Under an autoscaler the standing warning says more.
    if let Some(applied) = workload.applied_replicas
        && applied != replicas
        && model.autoscaler_of(workload).is_none()
    {
        warnings.push(WarningId::ApplyResetsReplicas.says(Opposition::ApplyResets { applied }));
    }
    for found in model.disruption_budgets_of(workload) {
        let budget = found.name.clone();
        if evicts && found.disruptions_allowed == 0 {
            warnings.push(WarningId::Pdb.says(Opposition::NoDisruptionAllowed { budget }));
        } else if let Some(min) = found.min_available
            && replicas < min.min(workload.desired)
        {
            warnings.push(WarningId::Pdb.says(Opposition::BudgetUnmet {
                budget,
                min,
                evicts,
            }));
        }
    }
    if workload.paused && rollout.has_old_pods() {
        warnings.push(WarningId::Paused.says(Opposition::PausedMidRollout));
    }
    warnings
}

fn from_autoscaler(subject: Subject, replicas: u32) -> Vec<Warning> {
    if let Some(why) = autoscalers_unread(subject.model) {
        return vec![WarningId::HpaUnknown.says(Opposition::AutoscalerUnknown(why))];
    }
    let Some(autoscaler) = subject.model.autoscaler_of(subject.workload) else {
        return Vec::new();
    };
    let (name, min, max) = (autoscaler.name.clone(), autoscaler.min, autoscaler.max);
    let bounded = replicas.max(min).min(max);
    let (id, reaction) = match autoscaler.desired {
        _ if replicas == 0 => (WarningId::HpaSuspended, Reaction::SwitchedOff),
        _ if bounded != replicas => (WarningId::Hpa, Reaction::Clamps(bounded)),
        Some(wanted) if autoscaler.active => (WarningId::Hpa, Reaction::Wants(wanted)),
        _ => (WarningId::Hpa, Reaction::Idle),
    };
    let mut warnings = vec![id.says(Opposition::Autoscaler {
        name,
        min,
        max,
        reaction,
    })];
    if let Some(scaled_object) = autoscaler.scaled_object.clone() {
        warnings.push(WarningId::Keda.says(Opposition::KedaScales { scaled_object }));
    }
    warnings
}
