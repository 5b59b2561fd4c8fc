//! Why a change cannot be made or go on, and how the cluster has moved on from what it was made
//! for.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use crate::model::{FieldManager, InvalidInput, Lacking, Policy, StrategyFields, Text, Time};

#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(pub String);

pub fn refuse<T>(why: impl ToString) -> Result<T, Refusal> {
    Err(Refusal(why.to_string()))
}

impl From<InvalidInput> for Refusal {
    fn from(why: InvalidInput) -> Self {
        Self(why.to_string())
    }
}

impl From<Lacking> for Refusal {
    fn from(why: Lacking) -> Self {
        Self(why.to_string())
    }
}

#[derive(Clone, Debug)]
pub struct ChangedMeanwhile {
    pub found: Found,
    /// It now holds just what the change would have set.
    pub has_arrived: bool,
    pub by: Option<FieldManager>,
}

impl ChangedMeanwhile {
    fn culprit(&self) -> String {
        self.by
            .as_ref()
            .map_or("someone else".into(), ToString::to_string)
    }
}

impl Display for ChangedMeanwhile {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match &self.found {
            Found::Replicas { seen, now } => {
                write!(
                    out,
                    "{} changed replicas from {seen} to {now} meanwhile",
                    self.culprit()
                )
            }
            Found::Bounds { min, max } => {
                write!(out, "the bounds were changed to {min}–{max} meanwhile")
            }
            Found::Strategy(strategy_fields, _) => {
                write!(
                    out,
                    "the strategy was changed to {strategy_fields} meanwhile"
                )
            }
            Found::JobPolicy(policy) => write!(out, "the policy was changed to {policy} meanwhile"),
            Found::Paused {
                reference,
                paused: true,
            } => write!(out, "{reference} is already paused"),
            Found::Paused {
                reference,
                paused: false,
            } => write!(out, "{reference} is not paused"),
            Found::Cost { pod, cost } => {
                write!(
                    out,
                    "the cost of {pod} was changed to {} meanwhile",
                    cost.as_deref().unwrap_or("unset")
                )
            }
            Found::Suspended(true) => write!(out, "its sync is already suspended"),
            Found::Suspended(false) => write!(out, "its sync is not suspended"),
            Found::Template { images } => write!(
                out,
                "the template was changed meanwhile, and now runs {images}"
            ),
        }
    }
}

/// What is there now.
#[derive(Clone, Debug)]
pub enum Found {
    Replicas { seen: u32, now: u32 },
    Bounds { min: u32, max: u32 },
    Strategy(StrategyFields, Policy),
    JobPolicy(Policy),
    Paused { reference: String, paused: bool },
    Cost { pod: Text, cost: Option<Text> },
    Template { images: Text },
    Suspended(bool),
}

/// Someone else has overwritten a write of ours.
#[derive(Clone, Debug)]
pub struct Drift(pub ChangedMeanwhile);

impl Drift {
    /// `moved` is what makes the write's inverse stale.
    pub fn of(mut moved: ChangedMeanwhile, written: Time) -> Option<Self> {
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

impl Display for Drift {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let Self(moved) = self;
        let how = if moved.has_arrived {
            "reverted"
        } else {
            "overwritten"
        };
        write!(out, "{how} by {}: ", moved.culprit())?;
        match &moved.found {
            Found::Replicas { now, .. } => write!(out, "replicas is now {now}"),
            Found::Bounds { min, max } => write!(out, "the bounds are now {min}–{max}"),
            Found::Strategy(strategy_fields, policy) => {
                write!(out, "it is now {strategy_fields}, {policy}")
            }
            Found::JobPolicy(policy) => write!(out, "it is now {policy}"),
            Found::Paused { paused: true, .. } => write!(out, "it is now paused"),
            Found::Paused { paused: false, .. } => write!(out, "it is now resumed"),
            Found::Cost { pod, cost } => write!(
                out,
                "the cost of {pod} is now {}",
                cost.as_deref().unwrap_or("unset")
            ),
            Found::Suspended(true) => write!(out, "its sync is suspended again"),
            Found::Suspended(false) => write!(out, "its sync is on again"),
            Found::Template { images } => write!(out, "the template is back to {images}"),
        }
    }
}
