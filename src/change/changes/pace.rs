//! Switching a Deployment's replacement policy and strategy.

use crate::change::fact::Refusal;
use crate::change::forecast::Forecast;
use crate::change::intent::Change;
use crate::change::moved::{Found, Moved};
use crate::change::pace_fields::{NativeSupport, PaceFields};
use crate::change::plan::{PacerOrder, Plan};
use crate::change::stride::PacerMode;
use crate::change::subject::Subject;
use crate::change::warnings::WarningId;
use crate::change::write::{FieldChange, Receipt};
use crate::model::{Ability, Pacing, Policy, Strategy, Workload};
use std::rc::Rc;
use std::time::Duration;

#[derive(Clone, Debug)]
pub struct SetPace {
    pub from: PaceFields,
    pub to: PaceFields,
    pub support: NativeSupport,
    pub pacer: Option<PacerOrder>,
}

#[derive(Debug)]
pub enum PacerFact {
    Starts,
    Stops,
    CostOfAKill,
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
    YoungPods(usize),
    /// The budget as it was typed, and the step that is written to keep it.
    Narrowed {
        budget: Strategy,
        step: Strategy,
    },
    /// `outlasted_by` is the grace period, if the hold is no longer than it.
    Emulated {
        support: NativeSupport,
        hold: Duration,
        outlasted_by: Option<Duration>,
    },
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

    pub fn reversed(&self) -> Self {
        Self {
            from: self.to.clone(),
            to: self.from.clone(),
            support: self.support.clone(),
            pacer: None,
        }
    }

    pub fn fields(&self) -> Vec<FieldChange> {
        self.from.changes_to(&self.to)
    }

    /// A longer `minReadySeconds` applies to the pods that are there already.
    fn young_pods(&self, subject: Subject) -> usize {
        let newly_held =
            u64::from(self.from.pacing.min_ready_seconds)..self.to.pacing.min_ready_seconds.into();
        let ready_since = subject
            .active_pods()
            .filter(|pod| pod.ready)
            .filter_map(|pod| pod.ready_changed);
        let ages = ready_since.map(|since| subject.now.since(since).as_secs());
        ages.filter(|age| newly_held.contains(age)).count()
    }
}

impl Change for SetPace {
    fn ability(&self) -> Ability {
        Ability::Policy
    }

    fn stale(&self, subject: Subject) -> Option<Moved> {
        let now = PaceFields::of(subject.workload);
        let found = Found::Pacing(now.pacing, subject.rollout.policy);
        (now.mended() != self.from.mended())
            .then(|| subject.spec_moved(found, now.pacing == self.to.pacing))
    }

    fn plan(&self, subject: Subject) -> Result<Plan, Refusal> {
        let Subject {
            workload,
            rollout,
            model,
            ..
        } = subject;
        let (reference, strategy) = (workload.reference(), self.to.pacing.strategy);
        let policy = Policy::of(&self.to.applied_to(workload), rollout.grace);
        let command = subject.patch_command(&reference, &self.fields());
        let mut plan = Plan::patching(
            subject,
            PaceFact::Summary {
                reference,
                strategy,
                policy,
            },
            self.fields(),
        );
        if !plan.writes.is_empty() {
            plan.commands.push(command);
        }
        if let Some((
            Pacing {
                strategy: budget, ..
            },
            _,
        )) = self.to.saved.read()
            && policy.is_emulated()
            && budget != strategy
        {
            plan.note(PaceFact::Narrowed {
                budget,
                step: strategy,
            });
        }
        plan.pacer = self.pacer;
        match self.pacer {
            Some(PacerOrder::Start(_)) => plan.note(PacerFact::Starts),
            Some(PacerOrder::Stop) if policy.is_emulated() => plan.note(PacerFact::Stops),
            Some(PacerOrder::Stop) | None => {}
        }
        if self.pacer == Some(PacerOrder::Start(PacerMode::Exact)) {
            plan.warn(WarningId::HalfStep, PacerFact::CostOfAKill);
        }
        plan.forecast = Some(Forecast::of(&self.to, workload, rollout, model));

        if strategy == Strategy::Recreate && self.from.pacing.strategy != Strategy::Recreate {
            plan.confirm_by_name = Some(workload.name.clone());
            plan.note(PaceFact::RecreateStopsAll {
                mid_rollout: rollout.has_old_pods(),
            });
        }
        if let young @ 1.. = self.young_pods(subject) {
            plan.note(PaceFact::YoungPods(young));
        }
        if let (Policy::Emulated { short_hold, .. }, false) = (policy, plan.writes.is_empty()) {
            let emulated = PaceFact::Emulated {
                support: self.support.clone(),
                hold: Duration::from_secs(self.to.pacing.min_ready_seconds.into()),
                outlasted_by: short_hold.then_some(rollout.grace),
            };
            plan.warn(WarningId::Emulated, emulated);
        }
        Ok(plan)
    }

    fn inverse(&self, _: &[Receipt]) -> Option<Rc<dyn Change>> {
        Some(Rc::new(self.reversed()))
    }
}
