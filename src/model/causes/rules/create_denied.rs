//! Admission refuses new pods.

use super::creation::{CreateFailure, FAILED_CREATE};
use crate::model::causes::remedy::{Remedy, Trouble};
use crate::model::causes::rule::{Inquiry, Rule, WorkloadFinding};
use crate::model::causes::situation::Situation;

pub struct CreateDenied;

impl Rule for CreateDenied {
    fn remedy(&self, _: &Trouble, inquiry: &Inquiry) -> Option<Remedy> {
        inquiry.undo()
    }

    fn event_reasons(&self) -> &'static [&'static str] {
        FAILED_CREATE
    }

    fn in_workload<'a>(&self, inquiry: &Inquiry<'a>) -> Option<WorkloadFinding<'a>> {
        let failure = CreateFailure::find(inquiry)?;
        (!failure.is_quota()).then(|| failure.finding(Situation::CreationDenied))
    }
}
