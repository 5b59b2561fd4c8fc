//! How a change of ours can break the next deploy.

use serde_json::Value;

use super::Plan;
use super::subject::Subject;
use super::warning::{Warning, WarningId};
use crate::model::{
    FieldDiff, RESTARTED_AT, Resource, SpecOwner, TemplateState, Text, Tool, changed_fields,
    name_list,
};

/// They apply with force, and so meet no conflict.
pub const FORCING_MANAGERS: [&str; 3] = [
    "argocd-controller",
    "kustomize-controller",
    "helm-controller",
];

pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// A server-side apply fails on a field that it sets and that we have since changed.
pub fn field_conflict(subject: Subject, plan: &Plan) -> Option<Warning> {
    if plan.follow_up.disowned.is_some() {
        return None;
    }
    let workload = subject.workload;
    plan.writes.iter().find_map(|write| {
        let owners: &[SpecOwner] = match write.object() {
            object if object.uid == workload.uid => &workload.spec_owners,
            object if object.resource == Resource::Autoscalers => {
                &subject.model.autoscaler_of(workload)?.spec_owners
            }
            _ => return None,
        };
        let applier = owners.iter().find(|owner| {
            owner.is_server_side && !FORCING_MANAGERS.contains(&&*owner.manager.name)
        })?;
        // Our first change took the field from it.
        let is_ours = |owner: &&SpecOwner| owner.manager.name == subject.author.field_manager;
        let claimants = || owners.iter().filter(is_ours).chain([applier]);
        let fields = write
            .fields()
            .iter()
            .filter(|field| field.key() != RESTARTED_AT);
        let mut keys = fields.filter_map(|field| match &*field.path {
            [spec, key, ..] if spec == "spec" => Some(key),
            _ => None,
        });
        let field = keys.find(|key| claimants().any(|owner| owner.owns(key)))?;
        Some(WarningId::FieldConflict.says(format!(
            "The next apply by {manager} may fail with a field conflict on {field}. If so, run \
             it with --force-conflicts, or first run: {revert}",
            manager = applier.manager.name,
            revert = subject.own_command(&["revert", &workload.reference()])
        )))
    })
}

/// What a return to `template` brings back that no apply will take away again.
pub fn kept_by_applies(
    subject: Subject,
    present: &TemplateState,
    template: &Value,
) -> Option<Warning> {
    let workload = subject.workload;
    let manifest = present
        .annotations
        .get(LAST_APPLIED)
        .and_then(Value::as_str);
    let manifest: Option<Value> = manifest.and_then(|manifest| serde_json::from_str(manifest).ok());
    let is_server_side = workload
        .spec_owners
        .iter()
        .any(|owner| owner.is_server_side);
    if manifest.is_none() && workload.gitops.is_none() && !is_server_side {
        return None;
    }
    let added_to = |base: &Value| {
        let mut fields = changed_fields(base, template);
        fields.retain(|field| {
            field.from.is_null() && field.path.last().is_some_and(|key| key != RESTARTED_AT)
        });
        fields
    };
    let mut fields = added_to(&present.template);
    if let Some(manifest) = manifest {
        let unapplied = added_to(&manifest["spec"]["template"]);
        fields.retain(|field| unapplied.iter().any(|it| field.path.starts_with(&it.path)));
    }
    let mut names: Vec<String> = fields.iter().map(part_name).collect();
    names.dedup();
    let way = match workload.gitops.as_ref().map(|gitops| gitops.tool) {
        Some(Tool::Helm) => "roll back with Helm",
        _ => "apply the old manifest",
    };
    let message = format!(
        "This brings back {}. A later apply will not remove that again. To avoid \
         that, {way} instead.",
        name_list(&names, 4)
    );
    (!names.is_empty()).then(|| WarningId::ApplyKeepsFields.says(message))
}

fn part_name(field: &FieldDiff) -> String {
    let path: Vec<&str> = field.path.iter().map(Text::as_str).collect();
    match *path {
        [_, "containers" | "initContainers", name] => format!("container {name}"),
        [_, "containers" | "initContainers", _, "env", name, ..] => format!("env {name}"),
        [_, "containers" | "initContainers", name, part, ..] => format!("{part} of {name}"),
        [_, "volumes" | "labels" | "annotations", name, ..] => {
            format!("{} {name}", path[1].trim_end_matches('s'))
        }
        [_, part, ..] | [part] => part.into(),
        [] => String::new(),
    }
}
