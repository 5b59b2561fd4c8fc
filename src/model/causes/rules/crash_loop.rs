//! A container exits.

use super::crash::{Crash, UNHEALTHY, unless_recovered};
use crate::model::causes::diagnosis::Diagnosis;
use crate::model::causes::evidence::Evidence;
use crate::model::causes::remedy::{Remedy, Trouble};
use crate::model::causes::rule::{Finding, Inquiry, Rule};
use crate::model::causes::situation::Situation;

pub struct CrashLoop;

impl Rule for CrashLoop {
    fn remedy(&self, trouble: &Trouble, inquiry: &Inquiry) -> Option<Remedy> {
        if trouble.situation == Situation::Restarted {
            return None;
        }
        inquiry.replace_or_undo(trouble)
    }

    fn event_reasons(&self) -> &'static [&'static str] {
        UNHEALTHY
    }

    fn in_status(&self, pod: &Evidence) -> Option<Diagnosis> {
        let crash = Crash::find(pod)?;
        Some(crash.diagnosis(Situation::Crashed, Situation::CrashLoop, crash.reason()))
    }

    fn corroborate<'a>(&self, finding: Finding<'a>, inquiry: &Inquiry<'a>) -> Option<Finding<'a>> {
        unless_recovered(finding, inquiry)
    }
}
