//! The changes that our labels tell of.

use super::managed_fields::ManagedFields;
use super::meta::FullMetadata;
use crate::model::{Noted, Position, StandingChange, Time};
use std::time::Duration;

/// For the controller to act on our own change.
const REACTION: Duration = Duration::from_secs(5);

/// It stands only while the field is as we left it. `availability_changed` is when the workload
/// last became available or ceased to be.
pub fn note(
    metadata: &FullMetadata,
    managers: &ManagedFields,
    now: Position,
    availability_changed: Option<Time>,
) -> Option<Noted> {
    let [label, by] = now.dial().labels();
    let (change, by) = (metadata.label(&label)?, metadata.label(&by));
    let change = StandingChange::from_labels(now.dial(), &change, by.as_deref())?;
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
    let stands = change.to == now && !has_run_since && !managers.has_changed_hands(&label, fields);
    Some(Noted { change, stands })
}
