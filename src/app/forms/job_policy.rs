//! A Job's replacement policy.

use crate::app::field::{Field, Values};
use crate::app::form::{Form, Hold, Opened, Selection, only};
use crate::change::changes::job_policy::SetJobPolicy;
use crate::change::intent::Intent;
use crate::change::subject::Subject;
use crate::model::NativePolicy;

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

    fn intents(&mut self, values: &Values, subject: Subject) -> Result<Vec<Intent>, Hold> {
        let to = NativePolicy::ALL[values.choice(POLICY).unwrap_or(0)];
        only(
            subject,
            SetJobPolicy {
                from: self.from,
                to,
            },
        )
    }
}
