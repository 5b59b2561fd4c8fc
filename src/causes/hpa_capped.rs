//! The autoscaler is at its maximum, and wants more.

use super::shared::cause::Summary;
use super::shared::cause_id::CauseId;
use super::shared::context::RuleContext;
use super::shared::remedy::{Remedy, Trouble};
use super::shared::rule::{Rule, WorkloadFinding};
use super::shared::situation::{Situation, Timeout};

pub const AUTOSCALER_CAPPED: Situation = Situation {
    cause: CauseId::HpaCapped,
    timeout: Timeout::NeverBlocks,
    waiting_for: None,
    next_step: "Raise the maximum, or find what drives the load",
};

pub struct HpaCapped;

impl Rule for HpaCapped {
    fn remedy(&self, _: &Trouble, context: &RuleContext) -> Option<Remedy> {
        let autoscaler = context.store.autoscaler_of(context.workload)?;
        Some(Remedy::RaiseMaximum(autoscaler.roomier_maximum()))
    }

    fn in_workload<'a>(&self, context: &RuleContext<'a>) -> Option<WorkloadFinding<'a>> {
        let autoscaler = context.store.autoscaler_of(context.workload)?;
        // At zero it is switched off.
        if !autoscaler.is_capped() || context.workload.desired == 0 {
            return None;
        }
        let (max, metrics) = (autoscaler.max, autoscaler.metrics.join(", "));
        let wants = match autoscaler.called_for {
            Some(count) if count > max => format!("about {count}"),
            _ => "more".into(),
        };
        let sentence = format!("the HPA is at its maximum of {max} and wants {wants}: {metrics}");
        let summary = Summary::Sentence(sentence.trim_end_matches([':', ' ']).into());
        Some(WorkloadFinding::new(AUTOSCALER_CAPPED, summary))
    }
}
