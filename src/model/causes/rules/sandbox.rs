//! The pod's network cannot be set up.

use super::setup::still_failing;
use crate::model::causes::{Finding, Inquiry, Remedy, Rule, Situation};
use crate::model::objects::Pod;

pub struct Sandbox;

impl Rule for Sandbox {
    fn remedy(&self) -> Remedy {
        Remedy::Elsewhere
    }

    fn event_reasons(&self) -> &'static [&'static str] {
        &["FailedCreatePodSandBox", "NetworkNotReady"]
    }

    fn in_pod<'a>(&self, pod: &'a Pod, inquiry: &Inquiry<'a>) -> Option<Finding<'a>> {
        let reports = still_failing(pod, self.event_reasons(), inquiry)?;
        Some(Finding::reported(pod, Situation::SandboxFailing, reports))
    }
}
