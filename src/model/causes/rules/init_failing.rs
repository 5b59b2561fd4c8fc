//! An init container fails.

use super::crash::Crash;
use crate::model::causes::{ContainerRole, Diagnosis, Evidence, Patience, Remedy, Rule};

pub struct InitFailing;

impl Rule for InitFailing {
    fn patience(&self) -> Patience {
        Patience::None
    }

    fn remedy(&self) -> Remedy {
        Remedy::Undo
    }

    fn in_status(&self, pod: &Evidence) -> Option<Diagnosis> {
        let crash = Crash::first_in(pod)?;
        let is_init = crash.container.role == ContainerRole::Init;
        (is_init && !crash.ran_out_of_memory()).then(|| crash.diagnosis("Init:Error"))
    }
}
