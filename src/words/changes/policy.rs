//! A switch of the replacement policy or the strategy.

use std::fmt::{self, Display, Formatter};

use crate::change::pace_fields::{ForeignEdit, NativeSupport};

impl Display for NativeSupport {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Kept => write!(out, "this cluster has podReplacementPolicy"),
            Self::UnknownField => write!(out, "this cluster has no podReplacementPolicy"),
            Self::Dropped => write!(out, "this cluster has podReplacementPolicy switched off"),
            Self::NotAsked => write!(
                out,
                "whether this cluster has podReplacementPolicy is unknown (this run is \
                 read-only)"
            ),
            Self::Undetermined(why) => write!(
                out,
                "whether this cluster has podReplacementPolicy is unknown ({why})"
            ),
        }
    }
}

impl Display for ForeignEdit {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(
            out,
            "someone has edited the pacing since the switch: it set {}, and it is now \
                 {}",
            self.applied, self.now
        )
    }
}
