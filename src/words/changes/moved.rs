//! What stands in the way of any change, and what others did meanwhile.

use std::fmt::{self, Display, Formatter};

use crate::change::moved::{Drift, Found, Moved};

impl Moved {
    fn culprit(&self) -> String {
        self.by
            .as_ref()
            .map_or("someone else".into(), ToString::to_string)
    }
}

impl Display for Moved {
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
            Found::Pacing(pacing, _) => write!(out, "the pacing was changed to {pacing} meanwhile"),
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
            Found::Template { images } => write!(
                out,
                "the template was changed meanwhile, and now runs {images}"
            ),
        }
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
            Found::Pacing(pacing, policy) => write!(out, "it is now {pacing}, {policy}"),
            Found::JobPolicy(policy) => write!(out, "it is now {policy}"),
            Found::Paused { paused: true, .. } => write!(out, "it is now paused"),
            Found::Paused { paused: false, .. } => write!(out, "it is now resumed"),
            Found::Cost { pod, cost } => write!(
                out,
                "the cost of {pod} is now {}",
                cost.as_deref().unwrap_or("unset")
            ),
            Found::Template { images } => write!(out, "the template is back to {images}"),
        }
    }
}
