//! What is wrong with a typed value, and what would be right.

use crate::model::InvalidInput;
use std::fmt;
use std::fmt::{Display, Formatter};

impl std::error::Error for InvalidInput {}

impl Display for InvalidInput {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let (min, max) = (i32::MIN, i32::MAX);
        match self {
            Self::Name(text) => write!(
                out,
                "\"{text}\" is not a Kubernetes name: use up to 253 lower-case \
                 letters, digits, '-' and '.'"
            ),
            Self::Count(text) => write!(out, "\"{text}\" is not a whole number from 0 to {max}"),
            Self::Cost(text) => write!(
                out,
                "\"{text}\" is not a deletion cost: use a whole number from {min} to \
                 {max}, with no + sign or leading zero"
            ),
            Self::Amount(text) => write!(out, "\"{text}\" is not a number of pods or a percentage"),
            Self::Selector(text) => write!(
                out,
                "\"{text}\" is not a label requirement: use key=value, key!=value, \
                 key in (a,b), key notin (a,b), key or !key"
            ),
        }
    }
}
