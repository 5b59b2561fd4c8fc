//! Whether a suspension can be made from here and would hold, and what to run if not.

use serde_json::{Value, json};

use super::kubectl::ShellCommand;
use super::refusal::{Refusal, refuse};
use super::subject::Subject;
use crate::model::{GitOps, ObjectRef, Ownership, Parent, Reading, Tool};

pub fn check_suspendable(subject: Subject) -> Result<(), Refusal> {
    let Some(ownership) = subject
        .ownership()
        .filter(|it| it.gitops.tool == Tool::ArgoCd)
    else {
        return Ok(());
    };
    let name = ownership.gitops.qualified_name();
    let (Some(object), Some(application)) = (ownership.object(), ownership.application()) else {
        return refuse(why_not_found(ownership));
    };
    let place = &object.object;
    match &application.parent {
        Some(Parent::ApplicationSet { name: set, ignored }) => refuse(format!(
            "ApplicationSet {set} would switch the sync of {name} on again. To exempt it, run: {}",
            exempting(subject, place, set, ignored.as_ref())
        )),
        Some(Parent::Other(parent)) => refuse(format!(
            "{parent} would switch the sync of {name} on again. To stop that, run: {}",
            stopping_the_parent(subject, place, parent)
        )),
        None if application.may_be_patched == Some(false) => refuse(format!(
            "you may not patch Application {name}. Ask someone with that right to run: {}",
            subject.own_command(&["suspend", &subject.workload.reference()])
        )),
        None => Ok(()),
    }
}

fn why_not_found(ownership: Ownership) -> String {
    let name = ownership.gitops.qualified_name();
    if name.is_empty() {
        return "it does not say which Application it belongs to. Switch that one's automated \
                sync off in Argo CD"
            .into();
    }
    let why = match ownership.reading {
        None => "has not been read yet".into(),
        Some(Reading::Failed(why)) => format!("cannot be read ({why})"),
        Some(_) => "is not in this cluster".into(),
    };
    format!(
        "Application {name} {why}. With a login to Argo CD, run: {}",
        by_argo(&name)
    )
}

fn by_argo(application: &str) -> ShellCommand {
    ShellCommand::of(&[
        "argocd",
        "app",
        "set",
        "--sync-policy=none",
        "--",
        application,
    ])
}

pub fn application_reference(application: &ObjectRef) -> String {
    format!("applications.argoproj.io/{}", application.name)
}

/// A patch replaces the whole list, so one that could not be read is edited by hand.
fn exempting(
    subject: Subject,
    application: &ObjectRef,
    set: &str,
    ignored: Option<&Value>,
) -> String {
    let reference = format!("applicationsets.argoproj.io/{set}");
    let kubectl = |arguments: &[&str]| subject.kubectl.command(&application.namespace, arguments);
    let saved = "/metadata/annotations/rollout-top~1automated";
    let rule = json!({"name": application.name, "jsonPointers": ["/spec/syncPolicy", saved]});
    let Some(Value::Array(mut rules)) = ignored.cloned() else {
        let edit = kubectl(&["edit", &reference]);
        return format!("{edit}, and add {rule} to spec.ignoreApplicationDifferences");
    };
    rules.push(rule);
    let patch = json!({"spec": {"ignoreApplicationDifferences": rules}});
    kubectl(&[
        "patch",
        &reference,
        "--type=merge",
        "-p",
        &patch.to_string(),
    ])
    .to_string()
}

fn stopping_the_parent(subject: Subject, application: &ObjectRef, parent: &GitOps) -> ShellCommand {
    let Some(switch) = parent.tool.switch() else {
        return by_argo(&parent.qualified_name());
    };
    let arguments = [
        "annotate",
        &application_reference(application),
        &format!("{switch}=disabled"),
    ];
    subject.kubectl.command(&application.namespace, &arguments)
}
