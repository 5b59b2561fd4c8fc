//! Who deploys an object, by its metadata, and the objects of Argo CD and Flux.

use serde::Deserialize;
use serde_json::Value;

use super::error::DecodeError;
use super::managed_fields::HELM_RELEASE;
use super::meta::FullMetadata;
use crate::model::{
    Application, Exemption, FLUX_OFF, GitOps, GitOpsObject, ObjectRef, Parent, Resource,
    SAVED_SYNC_ANNOTATION, SyncMode, Text, Tool, clean,
};

const ARGO_MANAGERS: [&str; 2] = [
    r#""argocd-controller""#,
    r#""argocd-application-controller""#,
];

/// `kind` is the object's own.
pub fn deployer(metadata: &FullMetadata, kind: &str) -> Option<GitOps> {
    let by_flux = |tool: Tool, group: &str| {
        let name = metadata.label(&format!("{group}/name"))?;
        Some(GitOps {
            tool,
            namespace: metadata
                .label(&format!("{group}/namespace"))
                .unwrap_or_default(),
            name,
            exemption: exemption(metadata, tool),
        })
    };
    let by_helm = || {
        Some(GitOps {
            tool: Tool::Helm,
            name: metadata.annotation(HELM_RELEASE)?,
            namespace: metadata
                .annotation("meta.helm.sh/release-namespace")
                .unwrap_or(metadata.namespace.text()),
            exemption: None,
        })
    };
    by_argo(metadata, kind)
        .or_else(|| by_flux(Tool::FluxHelmRelease, "helm.toolkit.fluxcd.io"))
        .or_else(|| by_flux(Tool::FluxKustomization, "kustomize.toolkit.fluxcd.io"))
        .or_else(by_helm)
}

fn by_argo(metadata: &FullMetadata, kind: &str) -> Option<GitOps> {
    let fields = metadata.managed_fields.map_or("", |fields| fields.get());
    let is_applied = || ARGO_MANAGERS.iter().any(|manager| fields.contains(manager));
    let instance = match metadata.annotation("argocd.argoproj.io/tracking-id") {
        Some(id) => {
            // One that names another object has been copied from there.
            let (instance, object) = id.split_once(':')?;
            let own = format!("/{kind}:{}/{}", &*metadata.namespace, &*metadata.name);
            object.ends_with(&own).then(|| instance.into())?
        }
        None => match metadata.label("argocd.argoproj.io/instance") {
            // An operator can hand its labels down.
            Some(instance) if metadata.controller().is_none() => instance,
            // Many charts set this label too, so alone it proves nothing.
            _ if is_applied() => metadata
                .label("app.kubernetes.io/instance")
                .unwrap_or_default(),
            _ => return None,
        },
    };
    let (namespace, name) = instance.split_once('_').unwrap_or(("", &instance));
    Some(GitOps {
        tool: Tool::ArgoCd,
        namespace: namespace.into(),
        name: name.into(),
        exemption: None,
    })
}

/// Flux takes a label or an annotation, in any case.
fn exemption(metadata: &FullMetadata, tool: Tool) -> Option<Exemption> {
    let is = |key: &str, wanted: &str| {
        let values = [metadata.annotation(key), metadata.label(key)];
        values
            .iter()
            .flatten()
            .any(|it| it.eq_ignore_ascii_case(wanted))
    };
    let is_applied =
        |how| tool == Tool::FluxKustomization && is("kustomize.toolkit.fluxcd.io/ssa", how);
    if is(tool.switch()?, FLUX_OFF) {
        Some(Exemption::SwitchedOff)
    } else if is_applied("IfNotPresent") {
        Some(Exemption::IfNotPresent)
    } else {
        is_applied("Ignore").then_some(Exemption::Ignored)
    }
}

pub fn gitops_object(resource: Resource, body: &[u8]) -> Result<GitOpsObject, DecodeError> {
    #[derive(Deserialize)]
    struct Head<'a> {
        #[serde(borrow)]
        metadata: FullMetadata<'a>,
    }
    let Head { metadata } = serde_json::from_slice(body)?;
    let object: Value = serde_json::from_slice(body)?;
    let spec = &object["spec"];
    let automated = &spec["syncPolicy"]["automated"];
    let sync = match resource {
        Resource::Applications if automated.is_null() || automated["enabled"] == false => {
            SyncMode::ByHand
        }
        Resource::Applications if automated["selfHeal"] == true => SyncMode::CorrectsDrift,
        _ if spec["suspend"] == true => SyncMode::ByHand,
        Resource::Kustomizations => SyncMode::CorrectsDrift,
        _ if spec["driftDetection"]["mode"] == "enabled" => SyncMode::CorrectsDrift,
        _ => SyncMode::OnNewCommits,
    };
    Ok(GitOpsObject {
        object: ObjectRef {
            resource,
            namespace: metadata.namespace.text(),
            name: metadata.name.text(),
            uid: metadata.uid(),
            as_of: None,
        },
        version: metadata.version(),
        sync,
        application: (resource == Resource::Applications).then(|| application(&object, &metadata)),
    })
}

fn application(object: &Value, metadata: &FullMetadata) -> Application {
    let (spec, status) = (&object["spec"], &object["status"]);
    let text = |value: &Value| clean(value.as_str().unwrap_or_default());
    let resources = status["resources"].as_array().into_iter().flatten();
    let destination = &spec["destination"];
    let saved = &object["metadata"]["annotations"][SAVED_SYNC_ANNOTATION];
    let mut owners = metadata.owner_references.iter();
    let parent = match owners.find(|owner| &*owner.kind == "ApplicationSet") {
        Some(set) => Some(Parent::ApplicationSet {
            name: set.name.text(),
            ignored: None,
        }),
        None => deployer(metadata, "Application").map(Parent::Other),
    };
    Application {
        automated: spec["syncPolicy"]["automated"].clone(),
        saved: saved.as_str().map(String::from),
        is_syncing: status["operationState"]["phase"] == "Running"
            || object["operation"].is_object(),
        deploys_here: destination["server"] == "https://kubernetes.default.svc"
            || destination["name"] == "in-cluster",
        resources: resources
            .map(|it| ["kind", "namespace", "name"].map(|key| text(&it[key])))
            .collect(),
        parent,
        may_be_patched: None,
    }
}

/// Of a list of namesakes, those that are in their controller's namespace, as far as they say.
pub fn namespaces_of_applications(body: &[u8]) -> Result<Vec<Text>, DecodeError> {
    let list: Value = serde_json::from_slice(body)?;
    let namespace_of = |it: &Value| {
        let (own, controllers) = (
            &it["metadata"]["namespace"],
            &it["status"]["controllerNamespace"],
        );
        (controllers.is_null() || controllers == own).then_some(clean(own.as_str()?))
    };
    let items = list["items"].as_array().into_iter().flatten();
    Ok(items.filter_map(namespace_of).collect())
}

/// Its `ignoreApplicationDifferences`. `None` if it leaves this Application's sync policy alone.
pub fn overwrites_sync_policy(set: &[u8], application: &str) -> Result<Option<Value>, DecodeError> {
    let set: Value = serde_json::from_slice(set)?;
    let spec = &set["spec"];
    let rules = spec["ignoreApplicationDifferences"]
        .as_array()
        .cloned()
        .unwrap_or_default();
    let covers_it = |rule: &Value| {
        let paths = ["jsonPointers", "jqPathExpressions"].map(|key| rule[key].as_array());
        let mut paths = paths
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(Value::as_str);
        let is_the_policy = |path: &str| {
            ["/spec/syncPolicy", "/spec/syncPolicy/automated"].contains(&&*path.replace('.', "/"))
        };
        rule["name"].as_str().is_none_or(|name| name == application) && paths.any(is_the_policy)
    };
    let sync = spec["syncPolicy"]["applicationsSync"].as_str();
    let never_updates = matches!(sync, Some("create-only" | "create-delete"));
    Ok((!never_updates && !rules.iter().any(covers_it)).then(|| rules.into()))
}

/// Whether an Application has any rule by which it may overlook a difference in its children.
pub fn ignores_applications(parent: &[u8]) -> bool {
    let parent: Value = serde_json::from_slice(parent).unwrap_or_default();
    let mut rules = parent["spec"]["ignoreDifferences"]
        .as_array()
        .into_iter()
        .flatten();
    rules.any(|rule| rule["kind"] == "Application" || rule["kind"] == "*")
}
