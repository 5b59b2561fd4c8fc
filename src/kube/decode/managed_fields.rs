//! Who wrote a field, by an object's `managedFields`.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use std::collections::BTreeMap;

use super::item::first_value;
use super::meta::{BareMetadata, FullMetadata, Str, Timestamp};
use crate::model::{
    COST_ANNOTATION, FieldManager, PACER_MANAGER_SUFFIX, ServiceEdit, SpecOwner, Time,
};

pub const HELM_RELEASE: &str = "meta.helm.sh/release-name";
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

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
    #[serde(rename = "f:data")]
    data: Option<IgnoredAny>,
    #[serde(rename = "f:binaryData")]
    binary_data: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct MetadataFields<'a> {
    #[serde(borrow, rename = "f:annotations")]
    annotations: FieldSet<'a>,
    #[serde(rename = "f:labels")]
    labels: FieldSet<'a>,
}

pub struct ManagedFields<'a>(Vec<Entry<'a>>);

impl<'a> ManagedFields<'a> {
    pub fn read(raw: Option<&'a RawValue>) -> Self {
        let entries = raw.and_then(|raw| serde_json::from_str(raw.get()).ok());
        let mut entries: Vec<Entry> = entries.unwrap_or_default();
        // A pacer's pause is nobody's change.
        entries.retain(|entry| !entry.manager.ends_with(PACER_MANAGER_SUFFIX));
        Self(entries)
    }

    /// Each a manager, its operation, its time, and its fields in JSON.
    pub fn of_entries(
        entries: impl Iterator<Item = (Str<'a>, Str<'a>, Timestamp, &'a [u8])>,
    ) -> Self {
        let entries = entries.map(|(manager, operation, time, fields)| Entry {
            manager,
            operation,
            time,
            fields: serde_json::from_slice(fields).unwrap_or_default(),
        });
        Self(entries.collect())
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

    pub fn spec_owners(&self) -> Box<[SpecOwner]> {
        let owner = |entry: &Entry| {
            let is_server_side = &*entry.operation == "Apply";
            SpecOwner::new(entry.manager(), is_server_side, |field| {
                has(&entry.fields.spec, field)
            })
        };
        let of_the_spec = self.0.iter().filter(|entry| !entry.fields.spec.is_empty());
        of_the_spec.map(owner).collect()
    }

    /// The last write of each owner of a Service's selector or ports.
    pub fn writes_of_routing(&self) -> Vec<ServiceEdit> {
        let routes =
            |it: &&Entry| has(&it.fields.spec, "selector") || has(&it.fields.spec, "ports");
        let write = |entry: &Entry| {
            Some(ServiceEdit {
                at: entry.time.0?,
                may_be_of_labels: !entry.fields.metadata.labels.is_empty(),
            })
        };
        self.0.iter().filter(routes).filter_map(write).collect()
    }

    /// Whether someone else has since written these fields of the spec, of which the label tells.
    pub fn has_changed_hands(&self, label: &str, fields: &[&str]) -> bool {
        let owns_one = |entry: &&Entry| fields.iter().any(|field| has(&entry.fields.spec, field));
        let wrote_the_label = |owner: &Entry| {
            let mut entries = self.0.iter();
            entries.any(|entry| {
                entry.manager == owner.manager && has(&entry.fields.metadata.labels, label)
            })
        };
        let owners = || self.0.iter().filter(owns_one);
        owners().next().is_some() && !owners().any(wrote_the_label)
    }

    /// Whether a server-side apply has set this field of the spec to what it is now.
    pub fn is_applied(&self, field: &str) -> bool {
        let mut applies = self.0.iter().filter(|entry| &*entry.operation == "Apply");
        applies.any(|entry| has(&entry.fields.spec, field))
    }

    /// Whether anyone but a pacer has set this field of the spec.
    pub fn has_an_owner(&self, field: &str) -> bool {
        self.0.iter().any(|entry| has(&entry.fields.spec, field))
    }

    /// Helm 3 updates an object, and Helm 4 applies it. A program built on Helm can have any name.
    pub fn helm_3_wrote(&self, metadata: &FullMetadata) -> Option<Time> {
        let is_helm = |entry: &&Entry| {
            entry.manager.contains("helm") || has(&entry.fields.metadata.annotations, HELM_RELEASE)
        };
        let helms = || self.0.iter().filter(is_helm);
        if helms().next().is_none() {
            return metadata
                .annotation(HELM_RELEASE)
                .map(|_| metadata.created());
        }
        let updates = helms().filter(|entry| &*entry.operation != "Apply");
        updates.map(|entry| entry.time.0.unwrap_or_default()).max()
    }

    pub fn last_written(&self) -> Option<Time> {
        self.0.iter().filter_map(|entry| entry.time.0).max()
    }

    /// Of a ConfigMap. Within one second, the later entry is taken for the later write.
    pub fn of_data(&self) -> Option<FieldManager> {
        let owns_data = |it: &&Entry| it.fields.data.or(it.fields.binary_data).is_some();
        let latest = self.0.iter().filter(owns_data).max_by_key(|it| it.time.0);
        latest.map(Entry::manager)
    }

    pub fn of_cordon(&self) -> Option<FieldManager> {
        self.latest(|fields| has(&fields.spec, "unschedulable"))
    }

    pub fn of_cost(&self) -> Option<FieldManager> {
        self.latest(|fields| has(&fields.metadata.annotations, COST_ANNOTATION))
    }

    /// Nobody, if two wrote within the same second: the times cannot tell them apart.
    fn latest(&self, owns: impl Fn(&Fields) -> bool) -> Option<FieldManager> {
        let owners = || self.0.iter().filter(|entry| owns(&entry.fields));
        let entry = owners().max_by_key(|entry| entry.time.0)?;
        (owners()
            .filter(|other| other.time.0 == entry.time.0)
            .count()
            == 1)
            .then(|| entry.manager())
    }
}

impl Entry<'_> {
    fn manager(&self) -> FieldManager {
        FieldManager {
            name: self.manager.text(),
            applied: &*self.operation == "Apply" || &*self.manager == "kubectl-client-side-apply",
            at: self.time.0,
        }
    }
}

fn has(set: &FieldSet, field: &str) -> bool {
    set.keys().any(|key| key.strip_prefix("f:") == Some(field))
}
