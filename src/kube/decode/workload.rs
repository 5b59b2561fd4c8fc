//! What every kind of workload has in common. The kinds then say only how they differ.

use serde::Deserialize;

use super::error::DecodeError;
use super::gitops::deployer;
use super::managed_fields::{LAST_APPLIED, ManagedFields};
use super::meta::{Condition, FullMetadata, LabelSelector, Str, condition, create_failure};
use super::template::Template;
use super::unreverted_change::{note, other_notes, own_rollouts};
use crate::model::{
    Amount, ControlledBy, Kind, PACER_PAUSED_LABEL, PACER_SEEN_LABEL, PacerPause, Position,
    Progress, ProgressReason, SavedStrategy, Specifics, Strategy, StrategyFields, Text, Uid,
    Workload, WorkloadStatus, clean_message,
};

/// Fields of the same name mean the same in every kind. What a kind lacks is
/// left at its default.
#[derive(Deserialize)]
pub struct Manifest<'a> {
    #[serde(borrow)]
    pub metadata: FullMetadata<'a>,
    pub spec: Spec<'a>,
    #[serde(default)]
    pub status: Status<'a>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Spec<'a> {
    pub replicas: Option<u32>,
    #[serde(alias = "suspend")]
    pub paused: bool,
    #[serde(borrow)]
    pub selector: LabelSelector<'a>,
    pub template: Template<'a>,
    #[serde(alias = "updateStrategy")]
    pub strategy: UpdateStrategy<'a>,
    pub min_ready_seconds: u32,
    pub progress_deadline_seconds: Option<u32>,
    pub pod_replacement_policy: Str<'a>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct UpdateStrategy<'a> {
    #[serde(borrow, rename = "type")]
    pub kind: Str<'a>,
    #[serde(alias = "rollingParams", alias = "canary")]
    pub rolling_update: Option<Limits<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Limits<'a> {
    #[serde(borrow)]
    max_surge: Str<'a>,
    max_unavailable: Str<'a>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Status<'a> {
    /// Argo writes it as a string.
    #[serde(borrow)]
    pub observed_generation: Str<'a>,
    #[serde(alias = "currentNumberScheduled", alias = "active")]
    pub replicas: u32,
    #[serde(alias = "updatedNumberScheduled")]
    pub updated_replicas: u32,
    #[serde(alias = "numberAvailable")]
    pub available_replicas: u32,
    pub ready_replicas: u32,
    pub collision_count: u32,
    pub conditions: Vec<Condition<'a>>,
}

impl UpdateStrategy<'_> {
    pub fn amounts(&self, default_surge: Amount, default_unavailable: Amount) -> (Amount, Amount) {
        let limits = self.rolling_update.as_ref();
        let surge = limits.and_then(|limits| limits.max_surge.parse().ok());
        let unavailable = limits.and_then(|limits| limits.max_unavailable.parse().ok());
        (
            surge.unwrap_or(default_surge),
            unavailable.unwrap_or(default_unavailable),
        )
    }
}

impl Manifest<'_> {
    /// Read as a Deployment is.
    pub fn common(&self, kind: Kind) -> Result<Workload, DecodeError> {
        let Self { metadata, spec, .. } = self;
        let managers = ManagedFields::read(metadata.managed_fields);
        let (max_surge, max_unavailable) = spec
            .strategy
            .amounts(Amount::Percent(25), Amount::Percent(25));
        let strategy = match &*spec.strategy.kind {
            "Recreate" => Strategy::Recreate,
            "OnDelete" | "Custom" => Strategy::Unpaced,
            _ if kind.is_standalone() => Strategy::Unpaced,
            _ => Strategy::RollingUpdate {
                max_surge,
                max_unavailable,
            },
        };
        let desired = spec.replicas.unwrap_or(1);
        let available = condition(&self.status.conditions, "Available");
        let availability_changed = available.and_then(|available| available.last_transition_time.0);
        let is_a_paused_deployment = spec.paused && kind.is_deployment();
        let pacer_pause = pacer_pause(metadata, &managers).filter(|_| is_a_paused_deployment);
        let paused = spec.paused && pacer_pause.is_none();
        let positions = [Position::Replicas(desired), Position::Paused(paused)];
        Ok(Workload {
            uid: metadata.uid(),
            version: metadata.version(),
            kind,
            namespace: metadata.namespace.text(),
            name: metadata.name.text(),
            created: metadata.created(),
            generation: metadata.generation,
            deleting: metadata.deletion_timestamp.0.is_some(),
            desired,
            paused,
            pacer_pause,
            has_pacer_labels: metadata.labels.contains_key(PACER_PAUSED_LABEL),
            strategy_fields: StrategyFields {
                strategy,
                min_ready_seconds: spec.min_ready_seconds,
                progress_deadline_seconds: spec
                    .progress_deadline_seconds
                    .unwrap_or(StrategyFields::NO_DEADLINE),
            },
            written_strategy: strategy,
            saved_strategy: SavedStrategy::default(),
            native_policy: None,
            revision: None,
            selector: spec.selector.to_model(),
            template: if kind.owns_pods_of_revisions() {
                spec.template.to_model_in_any_order()?
            } else {
                spec.template.to_model()?
            },
            status: self.status.to_model(desired),
            replicas_manager: managers.of_replicas(),
            spec_manager: managers.of_spec(),
            template_written: managers.template_written(),
            spec_owners: managers.spec_owners(),
            notes: positions
                .into_iter()
                .filter_map(|now| note(metadata, &managers, now, availability_changed))
                .chain(other_notes(metadata))
                .collect(),
            applied_replicas: applied_replicas(metadata),
            gitops: deployer(metadata, kind.name()).map(Box::new),
            own_rollouts: own_rollouts(metadata),
            helm_3_wrote: managers.helm_3_wrote(metadata),
            controlled_by: metadata.controller().map(|owner| {
                Box::new(ControlledBy {
                    kind: owner.kind.text(),
                    name: owner.name.text(),
                    uid: Uid::parse(&owner.uid),
                })
            }),
            specifics: Specifics::None,
        })
    }
}

impl Status<'_> {
    fn to_model(&self, desired: u32) -> WorkloadStatus {
        let progressing = condition(&self.conditions, "Progressing");
        let refused =
            progressing.filter(|progressing| &*progressing.reason == "ReplicaSetCreateError");
        let updated = self.updated_replicas;
        WorkloadStatus {
            observed_generation: self.observed_generation.parse().unwrap_or(0),
            replicas: self.replicas,
            updated,
            rolled_out: updated >= desired
                && self.replicas <= updated
                && self.available_replicas >= updated,
            current_revision: Text::default(),
            progress: progressing.map(|progressing| Progress {
                reason: match &*progressing.reason {
                    "NewReplicaSetAvailable"
                    | "RecreateCompleted"
                    | "NewReplicationControllerAvailable" => ProgressReason::Finished,
                    "ProgressDeadlineExceeded" => ProgressReason::DeadlineExceeded,
                    _ => ProgressReason::Underway,
                },
                updated: progressing.last_update_time.0.unwrap_or_default(),
            }),
            create_failure: refused
                .map(|refused| clean_message(&refused.message))
                .or(create_failure(&self.conditions)),
            ..WorkloadStatus::default()
        }
    }
}

/// Labels that were left behind do not make someone else's later pause the pacer's.
fn pacer_pause(metadata: &FullMetadata, managers: &ManagedFields) -> Option<PacerPause> {
    let paused = metadata.label(PACER_PAUSED_LABEL)?;
    let pause = PacerPause::from_labels(&paused, &metadata.label(PACER_SEEN_LABEL)?)?;
    (!managers.has_an_owner("paused")).then_some(pause)
}

fn applied_replicas(metadata: &FullMetadata) -> Option<u32> {
    #[derive(Deserialize)]
    struct Applied {
        spec: Replicas,
    }
    #[derive(Deserialize)]
    struct Replicas {
        replicas: u32,
    }
    let manifest = metadata.annotations.get(LAST_APPLIED)?;
    serde_json::from_str::<Applied>(manifest)
        .ok()
        .map(|manifest| manifest.spec.replicas)
}

/// The fields that only one kind has, read in a pass of their own.
#[derive(Deserialize)]
pub struct Particulars<Spec, Status> {
    pub spec: Spec,
    #[serde(default)]
    pub status: Status,
}

/// For a kind whose strategy has other defaults than a Deployment's.
pub fn set_limits(workload: &mut Workload, surge: u32, unavailable: u32) {
    if let Strategy::RollingUpdate { .. } = workload.strategy_fields.strategy {
        workload.strategy_fields.strategy = Strategy::RollingUpdate {
            max_surge: Amount::Pods(surge),
            max_unavailable: Amount::Pods(unavailable),
        };
    }
}
