//! Switching off what would put a change back, and on again.

use serde_json::{Value, json};
use std::rc::Rc;

use super::watch::SeeThatItStays;
use crate::actions::shared::failing_revision::warn_if_a_sync_would_fail;
use crate::model::{
    Ability, Application, Correction, FLUX_OFF, ObjectRef, Ownership, Position,
    SAVED_SYNC_ANNOTATION, SyncMode, Tool, count_of,
};
use crate::plan::Plan;
use crate::plan::change::Change;
use crate::plan::refusal::{ChangedMeanwhile, Found, Refusal, refuse};
use crate::plan::step::Step;
use crate::plan::subject::Subject;
use crate::plan::suspendable::{application_reference, check_suspendable};
use crate::plan::warning::WarningId;
use crate::plan::write::{AUTOMATED_SYNC, FieldChange, Receipt, Write, merge_patch};

const SAVED_SYNC: [&str; 3] = ["metadata", "annotations", SAVED_SYNC_ANNOTATION];

#[derive(Debug)]
pub struct Suspend {
    /// Whether the plans after it depend on it.
    pub is_prerequisite: bool,
}

#[derive(Debug)]
pub struct EndSuspension;

/// Why a suspension would change nothing, if that is so.
pub fn why_needless(subject: Subject) -> Option<String> {
    let Some(ownership) = subject.ownership() else {
        return Some("Neither Argo CD nor Flux deploys it.".into());
    };
    let sync = ownership.object().map(|object| object.sync);
    let why = match (ownership.gitops.tool, ownership.correction()) {
        (Tool::Helm, _) => "changes it only at an upgrade, which no switch stops",
        _ if ownership.is_suspended() == Some(true) => {
            return Some("It is suspended already.".into());
        }
        (_, Correction::Never) => "leaves it alone already",
        (Tool::ArgoCd, _) if sync == Some(SyncMode::ByHand) => "syncs only by hand",
        (Tool::FluxHelmRelease, Correction::AtTheNextDeploy) => {
            "does not correct drift, so a change stands until its next upgrade"
        }
        _ => return None,
    };
    Some(format!("{ownership} {why}."))
}

impl Change for Suspend {
    fn ability(&self) -> Ability {
        Ability::Annotate
    }

    /// Its write has a precondition of its own.
    fn stale(&self, _: Subject) -> Option<ChangedMeanwhile> {
        None
    }

    fn plan(&self, subject: Subject) -> Result<Plan, Refusal> {
        let reference = subject.workload.reference();
        let (None, Some(ownership)) = (why_needless(subject), subject.ownership()) else {
            let mut plan = Plan::new(subject, format!("suspend {reference}"), Vec::new());
            plan.notes.extend(why_needless(subject));
            return Ok(plan);
        };
        check_suspendable(subject).or_else(|why| refuse(with_what_holds(why, subject)))?;
        let summary = match ownership.gitops {
            argo if argo.tool == Tool::ArgoCd => format!("suspend {argo} for {reference}"),
            flux => format!("suspend the sync of {reference} by {flux}"),
        };
        let mut plan = match (ownership.object(), ownership.application()) {
            (Some(object), Some(application)) => {
                stop_argo(subject, summary, &object.object, application)
            }
            _ => set_switch(subject, summary, ownership, Some(FLUX_OFF))?,
        };
        plan.notes.extend(match ownership.gitops.tool {
            Tool::FluxKustomization => Some(
                "Flux will neither update nor prune this one object, new commits included. The \
                 rest of the Kustomization goes on.",
            ),
            Tool::FluxHelmRelease => Some(
                "Flux will not correct drift in this one object. The next upgrade still replaces \
                 it.",
            ),
            Tool::ArgoCd | Tool::Helm => None,
        }.map(String::from));
        plan.leave_a_note(
            subject,
            Position::Suspended(false),
            Position::Suspended(true),
        );
        plan.is_prerequisite = self.is_prerequisite;
        plan.watched.push(subject.workload.uid);
        plan.steps.push(Step::decide(SeeThatItStays::reading_back(
            subject.workload.uid,
        )));
        Ok(plan)
    }

    fn inverse(&self, _: &[Receipt]) -> Option<Rc<dyn Change>> {
        Some(Rc::new(EndSuspension))
    }
}

fn with_what_holds(Refusal(why): Refusal, subject: Subject) -> String {
    let (workload, mut message) = (subject.workload, format!("cannot suspend: {why}"));
    if workload.kind.can(Ability::Pause) && !workload.paused {
        let undo = subject.own_command(&["undo", &workload.reference(), "--pause"]);
        message += &format!(" · Or undo and pause, which needs no suspension: {undo}");
    }
    message
}

/// Removing `automated` works with any version. An older one would drop `enabled: false`.
fn stop_argo(
    subject: Subject,
    summary: String,
    object: &ObjectRef,
    application: &Application,
) -> Plan {
    let saved = json!({"version": 1, "automated": application.automated}).to_string();
    let fields = vec![
        FieldChange::new(&AUTOMATED_SYNC, &application.automated, Value::Null),
        FieldChange::new(&SAVED_SYNC, &application.saved, saved),
    ];
    let mut plan = patch_application(subject, summary, object, fields);
    let all = match application.resources.len() {
        0 => "anything that it deploys".into(),
        resources => format!("its {}", count_of(resources, "resource")),
    };
    plan.note(format!(
        "This stops automated sync of the whole Application. New commits and self-heal no longer \
         reach {all}. A sync by hand still does."
    ));
    if application.is_syncing {
        plan.warn(
            WarningId::Gitops,
            "A sync is running, and this does not stop it.",
        );
    }
    plan
}

fn patch_application(
    subject: Subject,
    summary: String,
    object: &ObjectRef,
    fields: Vec<FieldChange>,
) -> Plan {
    let patch = merge_patch(&fields).to_string();
    let arguments = [
        "patch",
        &application_reference(object),
        "--type=merge",
        "-p",
        &patch,
    ];
    let mut plan = Plan::new(subject, summary, vec![Write::Patch(object.clone(), fields)]);
    plan.commands
        .push(subject.kubectl.command(&object.namespace, &arguments));
    plan
}

fn set_switch(
    subject: Subject,
    summary: String,
    ownership: Ownership,
    value: Option<&str>,
) -> Result<Plan, Refusal> {
    let Some(switch) = ownership.gitops.tool.switch() else {
        return refuse(format!("{} cannot be read from here", ownership.gitops));
    };
    let field = FieldChange::unconditional(&["metadata", "annotations", switch], value);
    let edit = value.map_or(format!("{switch}-"), |value| format!("{switch}={value}"));
    let mut plan = Plan::patching(subject, summary, vec![field]);
    let reference = subject.workload.reference();
    plan.commands
        .push(subject.command(&["annotate", "--overwrite", &reference, &edit]));
    Ok(plan)
}

impl Change for EndSuspension {
    fn ability(&self) -> Ability {
        Ability::Annotate
    }

    fn stale(&self, subject: Subject) -> Option<ChangedMeanwhile> {
        (subject.ownership()?.is_suspended() == Some(false)).then_some(ChangedMeanwhile {
            found: Found::Suspended(false),
            has_arrived: true,
            by: None,
        })
    }

    fn plan(&self, subject: Subject) -> Result<Plan, Refusal> {
        let reference = subject.workload.reference();
        let Some(ownership) = subject.ownership() else {
            return refuse(format!("neither Argo CD nor Flux deploys {reference}"));
        };
        let summary = format!(
            "let {} sync {reference} again",
            ownership.gitops.qualified_name()
        );
        let mut plan = match (ownership.object(), ownership.application()) {
            (Some(object), Some(application)) => {
                let fields = vec![
                    FieldChange::new(&AUTOMATED_SYNC, Value::Null, saved_sync(application)?),
                    FieldChange::new(&SAVED_SYNC, &application.saved, Value::Null),
                ];
                patch_application(subject, summary, &object.object, fields)
            }
            _ => set_switch(subject, summary, ownership, None)?,
        };
        plan.note(
            "The manifest in Git will be applied again, and changes made by hand will be lost.",
        );
        warn_if_a_sync_would_fail(subject, &mut plan);
        plan.leave_a_note(
            subject,
            Position::Suspended(true),
            Position::Suspended(false),
        );
        plan.watched.push(subject.workload.uid);
        Ok(plan)
    }

    fn inverse(&self, _: &[Receipt]) -> Option<Rc<dyn Change>> {
        Some(Rc::new(Suspend {
            is_prerequisite: false,
        }))
    }
}

fn saved_sync(application: &Application) -> Result<Value, Refusal> {
    let saved = application.saved.as_deref().unwrap_or_default();
    let saved: Value = serde_json::from_str(saved).unwrap_or_default();
    if saved["version"] != 1 || !saved["automated"].is_object() {
        return refuse(format!(
            "the Application's annotation {SAVED_SYNC_ANNOTATION} cannot be read, perhaps because \
             a newer release wrote it"
        ));
    }
    Ok(saved["automated"].clone())
}

#[test]
fn a_saved_sync_policy_of_format_1_reads() {
    let application = Application {
        saved: Some(r#"{"automated":{"prune":true,"selfHeal":true},"version":1}"#.into()),
        ..Application::default()
    };
    assert_eq!(
        saved_sync(&application).unwrap(),
        json!({"prune": true, "selfHeal": true})
    );
}
