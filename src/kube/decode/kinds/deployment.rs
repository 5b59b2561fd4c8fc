//! What only a Deployment has.

use crate::kube::decode::error::DecodeError;
use crate::kube::decode::workload::Manifest;
use crate::model::{
    APPLIED_LABEL, DEPLOYMENT_REVISION, NativePolicy, ORIGINAL_LABEL, SavedStrategy, Workload,
};

pub fn read(
    manifest: &Manifest,
    _source: &[u8],
    workload: &mut Workload,
) -> Result<(), DecodeError> {
    let Manifest { metadata, spec, .. } = manifest;
    workload.saved_strategy = SavedStrategy {
        original: metadata.label(ORIGINAL_LABEL),
        applied: metadata.label(APPLIED_LABEL),
    };
    let is_set = |policy: &NativePolicy| policy.name() == &*spec.pod_replacement_policy;
    workload.native_policy = NativePolicy::ALL.into_iter().find(is_set);
    workload.status.collisions = manifest.status.collision_count;
    workload.revision = metadata.number(DEPLOYMENT_REVISION);
    Ok(())
}
