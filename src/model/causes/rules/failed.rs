//! The controller has given up.

use crate::model::causes::{Gist, Inquiry, Patience, Remedy, Rule};
use crate::model::objects::Text;

pub struct Failed;

impl Rule for Failed {
    fn patience(&self) -> Patience {
        Patience::None
    }

    fn remedy(&self) -> Remedy {
        Remedy::Elsewhere
    }

    fn in_workload(&self, inquiry: &Inquiry) -> Option<(Gist, Option<Text>)> {
        let workload = inquiry.workload;
        let failure = workload.status.failure.as_ref()?;
        workload
            .is_observed()
            .then(|| (Gist::Quoted(failure.clone()), None))
    }
}
