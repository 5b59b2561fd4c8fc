//! From an object's JSON to its record, by its resource.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::error::DecodeError;
use super::item::{Content, Item, first_value};
use super::managed_fields::ManagedFields;
use super::{kinds, meta, neighbours, node, pod, quota, revision, service};
use crate::model::{Object, Resource, Uid};

/// Decodes the object at the start of `bytes`, and says how long it was.
pub fn decode_object(resource: Resource, bytes: &[u8]) -> Result<(Item, usize), DecodeError> {
    let decoded = match resource {
        Resource::Of(kind) => decode_with(bytes, |manifest| kinds::item(&manifest, bytes, kind)),
        Resource::ControllerRevisions => {
            decode_with(bytes, |revision: revision::ControllerRevision| {
                revision.item()
            })
        }
        Resource::Pods => decode_with(bytes, |pod: pod::Pod| {
            Ok(pod.item(|| ManagedFields::of_object(bytes).of_cost()))
        }),
        Resource::Services => decode_as::<service::Service>(bytes),
        Resource::Autoscalers => decode_as::<neighbours::Autoscaler>(bytes),
        Resource::DisruptionBudgets => decode_as::<neighbours::DisruptionBudget>(bytes),
        Resource::Quotas => decode_as::<quota::Quota>(bytes),
        Resource::LimitRanges => decode_as::<quota::LimitRange>(bytes),
        Resource::RuntimeClasses => decode_as::<quota::RuntimeClass>(bytes),
        Resource::Nodes => decode_as::<node::Node>(bytes),
        Resource::Claims
        | Resource::ConfigMaps
        | Resource::Applications
        | Resource::ApplicationSets
        | Resource::Kustomizations
        | Resource::HelmReleases => skip(bytes),
        Resource::Events | Resource::NormalEvents(_) => decode_as::<neighbours::Event>(bytes),
    };
    match decoded {
        Err(DecodeError::Malformed | DecodeError::TooDeep) => skip(bytes),
        decoded => decoded,
    }
}

/// `None` if it cannot be read, or is nothing that we show.
pub fn whole_object(resource: Resource, bytes: &[u8]) -> Option<Object> {
    match decode_object(resource, bytes).ok()?.0.content {
        Content::Object(object) => Some(object),
        Content::Irrelevant | Content::Unreadable => None,
    }
}

fn decode_as<'a, Wire: Deserialize<'a> + Into<Item>>(
    bytes: &'a [u8],
) -> Result<(Item, usize), DecodeError> {
    decode_with(bytes, |object: Wire| Ok(object.into()))
}

fn decode_with<'a, Wire: Deserialize<'a>>(
    bytes: &'a [u8],
    convert: impl FnOnce(Wire) -> Result<Item, DecodeError>,
) -> Result<(Item, usize), DecodeError> {
    let (object, length) = first_value(bytes)?;
    Ok((convert(object)?, length))
}

/// An object of a shape that we cannot read costs that object only.
fn skip(bytes: &[u8]) -> Result<(Item, usize), DecodeError> {
    let (IgnoredAny, length) = first_value(bytes)?;
    let identity = serde_json::from_slice::<meta::Identified>(&bytes[..length])
        .unwrap_or_default()
        .metadata;
    let uid = match &*identity.uid {
        "" => Uid::parse(&String::from_utf8_lossy(&bytes[..length])),
        uid => Uid::parse(uid),
    };
    Ok((
        Item {
            uid,
            version: identity.resource_version.text(),
            content: Content::Unreadable,
        },
        length,
    ))
}
