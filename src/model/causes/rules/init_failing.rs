//! An init container fails.

use super::crash::{Crash, unless_recovered};
use crate::model::causes::diagnosis::Diagnosis;
use crate::model::causes::evidence::{ContainerRole, Evidence};
use crate::model::causes::remedy::{Remedy, Trouble};
use crate::model::causes::rule::{Finding, Inquiry, Rule};
use crate::model::causes::situation::Situation;

pub struct InitFailing;

impl Rule for InitFailing {
    fn remedy(&self, trouble: &Trouble, inquiry: &Inquiry) -> Option<Remedy> {
        inquiry.replace_or_undo(trouble)
    }

    fn in_status(&self, pod: &Evidence) -> Option<Diagnosis> {
        let crash = Crash::find(pod)?;
        if crash.container.role != ContainerRole::Init || crash.ran_out_of_memory() {
            return None;
        }
        Some(crash.diagnosis(Situation::InitFailed, Situation::InitLoop, "Init:Error"))
    }

    fn corroborate<'a>(&self, finding: Finding<'a>, inquiry: &Inquiry<'a>) -> Option<Finding<'a>> {
        unless_recovered(finding, inquiry)
    }
}
