//! How the cluster has moved on from what a change was made for.

use std::time::Duration;

use crate::model::{FieldManager, Pacing, Policy, Text, Time};

#[derive(Clone, Debug)]
pub struct Moved {
    pub found: Found,
    /// It now holds just what the change would have set.
    pub has_arrived: bool,
    pub by: Option<FieldManager>,
}

/// What is there now.
#[derive(Clone, Debug)]
pub enum Found {
    Replicas { seen: u32, now: u32 },
    Bounds { min: u32, max: u32 },
    Pacing(Pacing, Policy),
    JobPolicy(Policy),
    Paused { reference: String, paused: bool },
    Cost { pod: Text, cost: Option<Text> },
    Template { images: Text },
}

/// Someone else has overwritten a write of ours.
#[derive(Clone, Debug)]
pub struct Drift(pub Moved);

impl Drift {
    /// `moved` is what makes the write's inverse stale.
    pub fn of(mut moved: Moved, written: Time) -> Option<Self> {
        // A later release is no fight over ours.
        if matches!(moved.found, Found::Template { .. }) && !moved.has_arrived {
            return None;
        }
        // A write that only removes a field leaves no mark, so an older mark is
        // not the culprit's.
        let is_older = |at: Time| at + Duration::from_secs(1) <= written;
        moved.by.take_if(|manager| manager.at.is_some_and(is_older));
        Some(Self(moved))
    }
}
