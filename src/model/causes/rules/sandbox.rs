//! The pod's network cannot be set up.

use super::setup::still_failing;
use crate::model::causes::remedy::{Remedy, Trouble};
use crate::model::causes::rule::{Finding, Inquiry, Rule};
use crate::model::causes::situation::Situation;
use crate::model::kinds::spec::Ability;
use crate::model::objects::pod::Pod;

pub struct Sandbox;

impl Rule for Sandbox {
    fn remedy(&self, _: &Trouble, inquiry: &Inquiry) -> Option<Remedy> {
        inquiry.if_able(Ability::Replace, Remedy::ReplacePods)
    }

    fn event_reasons(&self) -> &'static [&'static str] {
        &["FailedCreatePodSandBox", "NetworkNotReady"]
    }

    fn in_pod<'a>(&self, pod: &'a Pod, inquiry: &Inquiry<'a>) -> Option<Finding<'a>> {
        let reports = still_failing(pod, self.event_reasons(), inquiry)?;
        Some(Finding::reported(pod, Situation::SandboxFailing, reports))
    }
}
