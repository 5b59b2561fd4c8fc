//! The change that cures a cause, with its values filled in.

use std::fmt::{self, Display, Formatter};

use super::situation::Situation;
use crate::model::{Pod, Quantity, Text};

#[derive(Clone, Debug, PartialEq)]
pub enum Remedy {
    Undo {
        revision: i64,
    },
    /// Without an image if no earlier one is known.
    SetImage {
        container: Text,
        image: Option<Text>,
    },
    SetMemory {
        container: Text,
        limit: Quantity,
    },
    /// The pods that the cause names.
    ReplacePods,
    /// The same, where the controller waits for them and never replaces them.
    Unblock,
    /// Cordon it, and replace the pods on it.
    LeaveNode(Text),
    /// The old pod must go before the new one starts.
    Recreate,
    /// The same, one pod at a time: no surge, and one pod may be unavailable.
    StopOneFirst,
    AwaitTermination,
    /// To keep the old pods.
    Pause,
    Nudge,
    RaiseMaximum(u32),
}

/// To follow "F" or "Remedy:".
impl Display for Remedy {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Undo { revision } => write!(out, "undo to revision {revision}"),
            Self::SetImage {
                container,
                image: Some(image),
            } => write!(out, "set the image of {container} to {image}"),
            Self::SetImage {
                container,
                image: None,
            } => write!(out, "set another image for {container}"),
            Self::SetMemory { container, limit } => write!(
                out,
                "raise the memory limit of {container} to {}",
                limit.text
            ),
            Self::ReplacePods | Self::Unblock => write!(out, "replace these pods"),
            Self::LeaveNode(node) => write!(out, "cordon {node} and replace its pods"),
            Self::Recreate => write!(out, "switch to Recreate"),
            Self::StopOneFirst => write!(out, "stop an old pod before each new one starts"),
            Self::AwaitTermination => write!(out, "switch to TerminationComplete"),
            Self::Pause => write!(out, "pause it, which keeps the old pods"),
            Self::Nudge => write!(out, "nudge the controller"),
            Self::RaiseMaximum(max) => write!(out, "raise the autoscaler's maximum to {max}"),
        }
    }
}

/// What a rule chooses its remedy by.
pub struct Trouble<'a> {
    pub situation: Situation,
    pub container: &'a str,
    pub pods: &'a [&'a Pod],
}
