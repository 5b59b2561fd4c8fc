//! What a plan costs in ready pods, and whether its new pods fit the quota.

use std::fmt::{self, Display, Formatter};

use crate::change::impact::Impact;
use crate::change::quota_fit::QuotaFit;
use crate::model::Resource;
use crate::words::time::countdown;

impl Display for Impact {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match (self.fewest_ready, self.ready_now) {
            (_, 0) => write!(out, "No pod is ready now."),
            (fewest, now) => write!(out, "Fewest ready {fewest}, from {now} now."),
        }
    }
}

impl Display for QuotaFit {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Fits => write!(out, "The new pods fit the quota."),
            Self::Unread(Resource::Quotas) => {
                write!(out, "Quotas cannot be read, so the new pods may not fit.")
            }
            Self::Unread(resource) => write!(
                out,
                "The new pods fit the quota, unless {} add to them: those cannot be read.",
                resource.plural()
            ),
            Self::InTurn { headroom } => write!(
                out,
                "The new pods fit quota {headroom} only as old ones end, which is slower."
            ),
            Self::Later {
                headroom,
                pods,
                within,
            } => write!(
                out,
                "Its terminating pods hold quota {headroom}, so {pods} must wait for them, for \
                 up to {}. The controller may then need a nudge.",
                countdown(*within)
            ),
            Self::Short {
                headroom,
                room,
                wanted,
            } => write!(
                out,
                "Quota {headroom} has room for {room} of its pods, so {} will be refused.",
                wanted - room
            ),
            Self::Unstated { quota, resource } => write!(
                out,
                "Quota {quota} refuses the new pods, since a container does not state {resource}."
            ),
        }
    }
}
