//! The controller has given up.

use crate::model::causes::{Gist, Inquiry, Rule, Situation, WorkloadFinding};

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
