//! The autoscaler is at its maximum, and wants more.

use super::shared::cause::Gist;
use super::shared::cause_id::CauseId;
use super::shared::context::Inquiry;
use super::shared::remedy::{Remedy, Trouble};
use super::shared::rule::{Rule, WorkloadFinding};
use super::shared::situation::{Patience, Situation};

pub const AUTOSCALER_CAPPED: Situation = Situation {
    cause: CauseId::HpaCapped,
    timeout: Patience::Aside,
    waiting_for: None,
    next_step: "Raise the maximum, or find what drives the load",
};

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
        let (max, metrics) = (autoscaler.max, autoscaler.metrics.join(", "));
        let wants = match autoscaler.called_for {
            Some(count) if count > max => format!("about {count}"),
            _ => "more".into(),
        };
        let sentence = format!("the HPA is at its maximum of {max} and wants {wants}: {metrics}");
        let gist = Gist::Sentence(sentence.trim_end_matches([':', ' ']).into());
        Some(WorkloadFinding::new(AUTOSCALER_CAPPED, gist))
    }
}
