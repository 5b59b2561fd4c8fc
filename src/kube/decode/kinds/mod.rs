//! How each kind of workload differs from what they have in common.

mod argo_rollout;
mod daemon_set;
mod deployment;
mod deployment_config;
mod job;
mod replica_set;
mod stateful_set;

use super::error::DecodeError;
use super::item::Item;
use super::meta::labels;
use super::revision;
use super::unreverted_change::policy_note;
use super::workload::Manifest;
use crate::model::{Kind, Object};

/// `source` starts with the object's JSON.
pub fn item(manifest: &Manifest, source: &[u8], kind: Kind) -> Result<Item, DecodeError> {
    let metadata = &manifest.metadata;
    if let Some(parent) = revision::known_parent(metadata, kind) {
        let revision = Box::new(revision::of(manifest, kind, parent)?);
        return Ok(Item::new(metadata, Some(Object::Revision(revision))));
    }
    let read_particulars = match kind {
        Kind::Deployment => deployment::read,
        Kind::StatefulSet => stateful_set::read,
        Kind::DaemonSet => daemon_set::read,
        Kind::Job => job::read,
        Kind::ReplicaSet | Kind::ReplicationController => replica_set::read,
        Kind::DeploymentConfig => deployment_config::read,
        Kind::ArgoRollout => argo_rollout::read,
    };
    let mut workload = Box::new(manifest.common(kind)?);
    read_particulars(manifest, source, &mut workload)?;
    if let Some(note) = policy_note(metadata, &workload) {
        workload.notes = workload.notes.iter().cloned().chain([note]).collect();
    }
    if !kind.is_standalone() {
        return Ok(Item::new(metadata, Some(Object::Workload(workload))));
    }
    workload.status.current_revision = workload.name.clone();
    let mut revision = Box::new(revision::of(manifest, kind, workload.uid)?);
    revision.desired = workload.desired;
    let standalone = Object::Standalone {
        workload,
        revision,
        labels: labels(&metadata.labels),
    };
    Ok(Item::new(metadata, Some(standalone)))
}
