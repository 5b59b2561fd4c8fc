//! A change of the replica count.

use std::fmt::{self, Display, Formatter};

use crate::change::changes::scale::{CostsSettling, Instalments, ScaleDown, ScaleFact};
use crate::change::tally::{Counted, TALLY_TIMEOUT, Tally};
use crate::model::Resize;
use crate::words::phrases::{count_of, name_list};

impl Display for ScaleFact {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Summary {
                reference,
                from,
                to,
            } => write!(out, "scale {reference} {from} → {to}"),
            Self::EveryPodStops => write!(out, "Every pod stops."),
            Self::InOrdinalOrder => write!(
                out,
                "Pods go one at a time, highest ordinal first, while the others are \
                 ready."
            ),
            Self::DeletesClaims => write!(out, "Their PersistentVolumeClaims are deleted too."),
            Self::HeldUpBy(pods) => write!(
                out,
                "This waits on pods that are not ready: {}. A StatefulSet scales in \
                 order.",
                name_list(pods, 4)
            ),
            Self::Spreads => write!(out, "Mid-rollout, the controller spreads the change:"),
            Self::Share(Resize {
                name,
                from,
                shared,
                to,
                ..
            }) => {
                write!(out, "  {name} {from} → {shared}")?;
                if shared != to {
                    write!(out, ", then {to} as the rollout goes on")?;
                }
                Ok(())
            }
            Self::SpreadUnknown(kind) => write!(
                out,
                "Mid-rollout, the {}'s controller decides which revision changes, and \
                 when.",
                kind.name()
            ),
            Self::CostJustEdited => write!(
                out,
                "A deletion cost was just edited, so this first waits up to 4 s for the \
                 controller to see it."
            ),
            Self::InInstalments { first, terminating } => write!(
                out,
                "TerminationComplete: {first} now, and the rest in instalments as {} \
                 leave.",
                count_of(*terminating, "terminating pod")
            ),
            Self::OtherVictims(pods) => {
                write!(
                    out,
                    "the pods changed meanwhile, and it would now take {}",
                    name_list(pods, 3)
                )
            }
        }
    }
}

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

impl Display for Counted {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::TooFew { expected, went } => write!(
                out,
                "{} should have gone within {} s. Gone: {}",
                count_of(*expected, "pod"),
                TALLY_TIMEOUT.as_secs(),
                list(went)
            ),
            Self::Removed {
                evicted,
                replacements,
            } => {
                write!(out, "removed {}", list(evicted))?;
                if !replacements.is_empty() {
                    let them = if evicted.len() == 1 { "it" } else { "them" };
                    write!(out, ", and {} made to replace {them}", list(replacements))?;
                }
                write!(out, ". Every other pod stays")
            }
            Self::NoneHadToGo => write!(out, "no further pod had to go"),
            Self::AsPredicted { went } => write!(out, "went as predicted: {}", list(went)),
            Self::MoreMidRollout { went, unforeseen } => write!(
                out,
                "went: {}. Beyond the prediction, with the rollout moving: {}",
                list(went),
                list(unforeseen)
            ),
            Self::Missed { unforeseen, stayed } => {
                write!(
                    out,
                    "other pods went than predicted. Went unforeseen: {}. Stayed: {}",
                    list(unforeseen),
                    list(stayed)
                )
            }
        }
    }
}

fn list(pods: &[String]) -> String {
    if pods.is_empty() {
        "none".into()
    } else {
        name_list(pods, 6)
    }
}
