//! What a change has to say. Each has a type of its own for that, and `words`
//! gives the type its sentences.

use std::fmt::{Debug, Display};
use std::rc::Rc;

use crate::model::{InvalidInput, Lacking};

pub trait Fact: Debug + Display {}

impl<T: Debug + Display> Fact for T {}

pub type Statement = Rc<dyn Fact>;

pub fn state(fact: impl Fact + 'static) -> Statement {
    Rc::new(fact)
}

/// Why a change cannot be made, or go on.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(pub Statement);

pub fn refuse<T>(why: impl Fact + 'static) -> Result<T, Refusal> {
    Err(Refusal(state(why)))
}

impl From<InvalidInput> for Refusal {
    fn from(why: InvalidInput) -> Self {
        Self(state(why))
    }
}

impl From<Lacking> for Refusal {
    fn from(why: Lacking) -> Self {
        Self(state(why))
    }
}
