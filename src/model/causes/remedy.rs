//! The change that cures a cause, with its values filled in.

use super::situation::Situation;
use crate::model::objects::clean::Text;
use crate::model::objects::pod::Pod;
use crate::model::objects::quantity::Quantity;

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
    Nudge,
    RaiseMaximum(u32),
}

/// What a rule chooses its remedy by.
pub struct Trouble<'a> {
    pub situation: Situation,
    pub container: &'a str,
    pub pods: &'a [&'a Pod],
}
