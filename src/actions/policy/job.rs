//! A Job's own `podReplacementPolicy`.

use std::rc::Rc;

use super::fields::NATIVE_FIELD;
use crate::actions::shared::field::{Field, Values};
use crate::actions::shared::form::{Form, NoPlan, Opened, Selection, only};
use crate::model::{Ability, NativePolicy, Policy, Workload};
use crate::plan::Plan;
use crate::plan::change::{Change, Intent};
use crate::plan::refusal::{ChangedMeanwhile, Found, Refusal, refuse};
use crate::plan::subject::Subject;
use crate::plan::write::{FieldChange, Receipt};

#[derive(Debug)]
pub struct SetJobPolicy {
    pub from: Option<NativePolicy>,
    pub to: NativePolicy,
}

impl Change for SetJobPolicy {
    fn ability(&self) -> Ability {
        Ability::Policy
    }

    fn stale(&self, subject: Subject) -> Option<ChangedMeanwhile> {
        let now = subject.workload.native_policy;
        let found = Found::JobPolicy(subject.rollout.policy);
        (now != self.from).then(|| subject.spec_moved(found, now == Some(self.to)))
    }

    fn plan(&self, subject: Subject) -> Result<Plan, Refusal> {
        let (reference, to) = (subject.workload.reference(), self.to);
        // A server that has the field gives it to every Job.
        let (Some(job), Some(from)) = (subject.workload.job(), self.from) else {
            return refuse(
                "this Job has no podReplacementPolicy, which takes Kubernetes 1.29 or later",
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
        let after = Workload {
            native_policy: Some(to),
            ..subject.workload.clone()
        };
        plan.leave_a_note(
            subject,
            Policy::position(subject.workload),
            Policy::position(&after),
        );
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

    fn intents(&mut self, values: &Values, subject: Subject) -> Result<Vec<Intent>, NoPlan> {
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
