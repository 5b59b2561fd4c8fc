//! A container is killed for its use of memory.

use super::crash::{Crash, unless_recovered};
use crate::model::causes::{
    Detail, Diagnosis, Evidence, Finding, Inquiry, Remedy, Rule, Situation,
};
use crate::model::objects::clean;

pub struct OomKilled;

impl Rule for OomKilled {
    fn remedy(&self) -> Remedy {
        Remedy::Undo
    }

    fn in_status(&self, pod: &Evidence) -> Option<Diagnosis> {
        let crash = Crash::find(pod).filter(Crash::ran_out_of_memory)?;
        let limit = Detail::MemoryLimit(crash.container.memory_limit.map(clean));
        Some(
            crash
                .diagnosis(Situation::OomKilledOnce, Situation::OomLoop, "OOMKilled")
                .with(limit),
        )
    }

    fn corroborate<'a>(&self, finding: Finding<'a>, inquiry: &Inquiry<'a>) -> Option<Finding<'a>> {
        unless_recovered(finding, inquiry)
    }
}
