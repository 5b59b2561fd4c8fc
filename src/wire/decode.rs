//! From an object's JSON to its record, by its resource.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::error::DecodeError;
use super::item::{Content, Item};
use super::json::first_value;
use super::managed_fields::ManagedFields;
use super::{demand, kinds, meta, neighbours, pod_fields, quota, revision};
use crate::model::{Resource, Uid};

impl Item {
    /// Decodes the object at the start of `bytes`, and says how long it was.
    pub fn decode(resource: Resource, bytes: &[u8]) -> Result<(Self, usize), DecodeError> {
        let decoded = match resource {
            Resource::Of(kind) => {
                Self::decode_with(bytes, |manifest| kinds::item(&manifest, bytes, kind))
            }
            Resource::ControllerRevisions => {
                Self::decode_with(bytes, |revision: revision::ControllerRevision| {
                    revision.item()
                })
            }
            Resource::Pods => Self::decode_with(bytes, |pod: pod_fields::Pod| {
                Ok(pod.item(|| ManagedFields::of_object(bytes).of_cost()))
            }),
            Resource::Autoscalers => Self::decode_as::<neighbours::Autoscaler>(bytes),
            Resource::DisruptionBudgets => Self::decode_as::<neighbours::DisruptionBudget>(bytes),
            Resource::Quotas => Self::decode_as::<quota::Quota>(bytes),
            Resource::LimitRanges => Self::decode_as::<demand::LimitRange>(bytes),
            Resource::RuntimeClasses => Self::decode_as::<demand::RuntimeClass>(bytes),
            Resource::Nodes => Self::skip(bytes),
            Resource::Events | Resource::NormalEvents(_) => {
                Self::decode_as::<neighbours::Event>(bytes)
            }
        };
        match decoded {
            Err(DecodeError::Malformed | DecodeError::TooDeep) => Self::skip(bytes),
            decoded => decoded,
        }
    }

    fn decode_as<'a, Wire: Deserialize<'a> + Into<Self>>(
        bytes: &'a [u8],
    ) -> Result<(Self, usize), DecodeError> {
        Self::decode_with(bytes, |object: Wire| Ok(object.into()))
    }

    fn decode_with<'a, Wire: Deserialize<'a>>(
        bytes: &'a [u8],
        convert: impl FnOnce(Wire) -> Result<Self, DecodeError>,
    ) -> Result<(Self, usize), DecodeError> {
        let (object, length) = first_value(bytes)?;
        Ok((convert(object)?, length))
    }

    /// An object of a shape that we cannot read costs that object only.
    fn skip(bytes: &[u8]) -> Result<(Self, usize), DecodeError> {
        let (IgnoredAny, length) = first_value(bytes)?;
        let identity = serde_json::from_slice::<meta::Identified>(&bytes[..length])
            .unwrap_or_default()
            .metadata;
        let uid = match &*identity.uid {
            "" => Uid::parse(&String::from_utf8_lossy(&bytes[..length])),
            uid => Uid::parse(uid),
        };
        Ok((
            Self {
                uid,
                version: identity.resource_version.text(),
                content: Content::Unreadable,
            },
            length,
        ))
    }
}
