//! Reads the objects that are not watched, each by its name.

use http::header::ACCEPT;

use super::api::{Api, Request, collection_path, named_path, with_query};
use super::decode::{self, DecodeError, Status};
use super::error::ApiError;
use super::write::Writer;
use crate::model::{
    GitOps, GitOpsObject, ObjectName, Parent, Reading, Resource, SyncMode, Text, Tool,
};

const METADATA_ONLY: &str = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";
/// Where Argo CD is usually installed, for someone who may not list Applications everywhere.
const ARGO_NAMESPACES: [&str; 2] = ["argocd", "openshift-gitops"];

/// With a `writer` it also asks whether an Application may be patched.
pub async fn read(api: &Api, writer: Option<&Writer>, wanted: &ObjectName) -> Reading {
    try_to_read(api, writer, wanted)
        .await
        .unwrap_or_else(|error| match error.code() {
            Some(404) => Reading::Missing,
            Some(403) => Reading::Failed("not permitted".into()),
            _ => Reading::Failed(error.text()),
        })
}

async fn try_to_read(
    api: &Api,
    writer: Option<&Writer>,
    wanted: &ObjectName,
) -> Result<Reading, ApiError> {
    let path = named_path(wanted.resource, &wanted.namespace, &wanted.name);
    Ok(match wanted.resource {
        Resource::ConfigMaps => {
            let request = Request {
                headers: vec![(ACCEPT, METADATA_ONLY)],
                ..Request::get(path)
            };
            Reading::ConfigMap(decode::config_map(&api.exchange(&request).await?)?)
        }
        Resource::Claims => {
            let claim = serde_json::from_slice(&api.get(path).await?).map_err(DecodeError::from)?;
            Reading::Claim(decode::access_to_a_claim(&claim))
        }
        Resource::Nodes => Reading::Node(decode::node(&api.get(path).await?)?),
        resource => {
            let mut object = decode::gitops_object(resource, &find(api, wanted).await?)?;
            check_the_parent(api, &mut object).await;
            if let (Some(application), Some(writer)) = (&mut object.application, writer) {
                application.may_be_patched = writer.may_patch(&object.object).await;
            }
            Reading::GitOps(Box::new(object))
        }
    })
}

/// A workload does not say which namespace is Argo CD's own.
async fn find(api: &Api, wanted: &ObjectName) -> Result<Vec<u8>, ApiError> {
    let get = async |namespace: &str| {
        api.get(named_path(wanted.resource, namespace, &wanted.name))
            .await
    };
    if !wanted.namespace.is_empty() {
        return get(&wanted.namespace).await;
    }
    let by_name = format!("metadata.name={}", wanted.name);
    let everywhere = with_query(
        &collection_path(wanted.resource, None),
        &[("fieldSelector", &by_name)],
    );
    let refusal = match api.get(everywhere).await {
        Ok(list) => {
            return match &*decode::namespaces_of_applications(&list)? {
                [] => Err(ApiError::Refused(Status::read(404, b""))),
                [namespace] => get(namespace).await,
                _ => Err(ApiError::Broken(
                    "several namespaces have one of that name".into(),
                )),
            };
        }
        Err(error) if error.code() == Some(403) => error,
        Err(error) => return Err(error),
    };
    for namespace in ARGO_NAMESPACES {
        if let Ok(application) = get(namespace).await {
            return Ok(application);
        }
    }
    Err(refusal)
}

/// An Application keeps its parent only if that would undo a suspension.
async fn check_the_parent(api: &Api, object: &mut GitOpsObject) {
    let Some(application) = &mut object.application else {
        return;
    };
    let (namespace, own_name) = (&object.object.namespace, &object.object.name);
    application.parent = match application.parent.take() {
        Some(Parent::ApplicationSet { name, .. }) => {
            overwriting_set(api, namespace, name, own_name).await
        }
        // One that deploys itself is stopped by its own suspension.
        Some(Parent::Other(parent)) if parent.tool == Tool::ArgoCd && parent.name == *own_name => {
            None
        }
        Some(Parent::Other(parent)) if corrects_drift(api, &parent).await => {
            Some(Parent::Other(parent))
        }
        _ => None,
    };
}

/// A set overwrites its Applications unless it says otherwise.
async fn overwriting_set(
    api: &Api,
    namespace: &str,
    name: Text,
    application: &str,
) -> Option<Parent> {
    let set = api
        .get(named_path(Resource::ApplicationSets, namespace, &name))
        .await;
    let ignored = match set.map(|set| decode::overwrites_sync_policy(&set, application)) {
        Ok(Ok(ignored)) => Some(ignored?),
        Err(error) if error.code() == Some(404) => return None,
        _ => None,
    };
    Some(Parent::ApplicationSet { name, ignored })
}

/// Where that is not certain, the suspension is tried and watched.
async fn corrects_drift(api: &Api, parent: &GitOps) -> bool {
    let Some(name) = ObjectName::of_gitops(parent).filter(|_| parent.exemption.is_none()) else {
        return false;
    };
    let Ok(body) = find(api, &name).await else {
        return false;
    };
    let object = decode::gitops_object(name.resource, &body);
    object.is_ok_and(|it| it.sync == SyncMode::CorrectsDrift)
        && !decode::ignores_applications(&body)
}
