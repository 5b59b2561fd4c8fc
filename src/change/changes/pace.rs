//! Switching a Deployment's replacement policy and strategy.

use std::rc::Rc;
use std::time::Duration;

use super::await_pacer::AwaitPacer;
use crate::change::fact::{Refusal, refuse};
use crate::change::forecast::Forecast;
use crate::change::hold::{Occasion, lift_from_replica_sets};
use crate::change::impact::Impact;
use crate::change::intent::Change;
use crate::change::kubectl::ShellCommand;
use crate::change::moved::{Found, Moved};
use crate::change::narrowing::is_safe_to_narrow;
use crate::change::pace_fields::{NativeSupport, PaceFields, SwitchRefusal};
use crate::change::plan::{PacerOrder, Plan};
use crate::change::subject::Subject;
use crate::change::warnings::WarningId;
use crate::change::write::{FieldChange, Receipt};
use crate::model::{Ability, Policy, Strategy, Workload};

#[derive(Clone, Debug)]
pub struct SetPace {
    pub from: PaceFields,
    pub to: PaceFields,
    pub support: NativeSupport,
    pub pacer: Option<PacerOrder>,
}

#[derive(Debug)]
pub enum PaceFact {
    Summary {
        reference: String,
        strategy: Strategy,
        policy: Policy,
    },
    RecreateStopsAll {
        mid_rollout: bool,
    },
    /// The budget as it was typed, and the step that is written to keep it.
    Narrowed {
        budget: Strategy,
        step: Strategy,
    },
    SurgeStaysWide,
    Holds(Duration),
    LiftsHold(Duration),
    Emulated {
        support: NativeSupport,
        /// Absent if this run paces it.
        pace: Option<ShellCommand>,
    },
    Helm3,
    PacerStops,
}

impl SetPace {
    /// Ends the emulated policy, and keeps other people's edits.
    pub fn lifting(workload: &Workload) -> Self {
        let from = PaceFields::of(workload);
        Self {
            to: from.lifted(),
            from,
            support: NativeSupport::UnknownField,
            pacer: None,
        }
    }

    /// What a rollback does to a hold, which would let it take one step at a time.
    pub fn lifting_the_hold(subject: Subject) -> Option<Self> {
        if !subject.workload.has_a_hold() {
            return None;
        }
        let mut lifting = Self::lifting(subject.workload);
        if subject.rollout.policy.is_emulated() {
            lifting.to = PaceFields::emulating(subject, None).ok()?;
        }
        Some(lifting)
    }

    pub fn reversed(&self) -> Self {
        Self {
            from: self.to.clone(),
            to: self.from.clone(),
            support: self.support.clone(),
            pacer: None,
        }
    }

    /// A rollout may have begun since its step was worked out.
    pub fn expect_a_safe_step(&self, subject: Subject) -> Result<(), Refusal> {
        let is_emulated = Policy::of(&self.to.applied_to(subject.workload)).is_emulated();
        if is_emulated && !is_safe_to_narrow(subject, self.to.pacing.strategy) {
            return refuse(SwitchRefusal::WideStepUnderWay);
        }
        Ok(())
    }

    pub fn fields(&self) -> Vec<FieldChange> {
        self.from.changes_to(&self.to)
    }

    fn describe_emulation(&self, subject: Subject, budget: Strategy, plan: &mut Plan) {
        let (workload, step) = (subject.workload, self.to.pacing.strategy);
        match self.to.step_to_reach(workload.desired) {
            Some(step) => {
                plan.note(PaceFact::Narrowed { budget, step });
                plan.note(PaceFact::SurgeStaysWide);
            }
            None if budget != step => plan.note(PaceFact::Narrowed { budget, step }),
            None => {}
        }
        if let Some(hold) = self.to.chosen_hold() {
            let hold = Duration::from_secs(hold.into());
            plan.warn(WarningId::Floor, PaceFact::Holds(hold));
        }
        let (is_paced_here, helm_finished) = match self.pacer {
            Some(PacerOrder::Start { helm_finished }) => (true, helm_finished),
            Some(PacerOrder::Stop) => return plan.note(PaceFact::PacerStops),
            None => (false, None),
        };
        let reference = workload.reference();
        let helm_may_wait = workload.helm_3_wrote != helm_finished;
        let pace = subject.own_command(&if helm_may_wait {
            vec!["wait", &reference, "--pace"]
        } else {
            vec!["pace", &reference]
        });
        let emulated = PaceFact::Emulated {
            support: self.support.clone(),
            pace: (!is_paced_here).then_some(pace),
        };
        plan.warn(WarningId::Emulated, emulated);
        if helm_may_wait && !plan.changes_nothing() {
            plan.note(PaceFact::Helm3);
        }
    }
}

impl Change for SetPace {
    fn ability(&self) -> Ability {
        Ability::Policy
    }

    fn stale(&self, subject: Subject) -> Option<Moved> {
        let now = PaceFields::of(subject.workload);
        let found = Found::Pacing(now.pacing, subject.rollout.policy);
        let by_a_pacer = self.from.narrowed_further(subject.workload.desired);
        (now != self.from && Some(&now) != by_a_pacer.as_ref())
            .then(|| subject.spec_moved(found, now.pacing == self.to.pacing))
    }

    fn plan(&self, subject: Subject) -> Result<Plan, Refusal> {
        let Subject {
            workload, rollout, ..
        } = subject;
        self.expect_a_safe_step(subject)?;
        let (reference, strategy) = (workload.reference(), self.to.pacing.strategy);
        let policy = Policy::of(&self.to.applied_to(workload));
        let fields = PaceFields::of(workload).changes_to(&self.to);
        let command = subject.patch_command(&reference, &fields);
        let mut plan = Plan::patching(
            subject,
            PaceFact::Summary {
                reference,
                strategy,
                policy,
            },
            fields,
        );
        if !plan.writes.is_empty() {
            plan.commands.push(command);
        }
        plan.pacer = self.pacer;
        if workload.has_a_hold() && !self.to.applied_to(workload).has_a_hold() {
            let hold = Duration::from_secs(workload.pacing.min_ready_seconds.into());
            plan.note(PaceFact::LiftsHold(hold));
        }
        if let Policy::Emulated { original } = policy {
            self.describe_emulation(subject, original, &mut plan);
        }
        plan.forecast = Some(Forecast::of(&self.to, subject));
        plan.impact = Impact::of_going_on(subject, &self.to.applied_to(workload));

        if strategy == Strategy::Recreate && self.from.pacing.strategy != Strategy::Recreate {
            plan.confirm_by_name = Some(workload.name.clone());
            plan.note(PaceFact::RecreateStopsAll {
                mid_rollout: rollout.has_old_pods(),
            });
        }
        AwaitPacer::add_to(&mut plan, subject);
        lift_from_replica_sets(subject, Occasion::Switch, &mut plan);
        Ok(plan)
    }

    fn inverse(&self, _: &[Receipt]) -> Option<Rc<dyn Change>> {
        Some(Rc::new(self.reversed()))
    }
}
