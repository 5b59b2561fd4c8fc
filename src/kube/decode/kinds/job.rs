//! What only a Job has.

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::kube::decode::error::DecodeError;
use crate::kube::decode::item::first_value;
use crate::kube::decode::meta::condition;
use crate::kube::decode::workload::{Manifest, Particulars};
use crate::model::{CREATED_BY_HAND, Job, NativePolicy, Specifics, Workload, clean_message};

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Spec {
    parallelism: Option<u32>,
    completions: Option<u32>,
    pod_failure_policy: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Status {
    succeeded: u32,
    failed: u32,
}

pub fn read(
    manifest: &Manifest,
    source: &[u8],
    workload: &mut Workload,
) -> Result<(), DecodeError> {
    let (Particulars::<Spec, Status> { spec, status }, _) = first_value(source)?;
    let holding = |kind| condition(&manifest.status.conditions, kind).filter(|found| found.holds());
    let (complete, failure) = (holding("Complete").is_some(), holding("Failed"));
    let (parallelism, finished) = (spec.parallelism.unwrap_or(1), complete || failure.is_some());
    let remaining = spec.completions.map_or(parallelism, |completions| {
        completions.saturating_sub(status.succeeded)
    });
    workload.desired = if finished || workload.paused {
        0
    } else {
        parallelism.min(remaining)
    };
    workload.native_policy = NativePolicy::ALL
        .into_iter()
        .find(|policy| policy.name_for_jobs() == &*manifest.spec.pod_replacement_policy);
    // A Job's status does not say which spec it has seen.
    workload.status.observed_generation = workload.generation;
    workload.status.rolled_out = complete;
    workload.status.failure = failure
        .map(|failure| clean_message(&format!("{}: {}", &*failure.reason, &*failure.message)));
    let controller = manifest.metadata.controller();
    let is_a_cron_jobs = controller.is_some_and(|it| &*it.kind == "CronJob");
    workload.specifics = Specifics::Job(Job {
        parallelism,
        completions: spec.completions,
        succeeded: status.succeeded,
        failed: status.failed,
        finished,
        is_scheduled: is_a_cron_jobs && manifest.metadata.annotation(CREATED_BY_HAND).is_none(),
        has_failure_policy: spec.pod_failure_policy.is_some(),
    });

    Ok(())
}
