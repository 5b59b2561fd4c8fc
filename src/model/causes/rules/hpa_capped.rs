//! The autoscaler is at its maximum, and wants more.

use crate::model::causes::cause::Gist;
use crate::model::causes::remedy::{Remedy, Trouble};
use crate::model::causes::rule::{Inquiry, Rule, WorkloadFinding};
use crate::model::causes::situation::Situation;

pub struct HpaCapped;

impl Rule for HpaCapped {
    fn remedy(&self, _: &Trouble, inquiry: &Inquiry) -> Option<Remedy> {
        let autoscaler = inquiry.store.autoscaler_of(inquiry.workload)?;
        Some(Remedy::RaiseMaximum(autoscaler.roomier_maximum()))
    }

    fn in_workload<'a>(&self, inquiry: &Inquiry<'a>) -> Option<WorkloadFinding<'a>> {
        let autoscaler = inquiry.store.autoscaler_of(inquiry.workload)?;
        // At zero it is switched off.
        if !autoscaler.is_capped() || inquiry.workload.desired == 0 {
            return None;
        }
        let gist = Gist::Capped(Box::new(autoscaler.clone()));
        Some(WorkloadFinding::new(Situation::AutoscalerCapped, gist))
    }
}
