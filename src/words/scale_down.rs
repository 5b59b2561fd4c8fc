//! Why a pod has its place in the scale-down order.

use crate::model::{Criterion, Placing};
use std::fmt;
use std::fmt::{Display, Formatter};

impl Display for Placing {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(match *self {
            Self::Ahead(criterion) => sides(criterion).0,
            Self::Behind(criterion) => sides(criterion).1,
            Self::Tied => "tied",
            Self::Alone => "only pod",
            Self::ByOrdinal => "by ordinal",
        })
    }
}

/// As said of the pod that goes first, and of the other.
fn sides(criterion: Criterion) -> (&'static str, &'static str) {
    match criterion {
        Criterion::Node => ("no node yet", "has a node"),
        Criterion::Phase => ("not running", "running"),
        Criterion::Readiness => ("not ready", "ready"),
        Criterion::Cost => ("lower cost", "higher cost"),
        Criterion::Crowding => ("fuller node", "emptier node"),
        Criterion::ReadyTime => ("ready later", "ready longer"),
        Criterion::Restarts => ("more restarts", "fewer restarts"),
        Criterion::Age => ("newer", "older"),
        Criterion::Uid => ("lower UID", "higher UID"),
    }
}
