//! Revisions: ReplicaSets, ReplicationControllers and ControllerRevisions.

use serde::Deserialize;

use super::error::DecodeError;
use super::item::Item;
use super::managed_fields::ManagedFields;
use super::meta::{FullMetadata, create_failure, group_of};
use super::template::Template;
use super::workload::Manifest;
use crate::model::{
    CHANGE_CAUSE, HeldBy, Kind, Object, Resource, Revision, Text, Uid, without_arguments,
};

/// The controller's UID, if it is a workload with revisions of this kind.
pub fn known_parent(metadata: &FullMetadata, kind: Kind) -> Option<Uid> {
    let controller = metadata.controller()?;
    let parent = Kind::named(&controller.kind).filter(|parent| !parent.is_standalone())?;
    let is_in_its_group =
        ["", parent.resource().group()].contains(&group_of(&controller.api_version));
    let owns_such = parent.revision_resource() == kind.resource();
    (is_in_its_group && owns_such).then(|| Uid::parse(&controller.uid))
}

fn number(metadata: &FullMetadata) -> Option<i64> {
    Kind::ALL
        .iter()
        .find_map(|kind| match kind.spec().revisions {
            HeldBy::ReplicaSets { numbered_by }
            | HeldBy::ReplicationControllers { numbered_by } => metadata.number(numbered_by),
            HeldBy::Itself | HeldBy::ControllerRevisions { .. } => None,
        })
}

fn former_numbers(metadata: &FullMetadata) -> Box<[i64]> {
    let keys = [
        "deployment.kubernetes.io/revision-history",
        "rollout.argoproj.io/revision-history",
    ];
    let lists = keys.iter().filter_map(|key| metadata.annotations.get(*key));
    let numbers = lists.flat_map(|list| list.split(','));
    numbers.filter_map(|number| number.parse().ok()).collect()
}

pub fn change_cause(metadata: &FullMetadata) -> Text {
    let cause = metadata.annotations.get(CHANGE_CAUSE);
    cause
        .map(|cause| without_arguments(cause))
        .unwrap_or_default()
}

pub fn of(
    Manifest {
        metadata,
        spec,
        status,
    }: &Manifest,
    kind: Kind,
    owner: Uid,
) -> Result<Revision, DecodeError> {
    Ok(Revision {
        uid: metadata.uid(),
        version: metadata.version(),
        resource: kind.resource(),
        name: metadata.name.text(),
        owner,
        created: metadata.created(),
        number: number(metadata),
        former_numbers: former_numbers(metadata),
        written: None,
        change_cause: change_cause(metadata),
        generation: metadata.generation,
        desired: spec.replicas.unwrap_or(1),
        min_ready_seconds: spec.min_ready_seconds,
        template: spec.template.to_model()?,
        counted: status.replicas,
        ready: status.ready_replicas,
        available: status.available_replicas,
        sized_for: metadata.number("deployment.kubernetes.io/desired-replicas"),
        sized_within: metadata.number("deployment.kubernetes.io/max-replicas"),
        create_failure: create_failure(&status.conditions).map(Into::into),
    })
}

#[derive(Deserialize)]
pub struct ControllerRevision<'a> {
    #[serde(borrow)]
    metadata: FullMetadata<'a>,
    revision: i64,
    #[serde(default)]
    data: Option<&'a serde_json::value::RawValue>,
}

#[derive(Deserialize)]
struct Patch<'a> {
    #[serde(borrow)]
    spec: PatchedSpec<'a>,
}

#[derive(Deserialize)]
struct PatchedSpec<'a> {
    #[serde(borrow)]
    template: Template<'a>,
}

impl ControllerRevision<'_> {
    /// Other controllers use this resource too, for data of any shape.
    pub fn item(&self) -> Result<Item, DecodeError> {
        let metadata = &self.metadata;
        let owner = metadata
            .controller()
            .filter(|owner| Kind::named(&owner.kind).is_some_and(Kind::owns_pods_of_revisions));
        let Some((owner, data)) = owner.map(|owner| Uid::parse(&owner.uid)).zip(self.data) else {
            return Ok(Item::new(metadata, None));
        };
        let revision = Revision {
            // Pods name their revision and do not hold its UID, so both sides derive one from the
            // name.
            uid: owner.child(&metadata.name),
            version: metadata.version(),
            resource: Resource::ControllerRevisions,
            name: metadata.name.text(),
            owner,
            created: metadata.created(),
            number: Some(self.revision),
            former_numbers: [].into(),
            written: ManagedFields::read(metadata.managed_fields).last_written(),
            change_cause: change_cause(metadata),
            generation: metadata.generation,
            desired: 0,
            min_ready_seconds: 0,
            template: serde_json::from_str::<Patch>(data.get())?
                .spec
                .template
                .to_model_in_any_order()?,
            counted: 0,
            ready: 0,
            available: 0,
            sized_for: None,
            sized_within: None,
            create_failure: None,
        };
        Ok(Item {
            uid: revision.uid,
            ..Item::new(metadata, Some(Object::Revision(Box::new(revision))))
        })
    }
}
