//! A ResourceQuota refuses new pods.

use super::creation::{CreateFailure, FAILED_CREATE};
use crate::model::causes::{Gist, Inquiry, Patience, Remedy, Rule};
use crate::model::objects::Text;

pub struct Quota;

impl Rule for Quota {
    fn patience(&self) -> Patience {
        Patience::None
    }

    fn remedy(&self) -> Remedy {
        Remedy::Elsewhere
    }

    fn event_reasons(&self) -> &'static [&'static str] {
        FAILED_CREATE
    }

    fn in_workload(&self, inquiry: &Inquiry) -> Option<(Gist, Option<Text>)> {
        let failure = CreateFailure::find(inquiry)?;
        failure.is_quota().then(|| failure.quoted())
    }
}
