//! A removal of chosen pods.

use std::fmt::{self, Display, Formatter};

use crate::change::changes::remove::{Evictions, Replacements, TakeReplacements};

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
