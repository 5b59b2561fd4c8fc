//! What only a StatefulSet has.

use serde::Deserialize;

use crate::kube::decode::error::DecodeError;
use crate::kube::decode::item::first_value;
use crate::kube::decode::meta::{BareMetadata, Str};
use crate::kube::decode::workload::{Manifest, Particulars, set_limits};
use crate::model::{Amount, Ordinals, Specifics, Strategy, Workload};

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Spec<'a> {
    #[serde(borrow)]
    pod_management_policy: Str<'a>,
    ordinals: Start,
    update_strategy: Updates,
    persistent_volume_claim_retention_policy: Retention<'a>,
    volume_claim_templates: Vec<ClaimTemplate<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ClaimTemplate<'a> {
    #[serde(borrow)]
    metadata: BareMetadata<'a>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Start {
    start: u32,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Updates {
    rolling_update: Option<Partition>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Partition {
    partition: u32,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Retention<'a> {
    #[serde(borrow)]
    when_scaled: Str<'a>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Status<'a> {
    ready_replicas: u32,
    #[serde(borrow)]
    current_revision: Str<'a>,
    update_revision: Str<'a>,
}

pub fn read(
    manifest: &Manifest,
    source: &[u8],
    workload: &mut Workload,
) -> Result<(), DecodeError> {
    let (Particulars::<Spec, Status> { spec, status }, _) = first_value(source)?;
    let desired = workload.desired;
    let (_, unavailable) = manifest
        .spec
        .strategy
        .amounts(Amount::Pods(0), Amount::Pods(1));
    set_limits(workload, 0, unavailable.rounded_down(desired));

    let rolls = workload.strategy_fields.strategy != Strategy::Unpaced;
    let is_settled = status.update_revision == status.current_revision;
    let rolling_update = spec.update_strategy.rolling_update;
    let partition = rolling_update.as_ref().map_or(0, |limits| limits.partition);
    let updated = if rolls && rolling_update.is_none() {
        is_settled
    } else {
        manifest.status.updated_replicas >= desired.saturating_sub(partition)
    };
    workload.status.rolled_out = updated && status.ready_replicas >= desired;
    // kubectl does not wait for minReadySeconds.
    workload.status.is_settling = manifest.status.available_replicas < desired;
    workload.status.current_revision = status.update_revision.text();
    let claim_templates = spec.volume_claim_templates.iter();
    workload.specifics = Specifics::StatefulSet(Ordinals {
        first: spec.ordinals.start,
        partition,
        ordered: &*spec.pod_management_policy != "Parallel",
        updating: rolls && !is_settled,
        deletes_claims: &*spec.persistent_volume_claim_retention_policy.when_scaled == "Delete",
        claim_templates: claim_templates.map(|it| it.metadata.name.text()).collect(),
    });
    Ok(())
}
