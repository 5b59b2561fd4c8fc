//! What only a ReplicaSet or a ReplicationController has.

use crate::kube::decode::error::DecodeError;
use crate::kube::decode::workload::Manifest;
use crate::model::Workload;

pub fn read(
    Manifest { status, .. }: &Manifest,
    _source: &[u8],
    workload: &mut Workload,
) -> Result<(), DecodeError> {
    workload.status.rolled_out =
        status.replicas == workload.desired && status.available_replicas == workload.desired;
    Ok(())
}
