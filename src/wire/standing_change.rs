//! The changes that our labels tell of.

use super::managed_fields::ManagedFields;
use super::meta::FullMetadata;
use crate::model::{Dial, Position, StandingChange};

/// It stands only while the field is as we left it.
pub fn standing_change(
    metadata: &FullMetadata,
    managers: &ManagedFields,
    now: Position,
) -> Option<StandingChange> {
    let dial = now.dial();
    let [label, by] = dial.labels();
    let change = StandingChange::from_labels(
        dial,
        &metadata.label(&label)?,
        metadata.label(&by).as_deref(),
    )?;
    let fields: &[&str] = match dial {
        Dial::Replicas => &["replicas"],
        Dial::Bounds => &["minReplicas", "maxReplicas"],
        Dial::Paused => &["paused", "suspend"],
    };
    (change.to == now && !managers.has_changed_hands(&label, fields)).then_some(change)
}
