//! What only a DaemonSet has.

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::kube::decode::error::DecodeError;
use crate::kube::decode::item::first_value;
use crate::kube::decode::workload::{Manifest, Particulars, set_limits};
use crate::model::{Amount, Workload};

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Status {
    desired_number_scheduled: u32,
    number_misscheduled: u32,
}

pub fn read(
    manifest: &Manifest,
    source: &[u8],
    workload: &mut Workload,
) -> Result<(), DecodeError> {
    let (Particulars::<IgnoredAny, Status> { status, .. }, _) = first_value(source)?;
    let desired = status.desired_number_scheduled;
    let (surge, unavailable) = manifest
        .spec
        .strategy
        .amounts(Amount::Pods(0), Amount::Pods(1));
    set_limits(
        workload,
        surge.rounded_up(desired),
        unavailable.rounded_up(desired),
    );
    workload.desired = desired;
    workload.status.misscheduled = status.number_misscheduled;
    let counts = &manifest.status;
    workload.status.rolled_out =
        counts.updated_replicas >= desired && counts.available_replicas >= desired;
    Ok(())
}
