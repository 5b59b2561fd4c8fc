//! Who wrote a field, by an object's `managedFields`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::json::first_value;
use super::meta::{BareMetadata, Str, Timestamp};
use crate::model::{COST_ANNOTATION, FieldManager, Time};

type FieldSet<'a> = BTreeMap<Str<'a>, IgnoredAny>;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry<'a> {
    #[serde(borrow)]
    manager: Str<'a>,
    operation: Str<'a>,
    time: Timestamp,
    #[serde(rename = "fieldsV1")]
    fields: Fields<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields<'a> {
    #[serde(borrow, rename = "f:spec")]
    spec: FieldSet<'a>,
    #[serde(rename = "f:metadata")]
    metadata: MetadataFields<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct MetadataFields<'a> {
    #[serde(borrow, rename = "f:annotations")]
    annotations: FieldSet<'a>,
}

pub struct ManagedFields<'a>(Vec<Entry<'a>>);

impl<'a> ManagedFields<'a> {
    pub fn read(raw: Option<&'a RawValue>) -> Self {
        Self(
            raw.and_then(|raw| serde_json::from_str(raw.get()).ok())
                .unwrap_or_default(),
        )
    }

    /// From the object at the start of `source`.
    pub fn of_object(source: &'a [u8]) -> Self {
        #[derive(Deserialize)]
        struct Object<'a> {
            #[serde(borrow)]
            metadata: BareMetadata<'a>,
        }
        Self::read(
            first_value(source)
                .ok()
                .and_then(|(object, _): (Object, _)| object.metadata.managed_fields),
        )
    }

    pub fn of_replicas(&self) -> Option<FieldManager> {
        self.latest(|fields| fields.spec.contains_key("f:replicas"))
    }

    pub fn of_spec(&self) -> Option<FieldManager> {
        self.latest(|fields| fields.spec.keys().any(|field| &**field != "f:replicas"))
    }

    pub fn template_written(&self) -> Option<Time> {
        self.0
            .iter()
            .filter(|entry| entry.fields.spec.contains_key("f:template"))
            .filter_map(|entry| entry.time.0)
            .max()
    }

    pub fn last_written(&self) -> Option<Time> {
        self.0.iter().filter_map(|entry| entry.time.0).max()
    }

    pub fn of_cost(&self) -> Option<FieldManager> {
        self.latest(|fields| {
            fields
                .metadata
                .annotations
                .keys()
                .any(|key| key.strip_prefix("f:") == Some(COST_ANNOTATION))
        })
    }

    /// Nobody, if two wrote within the same second: the times cannot tell them apart.
    fn latest(&self, owns: impl Fn(&Fields) -> bool) -> Option<FieldManager> {
        let owners = || self.0.iter().filter(|entry| owns(&entry.fields));
        let entry = owners().max_by_key(|entry| entry.time.0)?;
        (owners()
            .filter(|other| other.time.0 == entry.time.0)
            .count()
            == 1)
            .then(|| FieldManager {
                name: entry.manager.text(),
                applied: &*entry.operation == "Apply"
                    || &*entry.manager == "kubectl-client-side-apply",
                at: entry.time.0,
            })
    }
}
