//! A change of the replica count.

use std::fmt::{self, Display, Formatter};

use crate::change::changes::scale::{CostsSettling, Instalments, ScaleDown};
use crate::change::tally::Tally;

impl Display for CostsSettling {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "giving the controller time to see the cost")
    }
}

impl Display for ScaleDown {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "checking")
    }
}

impl Display for Instalments {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(
            out,
            "at {} of {}, waiting for terminating pods to leave",
            self.from, self.to
        )
    }
}

impl Display for Tally {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "watching which pods go")
    }
}
