//! The controller has given up.

use crate::model::causes::cause::Gist;
use crate::model::causes::rule::{Inquiry, Rule, WorkloadFinding};
use crate::model::causes::situation::Situation;

pub struct Failed;

impl Rule for Failed {
    fn in_workload<'a>(&self, inquiry: &Inquiry<'a>) -> Option<WorkloadFinding<'a>> {
        let workload = inquiry.workload;
        let failure = workload.status.failure.as_ref()?;
        workload.is_observed().then(|| {
            WorkloadFinding::new(Situation::ControllerGaveUp, Gist::Quoted(failure.clone()))
        })
    }
}
