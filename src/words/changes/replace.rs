//! Replacing pods, and cordoning their node.

use std::fmt::{self, Display, Formatter};

use crate::change::changes::replace::{NextEviction, ReadyReplacements};
use crate::words::phrases::count_of;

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
