//! Annotations, and the one that wakes a controller.

use std::fmt::{self, Display, Formatter};

use crate::change::changes::annotate::{ANNOTATIONS_LIMIT, AnnotateFact};
use crate::change::changes::nudge::NudgeFact;
use crate::words::phrases::name_list;

impl Display for AnnotateFact {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Summary(references) => write!(out, "annotate {}", name_list(references, 3)),
            Self::Twice(key) => write!(out, "{key} is given twice"),
            Self::Controllers(key) => write!(out, "{key} is the Deployment controller's to set"),
            Self::WouldRollBack(key) => write!(
                out,
                "{key} makes the controller replace the template: use undo"
            ),
            Self::Exists { reference, key } => {
                write!(
                    out,
                    "{reference} already has {key}: pass --overwrite to replace it"
                )
            }
            Self::TooLarge { reference } => write!(
                out,
                "the annotations of {reference} would pass the limit of {} KiB",
                ANNOTATIONS_LIMIT >> 10
            ),
            Self::NoPodRestarts => {
                write!(out, "The pod template stays as it is, so no pod restarts.")
            }
            Self::GoesWithThePod => write!(
                out,
                "It is on the pod alone, and no replacement will have it."
            ),
            Self::FluxStaysAway => write!(
                out,
                "Flux will leave it alone, new commits included, until the annotation is removed."
            ),
        }
    }
}

impl Display for NudgeFact {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Summary { reference } => write!(out, "nudge {reference}"),
            Self::Wakes => write!(
                out,
                "The annotation makes its controller try again now. No pod restarts."
            ),
            Self::QuotaStillFull => write!(
                out,
                "The quota is not known to have room, so it may be refused again."
            ),
        }
    }
}
