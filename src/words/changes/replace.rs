//! Replacing pods, and cordoning their node.

use std::fmt::{self, Display, Formatter};

use crate::change::changes::cordon::CordonFact;
use crate::change::changes::replace::{
    NextEviction, READY_TIMEOUT, ReadyReplacements, ReplaceFact,
};
use crate::words::phrases::{count_of, name_list};

impl Display for ReplaceFact {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Summary { pods, reference } if pods.is_empty() => {
                write!(out, "replace no pod of {reference}")
            }
            Self::Summary { pods, reference } => {
                write!(out, "replace {} of {reference}", name_list(pods, 3))
            }
            Self::Method { replicas } => write!(
                out,
                "Replicas stay at {replicas}. Ready pods go one at a time, each once the last \
                 replacement is ready."
            ),
            Self::KubectlIsBlunter => write!(
                out,
                "The kubectl below heeds no floor or disruption budget, and does not wait."
            ),
            Self::AllGoing => write!(out, "the chosen pods are already terminating or finished"),
            Self::AtTheFloor { reference, floor } => write!(
                out,
                "evicting a ready pod would take {reference} under its floor of {floor}. Allow it \
                 with --under-floor"
            ),
            Self::LeftAtTheFloor { pods, floor } => write!(
                out,
                "Left in place, since the floor of {floor} can spare no ready pod: {}.",
                name_list(pods, 3)
            ),
            Self::UnderTheFloor { ready, floor } => write!(
                out,
                "This leaves {ready} ready, under the floor of {floor}, until the replacement is."
            ),
            Self::Uncordoned { node, why, cordon } => write!(
                out,
                "You cannot cordon {node}, so replacements can land on it again: {why}. Someone \
                 who can should first run: {cordon}"
            ),
            Self::Replaced(pods) if pods.is_empty() => write!(out, "no replacement is needed"),
            Self::Replaced(pods) => write!(out, "ready in its place: {}", name_list(pods, 4)),
            Self::FailsToo { pod, cause } => {
                write!(out, "the replacement {pod} is failing too")?;
                cause
                    .iter()
                    .try_for_each(|cause| write!(out, ": {}", cause.message()))
            }
            Self::NotReadyInTime => write!(
                out,
                "no replacement was ready within {} minutes",
                READY_TIMEOUT.as_secs() / 60
            ),
        }
    }
}

impl Display for NextEviction {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(
            out,
            "waiting until the floor and the disruption budget can spare a pod"
        )
    }
}

impl Display for ReadyReplacements {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(
            out,
            "waiting for {} to be ready",
            count_of(self.evicted.len(), "replacement")
        )
    }
}

impl Display for CordonFact {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Summary {
                node,
                cordoned: true,
            } => write!(out, "cordon node/{node}"),
            Self::Summary {
                node,
                cordoned: false,
            } => write!(out, "uncordon node/{node}"),
            Self::UntilUncordoned => write!(
                out,
                "No new pod of any namespace goes there until it is uncordoned."
            ),
            Self::NoPods { node } => write!(
                out,
                "no workload here has a pod on node \"{node}\" that could move"
            ),
        }
    }
}
