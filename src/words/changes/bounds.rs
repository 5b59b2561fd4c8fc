//! A change of an autoscaler's bounds.

use std::fmt::{self, Display, Formatter};

use crate::change::changes::bounds::Bounds;

impl Display for Bounds {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{}–{}", self.min, self.max)
    }
}
