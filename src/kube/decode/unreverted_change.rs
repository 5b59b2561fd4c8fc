//! The changes that our labels tell of.

use serde_json::Value;
use std::time::Duration;

use super::managed_fields::{LAST_APPLIED, ManagedFields};
use super::meta::FullMetadata;
use crate::model::{Noted, Position, Time, UnrevertedChange};

/// For the controller to act on our own change.
const REACTION: Duration = Duration::from_secs(5);

/// It stands only while the field is as we left it, and no manifest says the same.
/// `availability_changed` is when the workload last became available or ceased to be.
pub fn note(
    metadata: &FullMetadata,
    managers: &ManagedFields,
    now: Position,
    availability_changed: Option<Time>,
) -> Option<Noted> {
    let [label, by] = now.field().labels();
    let (change, by) = (metadata.label(&label)?, metadata.label(&by));
    let change = UnrevertedChange::from_labels(now.field(), &change, by.as_deref())?;
    let fields: &[&str] = match (change.from, change.to) {
        (Position::Bounds { min, .. }, Position::Bounds { min: same, .. }) if min == same => {
            &["maxReplicas"]
        }
        (Position::Bounds { max, .. }, Position::Bounds { max: same, .. }) if max == same => {
            &["minReplicas"]
        }
        (_, Position::Bounds { .. }) => &["minReplicas", "maxReplicas"],
        (_, Position::Replicas(_)) => &["replicas"],
        (_, Position::Paused(_)) => &["paused", "suspend"],
    };
    // Nobody owns a count of zero.
    let has_run_since =
        now == Position::Replicas(0) && availability_changed > Some(change.at + REACTION);
    let applied = last_applied_spec(metadata);
    let is_in_a_manifest = |field: &&str| {
        managers.is_applied(field) || applied.get(field) == Some(&value_of(field, now))
    };
    let is_adopted = match now {
        Position::Bounds { .. } => fields.iter().all(is_in_a_manifest),
        Position::Replicas(_) | Position::Paused(_) => fields.iter().any(is_in_a_manifest),
    };
    let stands = change.to == now
        && !has_run_since
        && !is_adopted
        && !managers.has_changed_hands(&label, fields);
    Some(Noted { change, stands })
}

fn value_of(field: &str, position: Position) -> Value {
    match position {
        Position::Replicas(replicas) => replicas.into(),
        Position::Paused(paused) => paused.into(),
        Position::Bounds { min, .. } if field == "minReplicas" => min.into(),
        Position::Bounds { max, .. } => max.into(),
    }
}

fn last_applied_spec(metadata: &FullMetadata) -> Value {
    let manifest = metadata.annotations.get(LAST_APPLIED);
    let manifest = manifest.and_then(|manifest| serde_json::from_str::<Value>(manifest).ok());
    manifest.unwrap_or_default()["spec"].clone()
}
