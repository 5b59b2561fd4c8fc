//! Why a change cannot be made, or go on.

use crate::model::{InvalidInput, Lacking};

#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(pub String);

pub fn refuse<T>(why: impl ToString) -> Result<T, Refusal> {
    Err(Refusal(why.to_string()))
}

impl From<InvalidInput> for Refusal {
    fn from(why: InvalidInput) -> Self {
        Self(why.to_string())
    }
}

impl From<Lacking> for Refusal {
    fn from(why: Lacking) -> Self {
        Self(why.to_string())
    }
}
