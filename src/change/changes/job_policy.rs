//! A Job's own `podReplacementPolicy`.

use std::rc::Rc;

use crate::change::fact::{Refusal, refuse};
use crate::change::intent::Change;
use crate::change::moved::{Found, Moved};
use crate::change::pace_fields::NATIVE_FIELD;
use crate::change::plan::Plan;
use crate::change::subject::Subject;
use crate::change::write::{FieldChange, Receipt};
use crate::model::{Ability, NativePolicy};

#[derive(Debug)]
pub struct SetJobPolicy {
    pub from: Option<NativePolicy>,
    pub to: NativePolicy,
}

#[derive(Debug)]
pub enum JobPolicyFact {
    Summary { reference: String, to: NativePolicy },
    NoField,
    Finished { reference: String },
    HasFailurePolicy,
    Effect(NativePolicy),
}

impl Change for SetJobPolicy {
    fn ability(&self) -> Ability {
        Ability::Policy
    }

    fn stale(&self, subject: Subject) -> Option<Moved> {
        let now = subject.workload.native_policy;
        let found = Found::JobPolicy(subject.rollout.policy);
        (now != self.from).then(|| subject.spec_moved(found, now == Some(self.to)))
    }

    fn plan(&self, subject: Subject) -> Result<Plan, Refusal> {
        let (reference, to) = (subject.workload.reference(), self.to);
        // A server that has the field gives it to every Job.
        let (Some(job), Some(from)) = (subject.workload.job(), self.from) else {
            return refuse(JobPolicyFact::NoField);
        };
        if job.finished {
            return refuse(JobPolicyFact::Finished { reference });
        }
        if job.has_failure_policy && to == NativePolicy::TerminationStarted {
            return refuse(JobPolicyFact::HasFailurePolicy);
        }
        let fields = vec![FieldChange::new(
            &NATIVE_FIELD,
            from.name_for_jobs(),
            to.name_for_jobs(),
        )];
        let command = subject.patch_command(&reference, &fields);
        let mut plan = Plan::patching(subject, JobPolicyFact::Summary { reference, to }, fields);
        plan.commands.push(command);
        plan.note(JobPolicyFact::Effect(to));
        Ok(plan)
    }

    fn inverse(&self, _: &[Receipt]) -> Option<Rc<dyn Change>> {
        Some(Rc::new(Self {
            from: Some(self.to),
            to: self.from?,
        }))
    }
}
