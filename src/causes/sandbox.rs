//! The pod's network cannot be set up.

use super::shared::cause_id::CauseId;
use super::shared::context::RuleContext;
use super::shared::remedy::{Remedy, Trouble};
use super::shared::rule::{Finding, Rule};
use super::shared::setup::still_failing;
use super::shared::situation::{Situation, Timeout};
use crate::model::{Ability, Pod};

pub const SANDBOX_FAILING: Situation = Situation {
    cause: CauseId::Sandbox,
    timeout: Timeout::Seconds(120),
    waiting_for: Some("the pod network"),
    next_step: "Check the node's network plugin, and that the subnet has addresses left",
};

pub struct Sandbox;

impl Rule for Sandbox {
    fn remedy(&self, _: &Trouble, context: &RuleContext) -> Option<Remedy> {
        context.if_able(Ability::Replace, Remedy::ReplacePods)
    }

    fn event_reasons(&self) -> &'static [&'static str] {
        &["FailedCreatePodSandBox", "NetworkNotReady"]
    }

    fn in_pod<'a>(&self, pod: &'a Pod, context: &RuleContext<'a>) -> Option<Finding<'a>> {
        let reports = still_failing(pod, self.event_reasons(), context)?;
        Some(Finding::reported(pod, SANDBOX_FAILING, reports))
    }
}
