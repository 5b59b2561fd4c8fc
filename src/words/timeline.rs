//! What happened to a workload.

use crate::model::Happening;
use std::fmt;

impl fmt::Display for Happening {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::RevisionStarted { number, images } => {
                write!(out, "revision {number} started: {images}")
            }
            Self::Scaled {
                from,
                to,
                by: Some(by),
            } if by.applied => write!(out, "{by} changed replicas {from} → {to}"),
            Self::Scaled {
                from,
                to,
                by: Some(by),
            } => write!(out, "scaled {from} → {to} by {by}"),
            Self::Scaled { from, to, by: None } => write!(out, "scaled {from} → {to}"),
            Self::Paused(true) => write!(out, "paused"),
            Self::Paused(false) => write!(out, "resumed"),
            Self::Repaced { to, by: Some(by) } => write!(out, "{by} set {to}"),
            Self::Repaced { to, by: None } => write!(out, "set to {to}"),
            Self::Peak { footprint, budget } => write!(
                out,
                "peak footprint {footprint} against a budget of {budget}"
            ),
            Self::FirstFailure(cause) => write!(out, "first failure: {}", cause.message()),

            Self::Became(state) => write!(out, "{}", state.name()),
        }
    }
}
