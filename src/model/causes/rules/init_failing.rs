//! An init container fails.

use super::crash::{Crash, unless_recovered};
use crate::model::causes::{
    ContainerRole, Diagnosis, Evidence, Finding, Inquiry, Remedy, Rule, Situation,
};

pub struct InitFailing;

impl Rule for InitFailing {
    fn remedy(&self) -> Remedy {
        Remedy::Undo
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
