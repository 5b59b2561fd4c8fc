//! What only a ReplicaSet or a ReplicationController has.

use crate::model::Workload;
use crate::wire::error::DecodeError;
use crate::wire::workload::Manifest;

pub fn read(
    Manifest { status, .. }: &Manifest,
    _source: &[u8],
    workload: &mut Workload,
) -> Result<(), DecodeError> {
    workload.status.rolled_out =
        status.replicas == workload.desired && status.available_replicas == workload.desired;
    Ok(())
}
