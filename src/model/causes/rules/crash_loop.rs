//! A container exits again and again.

use super::crash::Crash;
use crate::model::causes::{Diagnosis, Evidence, Finding, Inquiry, Patience, Remedy, Rule};

pub struct CrashLoop;

impl Rule for CrashLoop {
    fn patience(&self) -> Patience {
        Patience::None
    }

    fn remedy(&self) -> Remedy {
        Remedy::Undo
    }

    fn event_reasons(&self) -> &'static [&'static str] {
        &["Unhealthy"]
    }

    fn in_status(&self, pod: &Evidence) -> Option<Diagnosis> {
        Some(Crash::first_in(pod)?.diagnosis("CrashLoopBackOff"))
    }

    /// A kill by the liveness probe looks like any crash, except in the Events.
    fn corroborate<'a>(
        &self,
        mut finding: Finding<'a>,
        inquiry: &Inquiry<'a>,
    ) -> Option<Finding<'a>> {
        if let Some(probe) = inquiry.latest_warning(finding.pod.uid, self.event_reasons()) {
            finding.evidence = &probe.message;
        }
        Some(finding)
    }
}
