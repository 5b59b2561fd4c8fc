//! What is wrong with a value that someone typed.

use std::fmt::{self, Display, Formatter};

use super::text::Text;

/// The text, cleaned, and what it failed to be.
#[derive(Clone, Debug, PartialEq)]
pub enum InvalidInput {
    Name(Text),
    Count(Text),
    Cost(Text),
    Amount(Text),
    Selector(Text),
    Quantity(Text),
    TooFewBytes(Text),
    Resource(Text),
    Amounts(Text),
    Image(Text),
    ImageEdit(Text),
    Annotation(Text),
    Key(Text),
    /// So many characters are all that a field takes.
    TooLong(usize),
}

impl std::error::Error for InvalidInput {}

impl Display for InvalidInput {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let (min, max) = (i32::MIN, i32::MAX);
        match self {
            Self::Name(text) => write!(
                out,
                "\"{text}\" is not a Kubernetes name: use up to 253 lower-case letters, digits, \
                 '-' and '.'"
            ),
            Self::Count(text) => write!(out, "\"{text}\" is not a whole number from 0 to {max}"),
            Self::Cost(text) => write!(
                out,
                "\"{text}\" is not a deletion cost: use a whole number from {min} to {max}, with \
                 no + sign or leading zero"
            ),
            Self::Quantity(text) => write!(
                out,
                "\"{text}\" is not a quantity: use a form such as 500m, 2, 256Mi or 1Gi"
            ),
            Self::TooFewBytes(text) => write!(
                out,
                "\"{text}\" is less than 1Mi: a bare number is bytes, and m is thousandths"
            ),
            Self::Resource(text) => write!(
                out,
                "\"{text}\" is not a container's resource: use cpu, memory, ephemeral-storage, \
                 or one such as nvidia.com/gpu"
            ),
            Self::Amounts(text) => write!(out, "\"{text}\" is not RESOURCE=QUANTITY"),
            Self::Image(text) => write!(out, "\"{text}\" is not an image's name"),
            Self::ImageEdit(text) => write!(out, "\"{text}\" is not CONTAINER=IMAGE"),
            Self::Annotation(text) => write!(out, "\"{text}\" is neither KEY=VALUE nor KEY-"),
            Self::Key(text) => write!(
                out,
                "\"{text}\" is not an annotation's key: after any prefix such as example.com/, \
                 use up to 63 letters, digits, '-', '_' and '.', with a letter or digit at each \
                 end"
            ),
            Self::TooLong(limit) => write!(
                out,
                "that does not fit in a field, which takes fewer than {limit} characters"
            ),
            Self::Amount(text) => write!(out, "\"{text}\" is not a number of pods or a percentage"),
            Self::Selector(text) => write!(
                out,
                "\"{text}\" is not a label requirement: use key=value, key!=value, key in (a,b), \
                 key notin (a,b), key or !key"
            ),
        }
    }
}
