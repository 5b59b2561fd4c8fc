//! The changes of a pod template.

use std::fmt::{self, Display, Formatter};

use crate::change::diff::DiffLine;
use crate::change::young_pods::YoungPodsGoFirst;
use crate::words::time::span;

impl Display for DiffLine {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Same(line) => write!(out, "  {line}"),
            Self::Removed(line) => write!(out, "- {line}"),
            Self::Added(line) => write!(out, "+ {line}"),
            Self::Gap => write!(out, "  …"),
        }
    }
}

impl Display for YoungPodsGoFirst {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(
            out,
            "For {} more, a new template leaves {} ready, under the floor of {}: the controller \
             removes pods younger than minReadySeconds before failing ones. An undo to the serving \
             revision is safe.",
            span(self.lasts),
            self.ready_after,
            self.floor
        )
    }
}
