//! A DaemonSet's `maxSurge` and `maxUnavailable`.

use std::rc::Rc;

use crate::model::{Ability, Amount, Policy, Strategy, Workload};
use crate::plan::Plan;
use crate::plan::change::Change;
use crate::plan::impact::Impact;
use crate::plan::refusal::{ChangedMeanwhile, Found, Refusal, refuse};
use crate::plan::subject::Subject;
use crate::plan::write::{FieldChange, Receipt};

#[derive(Debug)]
pub struct SetDaemonLimits {
    pub from: Strategy,
    pub max_surge: Option<Amount>,
    pub max_unavailable: Option<Amount>,
}

impl SetDaemonLimits {
    pub fn stopping_one_first(workload: &Workload) -> Self {
        Self {
            from: workload.strategy_fields.strategy,
            max_surge: Some(Amount::Pods(0)),
            max_unavailable: Some(Amount::Pods(1)),
        }
    }
}

impl Change for SetDaemonLimits {
    fn ability(&self) -> Ability {
        Ability::History
    }

    fn stale(&self, subject: Subject) -> Option<ChangedMeanwhile> {
        let now = subject.workload.strategy_fields;
        let found = Found::Strategy(now, subject.rollout.policy);
        (now.strategy != self.from).then(|| subject.spec_moved(found, false))
    }

    fn plan(&self, subject: Subject) -> Result<Plan, Refusal> {
        let (workload, reference) = (subject.workload, subject.workload.reference());
        if workload.updates_on_delete() {
            return refuse(format!("{reference} updates OnDelete, which has no limits"));
        }
        // Its controller rounds both up.
        let in_pods = |amount: Amount| Amount::Pods(amount.rounded_up(workload.desired));
        let (surge, unavailable) = self.from.limits();
        let to = Strategy::RollingUpdate {
            max_surge: self.max_surge.map_or(surge, in_pods),
            max_unavailable: self.max_unavailable.map_or(unavailable, in_pods),
        };
        let field = |key, amount: Option<Amount>| {
            let path = ["spec", "updateStrategy", "rollingUpdate", key];
            Some(FieldChange::unconditional(&path, amount?))
        };
        let fields = [
            field("maxSurge", self.max_surge),
            field("maxUnavailable", self.max_unavailable),
        ];
        let fields = Vec::from_iter(fields.into_iter().flatten());
        let command = subject.patch_command(&reference, &fields);
        let mut plan = Plan::patching(subject, format!("set {reference} to {to}"), fields);
        plan.commands.push(command);
        let mut after = workload.clone();
        after.strategy_fields.strategy = to;
        let (surge, unavailable) = workload.written_strategy.limits();
        after.written_strategy = Strategy::RollingUpdate {
            max_surge: self.max_surge.unwrap_or(surge),
            max_unavailable: self.max_unavailable.unwrap_or(unavailable),
        };
        plan.leave_a_note(
            subject,
            Policy::position(workload),
            Policy::position(&after),
        );
        plan.impact = Impact::of_going_on(subject, &after);
        Ok(plan)
    }

    /// Its note puts it back.
    fn inverse(&self, _: &[Receipt]) -> Option<Rc<dyn Change>> {
        None
    }
}
