//! A container is killed for its use of memory.

use super::crash::Crash;
use crate::model::causes::{Detail, Diagnosis, Evidence, Patience, Remedy, Rule};
use crate::model::objects::clean;

pub struct OomKilled;

impl Rule for OomKilled {
    fn patience(&self) -> Patience {
        Patience::None
    }

    fn remedy(&self) -> Remedy {
        Remedy::Undo
    }

    fn in_status(&self, pod: &Evidence) -> Option<Diagnosis> {
        let crash = Crash::first_in(pod).filter(Crash::ran_out_of_memory)?;
        let limit = Detail::MemoryLimit(crash.container.memory_limit.map(clean));
        Some(crash.diagnosis("OOMKilled").with(limit))
    }
}
