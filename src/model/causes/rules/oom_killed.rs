//! A container is killed for its use of memory.

use super::crash::{Crash, unless_recovered};
use crate::model::causes::diagnosis::{Detail, Diagnosis};
use crate::model::causes::evidence::Evidence;
use crate::model::causes::remedy::{Remedy, Trouble};
use crate::model::causes::rule::{Finding, Inquiry, Rule};
use crate::model::causes::situation::Situation;
use crate::model::kinds::spec::Ability;
use crate::model::objects::text::clean;

pub struct OomKilled;

impl Rule for OomKilled {
    fn remedy(&self, trouble: &Trouble, inquiry: &Inquiry) -> Option<Remedy> {
        let (now, before) = inquiry.now_and_before(trouble.container)?;
        let Some(present) = &now.memory_limit else {
            return inquiry.undo();
        };
        let limit = match before.and_then(|before| before.memory_limit.as_ref()) {
            Some(earlier) if earlier.millis > present.millis => earlier.clone(),
            _ => present.doubled(),
        };
        let container = now.name.clone();
        inquiry.if_able(Ability::History, Remedy::SetMemory { container, limit })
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
