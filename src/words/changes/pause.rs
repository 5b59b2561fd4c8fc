//! A pause or a resume.

use std::fmt::{self, Display, Formatter};

use crate::change::changes::pause::{PauseEffect, PauseFact};

impl Display for PauseFact {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Summary {
                reference,
                paused: true,
            } => write!(out, "pause {reference}"),
            Self::Summary {
                reference,
                paused: false,
            } => write!(out, "resume {reference}"),
            Self::GoesOn => write!(
                out,
                "The rollout goes on, with every template change made while it was \
                 paused."
            ),
            Self::NoFreeze(None) => write!(
                out,
                "Pause is not a freeze: scaling goes on, lost pods are replaced, and undo \
                 and restart are refused."
            ),
            Self::NoFreeze(Some(effect)) => write!(out, "{} {effect}", Self::NoFreeze(None)),
        }
    }
}

impl Display for PauseEffect {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::RecreateStarts(pods) => write!(
                out,
                "Pausing this Recreate now starts {pods} pods at once, perhaps of the old \
                 version."
            ),
            Self::TopsUp => write!(
                out,
                "Mid-rollout the controller also tops the ReplicaSets up to replicas + \
                 maxSurge, with old pods too."
            ),
        }
    }
}
