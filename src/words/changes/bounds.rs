//! A change of an autoscaler's bounds.

use std::fmt::{self, Display, Formatter};

use crate::change::changes::bounds::{Bounds, BoundsFact};

impl Display for Bounds {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{}–{}", self.min, self.max)
    }
}

impl Display for BoundsFact {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Summary {
                reference,
                from,
                to,
            } => write!(out, "set the bounds of {reference} {from} → {to}"),
            Self::AutoscalerUnknown(why) => write!(out, "its autoscaler is unknown: {why}"),
            Self::NoAutoscaler { reference } => {
                write!(out, "no HorizontalPodAutoscaler scales {reference}")
            }
            Self::MinAboveMax(Bounds { min, max }) => {
                write!(out, "the minimum, {min}, is above the maximum, {max}")
            }
            Self::MinIsZero => write!(
                out,
                "the minimum must be at least 1: scale to 0 to switch the autoscaler off"
            ),
            Self::StaysOff => write!(out, "The autoscaler stays off while replicas is 0."),
            Self::Within(replicas) => write!(
                out,
                "The present {replicas} replicas are within these bounds."
            ),
            Self::WillScale { from, to } => {
                write!(out, "The HPA will scale {from} → {to} within about 15 s.")
            }
            Self::KedaPutsBack { scaled_object } => write!(
                out,
                "KEDA will put these bounds back. Edit ScaledObject {scaled_object} \
                 instead."
            ),
        }
    }
}
