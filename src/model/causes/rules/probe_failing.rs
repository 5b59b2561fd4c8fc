//! A container runs and is not ready. Probes fail during any healthy start, so
//! it takes more than a failure: too long a wait, or a relapse.

use crate::model::causes::{
    ContainerRole, Course, Diagnosis, Evidence, Finding, Inquiry, Patience, Remedy, Rule,
};

pub struct ProbeFailing;

impl Rule for ProbeFailing {
    fn patience(&self) -> Patience {
        Patience::HiddenDuringAStart
    }

    fn remedy(&self) -> Remedy {
        Remedy::Elsewhere
    }

    fn event_reasons(&self) -> &'static [&'static str] {
        &["Unhealthy"]
    }

    fn in_status(&self, pod: &Evidence) -> Option<Diagnosis> {
        let (container, since) = pod.first_unready()?;
        if container.role == ContainerRole::Init || pod.held_by_gate().is_some() {
            return None;
        }
        let course = if pod.lost_readiness(container) {
            Course::Held
        } else {
            Course::Starting {
                since,
                allowance: container.probe_allowance,
            }
        };
        Some(Diagnosis::new(course, "NotReady", "").in_container(container))
    }

    fn corroborate<'a>(
        &self,
        mut finding: Finding<'a>,
        inquiry: &Inquiry<'a>,
    ) -> Option<Finding<'a>> {
        let has_no_probe = finding.onset.is_some_and(|onset| onset.allowance.is_zero());
        match inquiry.latest_warning(finding.pod.uid, self.event_reasons()) {
            Some(warning) => finding.evidence = &warning.message,
            None if has_no_probe => return None,
            None => {}
        }
        Some(Finding {
            reason: "",
            ..finding
        })
    }
}
