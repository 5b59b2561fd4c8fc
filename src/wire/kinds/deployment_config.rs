//! What only a DeploymentConfig has.

use crate::model::{Workload, clean_message};
use crate::wire::error::DecodeError;
use crate::wire::json::first_value;
use crate::wire::meta::condition;
use crate::wire::workload::{Manifest, Particulars};
use compact_str::format_compact;
use serde::Deserialize;
use serde::de::IgnoredAny;

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Status {
    latest_version: i64,
}

pub fn read(
    manifest: &Manifest,
    source: &[u8],
    workload: &mut Workload,
) -> Result<(), DecodeError> {
    let (Particulars::<IgnoredAny, Status> { status: own, .. }, _) = first_value(source)?;
    let Manifest { spec, status, .. } = manifest;
    workload.desired = spec.replicas.unwrap_or(0);
    workload.status.rolled_out = [
        status.replicas,
        status.updated_replicas,
        status.available_replicas,
    ] == [workload.desired; 3];
    workload.status.current_revision = format_compact!("{}-{}", workload.name, own.latest_version);
    let stopped = condition(&status.conditions, "Progressing")
        .filter(|progressing| &*progressing.status == "False");
    workload.status.failure = stopped
        .map(|stopped| clean_message(&format!("{}: {}", &*stopped.reason, &*stopped.message)));
    if stopped.is_some() {
        workload.status.progress = None;
    }

    Ok(())
}
