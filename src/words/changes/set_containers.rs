//! New images and resources.

use std::fmt::{self, Display, Formatter};

use crate::change::changes::set_containers::ContainersFact;
use crate::words::phrases::name_list;

impl Display for ContainersFact {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Summary {
                reference,
                of_images: true,
            } => write!(out, "set the image of {reference}"),
            Self::Summary {
                reference,
                of_images: false,
            } => write!(out, "set the resources of {reference}"),
            Self::NoSuchContainer { name, known } => {
                write!(
                    out,
                    "there is no container \"{name}\". It has: {}",
                    name_list(known, 8)
                )
            }
            Self::RequestAboveLimit {
                container,
                resource,
                request,
                limit,
            } => write!(
                out,
                "{container} would request {request} of {resource}, above its limit of {limit}"
            ),
            Self::NewRevision => write!(out, "This rolls out a new revision."),
            Self::OnceResumed => write!(
                out,
                "It is paused, so nothing rolls out until it is resumed."
            ),
        }
    }
}
