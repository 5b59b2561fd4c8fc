//! A Job's replacement policy.

use crate::app::field::{Field, Values};
use crate::app::form::{Form, Hold, Opened, Selection};
use crate::change::{Change, SetJobPolicy, Subject};
use crate::model::NativePolicy;
use std::rc::Rc;

const POLICY: &str = "Policy";

#[derive(Debug)]
struct JobPolicyForm {
    from: Option<NativePolicy>,
}

pub fn open(on: &Selection) -> Opened {
    Ok(Box::new(JobPolicyForm {
        from: on.subject.workload.native_policy,
    }))
}

impl Form for JobPolicyForm {
    fn title(&self) -> &'static str {
        "Replacement policy"
    }

    fn fields(&self, _: Subject) -> Vec<Field> {
        let the_other = usize::from(self.from != Some(NativePolicy::TerminationComplete));
        vec![Field::choice(
            POLICY,
            NativePolicy::ALL.map(NativePolicy::name),
            the_other,
        )]
    }

    fn change(&mut self, values: &Values, _: Subject) -> Result<Rc<dyn Change>, Hold> {
        let to = NativePolicy::ALL[values.choice(POLICY).unwrap_or(0)];
        Ok(Rc::new(SetJobPolicy {
            from: self.from,
            to,
        }))
    }
}
