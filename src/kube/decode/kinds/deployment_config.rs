//! What only a DeploymentConfig has, read as `oc rollout status` reads it.

use compact_str::format_compact;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::kube::decode::error::DecodeError;
use crate::kube::decode::item::first_value;
use crate::kube::decode::meta::condition;
use crate::kube::decode::workload::{Manifest, Particulars};
use crate::model::{Workload, clean_message};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    triggers: Option<Vec<IgnoredAny>>,
}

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
    let (Particulars::<Spec, Status> { spec, status }, _) = first_value(source)?;
    workload.desired = manifest.spec.replicas.unwrap_or(0);
    workload.revision = Some(status.latest_version);
    let ours = &mut workload.status;
    ours.current_revision = format_compact!("{}-{}", workload.name, status.latest_version);
    ours.awaits_first_trigger =
        status.latest_version == 0 && spec.triggers.is_none_or(|triggers| triggers.is_empty());

    // The counts are all reached while the deployer pod or a post hook still runs.
    let progressing = condition(&manifest.status.conditions, "Progressing");
    let reason = progressing.map_or("", |progressing| &progressing.reason);
    ours.rolled_out = reason == "NewReplicationControllerAvailable" && status.latest_version > 0;
    ours.is_settling = manifest.status.available_replicas < workload.desired;
    if let Some(stopped) = progressing
        && (&*stopped.status == "False"
            || ["ProgressDeadlineExceeded", "RolloutCancelled"].contains(&reason))
    {
        ours.failure = Some(clean_message(&format!("{reason}: {}", &*stopped.message)));
        ours.progress = None;
    }
    Ok(())
}
