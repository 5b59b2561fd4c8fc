//! A removal of chosen pods.

use std::fmt::{self, Display, Formatter};

use crate::change::changes::remove::{
    Evictions, REPLACEMENT_TIMEOUT, RemoveFact, Replacements, TakeReplacements,
};
use crate::words::phrases::{count_of, name_list};

impl Display for RemoveFact {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Summary {
                pods,
                reference,
                from,
                to,
            } => {
                write!(
                    out,
                    "remove {} and scale {reference} {from} → {to}",
                    name_list(pods, 3)
                )
            }
            Self::Method => write!(
                out,
                "Evicts, waits for the replacement, gives it the lowest cost, and scales \
                 down. Every other pod stays."
            ),
            Self::KubectlPromisesLess => write!(
                out,
                "kubectl's nearest commands skip the disruption budget and the wait, so \
                 they promise less."
            ),
            Self::AlreadyGoing => {
                write!(out, "a chosen pod is already terminating, finished or gone")
            }
            Self::MidRollout => write!(
                out,
                "a rollout is under way, and the controller may shrink another \
                 ReplicaSet: wait for it or undo it"
            ),
            Self::CannotCreate {
                active,
                desired,
                cause,
            } => write!(
                out,
                "it has {active} of {desired} pods, and no more can be made ({}): scale \
                 to {active} first",
                cause.message()
            ),
            Self::ControllerBehind { active, desired } if active == desired => write!(
                out,
                "the controller has yet to see the latest change: wait until it has"
            ),
            Self::ControllerBehind { active, desired } => write!(
                out,
                "the controller has not caught up ({active} pods for {desired} replicas): \
                 wait until it has"
            ),
            Self::OthersUnready(pods) => write!(
                out,
                "the scale-down could take a pod that is not ready instead: wait for {}, \
                 or remove it too",
                name_list(pods, 3)
            ),
            Self::NoReplacement => write!(
                out,
                "no replacement appeared within {} s, so the controller may not have seen \
                 the eviction",
                REPLACEMENT_TIMEOUT.as_secs()
            ),
            Self::ReplacementRefused => {
                write!(
                    out,
                    "the replacement is refused, and the ReplicaSet has seen the eviction"
                )
            }
            Self::Replaced(pods) => {
                write!(
                    out,
                    "{} appeared: {}",
                    count_of(pods.len(), "replacement"),
                    name_list(pods, 3)
                )
            }
            Self::RolloutBegan => write!(out, "a rollout began meanwhile"),
            Self::CouldTake(pod) => write!(
                out,
                "the scale-down could now take {pod} in place of the replacement"
            ),
        }
    }
}

impl Display for Evictions {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "checking")
    }
}

impl Display for Replacements {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "waiting for the replacement")
    }
}

impl Display for TakeReplacements {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "giving the controller time to see the cost")
    }
}
