//! The changes that our labels tell of.

use serde_json::Value;
use std::time::Duration;

use super::managed_fields::{LAST_APPLIED, ManagedFields};
use super::meta::FullMetadata;
use crate::model::{
    ANNOTATION_NOTE, CORDON_LABEL_END, ChangedField, Noted, ORIGINAL_LABEL, OwnRollout, Policy,
    Position, Strategy, Time, UnrevertedChange, Workload, clean, note_labels,
};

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
    let Noted { change, key, .. } = in_labels(metadata, &now.field())?;
    let fields: &[&str] = match (&change.from, &change.to) {
        (Position::Bounds { min, .. }, Position::Bounds { min: same, .. }) if min == same => {
            &["maxReplicas"]
        }
        (Position::Bounds { max, .. }, Position::Bounds { max: same, .. }) if max == same => {
            &["minReplicas"]
        }
        (_, Position::Bounds { .. }) => &["minReplicas", "maxReplicas"],
        (_, Position::Replicas(_)) => &["replicas"],
        _ => &["paused", "suspend"],
    };
    // Nobody owns a count of zero.
    let has_run_since =
        now == Position::Replicas(0) && availability_changed > change.at.map(|at| at + REACTION);
    let applied = last_applied_spec(metadata);
    let is_in_a_manifest = |field: &&str| {
        managers.is_applied(field) || applied.get(field) == Some(&value_of(field, &now))
    };
    let is_adopted = match now {
        Position::Bounds { .. } => fields.iter().all(is_in_a_manifest),
        _ => fields.iter().any(is_in_a_manifest),
    };
    let stands = change.to == now
        && !has_run_since
        && !is_adopted
        && !managers.has_changed_hands(&key, fields);
    Some(Noted {
        change,
        stands,
        key,
    })
}

fn in_labels(metadata: &FullMetadata, field: &ChangedField) -> Option<Noted> {
    let [key, by] = note_labels(field);
    let (change, by) = (metadata.label(&key)?, metadata.label(&by));
    Some(Noted {
        change: UnrevertedChange::from_labels(field, &change, by.as_deref())?,
        stands: true,
        key: key.into(),
    })
}

/// Of a suspension, of cordons and of annotations. The model checks the first two.
pub fn other_notes(metadata: &FullMetadata) -> impl Iterator<Item = Noted> {
    let nodes = metadata
        .labels
        .keys()
        .filter_map(|key| key.strip_suffix(CORDON_LABEL_END));
    let fields = nodes.map(|node| ChangedField::Cordon(node.into()));
    let fields = fields.chain([ChangedField::Suspended]);
    let of_annotations = metadata.annotations.iter().filter_map(|(key, note)| {
        key.strip_prefix(ANNOTATION_NOTE)?;
        let change = UnrevertedChange::from_annotation(note)?;
        let Position::Annotation {
            key: changed,
            value,
        } = &change.to
        else {
            return None;
        };
        Some(Noted {
            stands: metadata.annotation(changed) == value.as_deref().map(clean),
            key: key.text(),
            change,
        })
    });
    fields
        .filter_map(|field| in_labels(metadata, &field))
        .chain(of_annotations)
}

/// A switch with no note still shows by the strategy that it has saved.
pub fn policy_note(metadata: &FullMetadata, workload: &Workload) -> Option<Noted> {
    let now = || Policy::position(workload);
    if let Some(noted) = in_labels(metadata, &ChangedField::Policy) {
        let stands = noted.change.to == now();
        return Some(Noted { stands, ..noted });
    }
    let (original, applied) = workload.saved_strategy.read()?;
    let from = Position::Policy {
        strategy: original.strategy,
        awaits_termination: original.strategy == Strategy::Recreate,
    };
    let is_in_force = Policy::of(workload).is_emulated() || workload.strategy_fields == applied;
    Some(Noted {
        stands: is_in_force && from != now(),
        change: UnrevertedChange {
            from,
            to: now(),
            at: None,
            by: None,
        },
        key: ORIGINAL_LABEL.into(),
    })
}

pub fn own_rollouts(metadata: &FullMetadata) -> Box<[OwnRollout]> {
    let read = |number: i64| {
        let [rollout, by] = OwnRollout::labels(number).map(|key| metadata.label(&key));
        OwnRollout::from_labels(number, &rollout?, by.as_deref())
    };
    let numbers = metadata
        .labels
        .keys()
        .filter_map(|key| OwnRollout::number_in(key));
    numbers.filter_map(read).collect()
}

fn value_of(field: &str, position: &Position) -> Value {
    match *position {
        Position::Replicas(replicas) => replicas.into(),
        Position::Paused(paused) => paused.into(),
        Position::Bounds { min, .. } if field == "minReplicas" => min.into(),
        Position::Bounds { max, .. } => max.into(),
        _ => Value::Null,
    }
}

fn last_applied_spec(metadata: &FullMetadata) -> Value {
    let manifest = metadata.annotations.get(LAST_APPLIED);
    let manifest = manifest.and_then(|manifest| serde_json::from_str::<Value>(manifest).ok());
    manifest.unwrap_or_default()["spec"].clone()
}
