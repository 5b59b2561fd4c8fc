//! Answers that are read whole, because they are fetched only when asked for.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::error::DecodeError;
use super::managed_fields::ManagedFields;
use super::meta::{FullMetadata, Identified};
use super::neighbours;
use super::pod::Pod;
use super::revision::change_cause;
use super::template::Template;
use super::workload::Manifest;
use crate::causes::{self, ContainerRole};
use crate::model::{
    self, Access, ClusterEvent, ContainerChoice, DEPLOYMENT_REVISION, HASH_LABEL, Kind, Node,
    ObjectRef, Resource, RevisionHistory, StoredRevision, TemplateState, Text, Uid, Workload,
    clean, clean_message,
};

#[derive(Deserialize)]
struct List<Item> {
    items: Option<Vec<Item>>,
}

pub fn server_version(body: &[u8]) -> Option<Text> {
    serde_json::from_slice::<Value>(body).ok()?["gitVersion"]
        .as_str()
        .map(clean_message)
}

/// Whether a discovery document lists the resource.
pub fn serves(discovery: &[u8], resource: Resource) -> bool {
    let document: Value = serde_json::from_slice(discovery).unwrap_or_default();
    document["resources"]
        .as_array()
        .into_iter()
        .flatten()
        .any(|served| served["name"] == resource.plural())
}

pub fn namespace_names(body: &[u8]) -> Result<Vec<Text>, DecodeError> {
    let list: List<Identified> = serde_json::from_slice(body)?;
    Ok(list
        .items
        .iter()
        .flatten()
        .map(|namespace| namespace.metadata.name.text())
        .collect())
}

/// The failing container comes first, then the one that kubectl would choose.
pub fn container_choice(body: &[u8]) -> Result<ContainerChoice, DecodeError> {
    let pod: Pod = serde_json::from_slice(body)?;
    let diagnosis = causes::diagnose(&pod.evidence());
    let named = |name: &str| {
        pod.containers()
            .position(|container| container.name == name)
    };
    let first = (diagnosis.and_then(|diagnosis| named(&diagnosis.container)))
        .or_else(|| named(pod.default_container()))
        .or_else(|| {
            pod.containers()
                .position(|container| container.role == ContainerRole::Regular)
        });
    let names = pod
        .containers()
        .map(|container| container.name.into())
        .collect();
    Ok(ContainerChoice {
        names,
        first: first.ok_or(DecodeError::Malformed)?,
    })
}

pub fn deployment(object: &[u8]) -> Result<Workload, DecodeError> {
    serde_json::from_slice::<Manifest>(object)?.common(Kind::Deployment)
}

pub fn template_state(kind: Kind, workload: &[u8]) -> Result<TemplateState, DecodeError> {
    let mut object: Value = serde_json::from_slice(workload)?;
    let record = serde_json::from_slice::<Manifest>(workload)?.common(kind)?;
    let annotations = object["metadata"]["annotations"].as_object().cloned();
    Ok(TemplateState {
        version: record.version,
        summary: record.template,
        annotations: annotations.unwrap_or_default(),
        template: take(&mut object, "/spec/template"),
    })
}

pub fn revision_history(
    kind: Kind,
    owner: Uid,
    workload: &[u8],
    revisions: &[u8],
) -> Result<RevisionHistory, DecodeError> {
    let present = template_state(kind, workload)?;
    let list: List<&RawValue> = serde_json::from_slice(revisions)?;
    let mut revisions = Vec::new();
    for raw in list.items.into_iter().flatten() {
        revisions.extend(stored_revision(owner, raw.get())?);
    }
    revisions.sort_by_key(|revision| std::cmp::Reverse(revision.number));
    Ok(RevisionHistory { present, revisions })
}

fn take(object: &mut Value, pointer: &str) -> Value {
    object
        .pointer_mut(pointer)
        .map(Value::take)
        .unwrap_or_default()
}

fn stored_revision(owner: Uid, json: &str) -> Result<Option<StoredRevision>, DecodeError> {
    #[derive(Deserialize)]
    struct Head<'a> {
        #[serde(borrow)]
        metadata: FullMetadata<'a>,
        revision: Option<i64>,
    }
    let Head { metadata, revision } = serde_json::from_str(json)?;
    let owned = metadata
        .controller()
        .is_some_and(|controller| Uid::parse(&controller.uid) == owner);
    let number = match revision.or(metadata.number(DEPLOYMENT_REVISION)) {
        Some(number) if owned => number,
        _ => return Ok(None),
    };
    let mut object: Value = serde_json::from_str(json)?;
    let mut template = take(
        &mut object,
        if revision.is_some() {
            "/data/spec/template"
        } else {
            "/spec/template"
        },
    );
    // A ControllerRevision holds its template as a patch.
    template
        .as_object_mut()
        .map(|template| template.remove("$patch"));
    if let Some(Value::Object(labels)) = template.pointer_mut("/metadata/labels") {
        labels.remove(HASH_LABEL);
    }
    Ok(Some(StoredRevision {
        number,
        name: metadata.name.text(),
        created: metadata.created(),
        summary: serde_json::from_str::<Template>(&template.to_string())?.to_model()?,
        change_cause: change_cause(&metadata),
        annotations: object["metadata"]["annotations"]
            .as_object()
            .cloned()
            .unwrap_or_default(),
        template,
    }))
}

/// As they are stored, since each becomes a write's precondition.
pub fn annotations(body: &[u8]) -> Result<BTreeMap<String, String>, DecodeError> {
    let mut object: Value = serde_json::from_slice(body)?;
    let annotations: Option<_> =
        serde_json::from_value(take(&mut object, "/metadata/annotations"))?;
    Ok(annotations.unwrap_or_default())
}

pub fn node(body: &[u8]) -> Result<Node, DecodeError> {
    let node: Value = serde_json::from_slice(body)?;
    let text = |key: &str| node["metadata"][key].as_str().ok_or(DecodeError::Malformed);
    Ok(Node {
        object: ObjectRef {
            resource: Resource::Nodes,
            namespace: Text::default(),
            name: clean(text("name")?),
            uid: Uid::parse(text("uid")?),
            as_of: None,
        },
        is_cordoned: node["spec"]["unschedulable"] == true,
        cordoned_by: ManagedFields::of_object(body).of_cordon(),
    })
}

pub fn access_to_a_claim(claim: &Value) -> Access {
    let modes = claim["spec"]["accessModes"]
        .as_array()
        .into_iter()
        .flatten();
    let access = modes.map(|mode| match mode.as_str() {
        Some("ReadWriteOncePod") => Access::OnePod,
        Some("ReadWriteOnce") => Access::OneNode,
        _ => Access::Shared,
    });
    access.max().unwrap_or(Access::Shared)
}

/// A pod has the shape of a template.
pub fn pod_template(pod: &[u8]) -> Result<Rc<model::Template>, DecodeError> {
    serde_json::from_slice::<Template>(pod)?.to_model()
}

/// `None` if the list goes on.
pub fn pods_as_templates(body: &[u8]) -> Result<Option<Vec<Rc<model::Template>>>, DecodeError> {
    let head: Identified = serde_json::from_slice(body)?;
    if !head.metadata.next_page.is_empty() {
        return Ok(None);
    }
    let list: List<Template> = serde_json::from_slice(body)?;
    let pods = list.items.iter().flatten().map(Template::to_model);
    pods.collect::<Result<_, _>>().map(Some)
}

/// From a SelfSubjectReview.
pub fn user_name(body: &[u8]) -> Option<Text> {
    let review: Value = serde_json::from_slice(body).ok()?;
    review["status"]["userInfo"]["username"]
        .as_str()
        .map(clean_message)
}

pub fn events(body: &[u8]) -> Result<Vec<ClusterEvent>, DecodeError> {
    let list: List<neighbours::Event> = serde_json::from_slice(body)?;
    Ok(list
        .items
        .iter()
        .flatten()
        .map(neighbours::Event::to_model)
        .collect())
}
