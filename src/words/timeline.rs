//! What happened to a workload.

use std::fmt;

use super::phrases::count_of;
use super::time::span;
use crate::model::{Happening, PodStep};

impl fmt::Display for Happening {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::RevisionStarted { number, images, by } => {
                write!(out, "revision {number} started: {images}")?;
                by.iter().try_for_each(|by| write!(out, ", by {}", by.name))
            }
            Self::Pods {
                step,
                pods,
                revision,
                over,
            } => {
                let verb = match step {
                    PodStep::Created => "created",
                    PodStep::Ready => "turned ready",
                    PodStep::Unready => "lost readiness",
                };
                let of = revision
                    .map(|number| format!(" of revision {number}"))
                    .unwrap_or_default();
                write!(out, "{}{of} {verb}", count_of(*pods, "pod"))?;
                if over.is_zero() {
                    Ok(())
                } else {
                    write!(out, ", over {}", span(*over))
                }
            }
            Self::AllAvailable => write!(out, "every new pod available"),
            Self::Noted(change) => {
                write!(
                    out,
                    "{}, by {}",
                    change.what(),
                    change.by.as_deref().unwrap_or("unknown")
                )
            }
            Self::Event(event) if event.warning => {
                write!(out, "first {}: {}", event.reason, event.message)
            }
            Self::Event(event) => write!(out, "{}", event.message),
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
                "peak of {footprint} pods, against a budget of {budget}"
            ),
            Self::FirstFailure(cause) => write!(out, "first failure: {}", cause.message()),

            Self::Written(what) => write!(out, "rollout-top: {what}"),
            Self::Became(state) => write!(out, "{}", state.name()),
        }
    }
}
