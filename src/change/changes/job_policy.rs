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
            return refuse(
                "this Job has no podReplacementPolicy, which takes Kubernetes 1.29 or \
                 later",
            );
        };
        if job.finished {
            return refuse(format!("{reference} has finished"));
        }
        if job.has_failure_policy && to == NativePolicy::TerminationStarted {
            return refuse("a Job with a podFailurePolicy always waits for its pods to end");
        }
        let fields = vec![FieldChange::new(
            &NATIVE_FIELD,
            from.name_for_jobs(),
            to.name_for_jobs(),
        )];
        let command = subject.patch_command(&reference, &fields);
        let mut plan = Plan::patching(subject, format!("set {reference} to {}", to.name()), fields);
        plan.commands.push(command);
        plan.note(match to {
            NativePolicy::TerminationComplete => {
                "A replacement starts only once the pod that it replaces has ended."
            }
            NativePolicy::TerminationStarted => {
                "A replacement starts as soon as a pod begins terminating."
            }
        });
        Ok(plan)
    }

    fn inverse(&self, _: &[Receipt]) -> Option<Rc<dyn Change>> {
        Some(Rc::new(Self {
            from: Some(self.to),
            to: self.from?,
        }))
    }
}
