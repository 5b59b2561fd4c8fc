//! What a dialog needs to know of the change that it prepares.

use super::field::{Field, Values};
use super::message::{Fetch, Fetched};
use crate::change::{Change, Forecast, ForeignEdit, Refusal, Subject};
use crate::model::{Ability, Uid, Workload};
use std::fmt::Debug;
use std::rc::Rc;

/// It holds what the operator saw when the dialog opened, which becomes the
/// write's precondition.
pub trait Form: Debug {
    fn title(&self) -> &'static str;

    /// Asked when the dialog opens, and again after [`Self::receive`].
    fn fields(&self, subject: Subject) -> Vec<Field>;

    fn change(&mut self, values: &Values, subject: Subject) -> Result<Rc<dyn Change>, Hold>;

    /// What must be read from the cluster first.
    fn fetch(&self, _workload: &Workload) -> Option<Fetch> {
        None
    }

    fn receive(&mut self, _fetched: Fetched) {}

    /// For the hints: keys, and what they do.
    fn shortcuts(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    /// A key that cannot be part of the first field's value can replace it.
    fn shortcut(&self, _key: &str, _values: &Values) -> Option<Field> {
        None
    }

    fn comparison(&self) -> Option<&Comparison> {
        None
    }
}

/// Why a dialog has no plan.
#[derive(Debug)]
pub enum Hold {
    /// For this.
    Waiting(&'static str),
    Refused(Refusal),
}

impl<Why: Into<Refusal>> From<Why> for Hold {
    fn from(why: Why) -> Self {
        Self::Refused(why.into())
    }
}

/// Forecasts side by side, each under the name of its choice.
#[derive(Debug)]
pub struct Comparison {
    pub choices: [(&'static str, Option<Forecast>); 3],
    pub edit: Option<ForeignEdit>,
}

/// What a key acts on.
pub struct Selection<'a> {
    pub subject: Subject<'a>,
    pub pods: Vec<Uid>,
    /// An older revision, if the history is open on one.
    pub revision: Option<i64>,
}

pub type Opened = Result<Box<dyn Form>, Refusal>;

/// How a key opens its form.
pub struct Opener {
    pub ability: Ability,
    pub takes_pods: bool,
    pub open: fn(&Selection) -> Opened,
}

/// For a change with nothing to fill in.
#[derive(Debug)]
pub struct Fixed {
    pub title: &'static str,
    pub change: Rc<dyn Change>,
}

impl Fixed {
    pub fn open(title: &'static str, change: impl Change + 'static) -> Opened {
        Ok(Box::new(Self {
            title,
            change: Rc::new(change),
        }))
    }
}

impl Form for Fixed {
    fn title(&self) -> &'static str {
        self.title
    }

    fn fields(&self, _: Subject) -> Vec<Field> {
        Vec::new()
    }

    fn change(&mut self, _: &Values, _: Subject) -> Result<Rc<dyn Change>, Hold> {
        Ok(self.change.clone())
    }
}
