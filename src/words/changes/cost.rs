//! A change of deletion costs.

use std::fmt::{self, Display, Formatter};

use crate::change::changes::cost::CostFact;
use crate::words::phrases::{count_of, name_list};

impl Display for CostFact {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Summary { pods, to } => {
                let which = match &**pods {
                    [only] => format!("pod/{only}"),
                    pods => count_of(pods.len(), "pod"),
                };
                match &**to {
                    [Some(cost)] => write!(out, "set the deletion cost of {which} to {cost}"),
                    [None] => write!(out, "clear the deletion cost of {which}"),
                    _ => write!(out, "restore the deletion cost of {which}"),
                }
            }
            Self::NoActivePod => write!(
                out,
                "a cost has no effect on a pod that is terminating, finished or gone"
            ),
            Self::LeftOut(pods) => write!(
                out,
                "Left out: {} terminating, finished or gone.",
                count_of(*pods, "pod")
            ),
            Self::LowerGoesSooner => {
                write!(
                    out,
                    "A lower cost goes sooner, among equally ready pods of one ReplicaSet."
                )
            }
            Self::UnreadyGoFirst(pods) => {
                write!(
                    out,
                    "Not being ready outranks any cost, so {} would go first.",
                    name_list(pods, 3)
                )
            }
            Self::WillNotShrink { revision } => write!(
                out,
                "Cost only orders pods within one ReplicaSet, and {revision} will not \
                 shrink if you scale down by one."
            ),
            Self::Unprotected(pods) => write!(
                out,
                "No cost protects a pod that is not ready: {}.",
                name_list(pods, 3)
            ),
            Self::CheaperStays {
                stays: (stays, low),
                goes: (goes, high),
                are_siblings,
            } => {
                let why = if *are_siblings {
                    "not being ready outranks any cost"
                } else {
                    "cost only orders pods within one ReplicaSet"
                };
                write!(
                    out,
                    "{stays} (cost {low}) stays and {goes} (cost {high}) goes: {why}."
                )
            }
        }
    }
}
