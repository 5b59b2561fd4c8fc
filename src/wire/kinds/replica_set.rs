//! What only a ReplicaSet or a ReplicationController has.

use crate::model::{Specifics, Uid, Workload};
use crate::wire::error::DecodeError;
use crate::wire::workload::Manifest;
use compact_str::format_compact;

pub fn read(
    manifest: &Manifest,
    _source: &[u8],
    workload: &mut Workload,
) -> Result<(), DecodeError> {
    let Manifest {
        metadata, status, ..
    } = manifest;
    workload.status.rolled_out =
        status.replicas == workload.desired && status.available_replicas == workload.desired;
    if let Some(controller) = metadata.controller() {
        let by = format_compact!("{} {}", &*controller.kind, &*controller.name);
        workload.specifics = Specifics::Controlled {
            by,
            uid: Uid::parse(&controller.uid),
        };
    }

    Ok(())
}
