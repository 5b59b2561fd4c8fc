//! Switching a Deployment's replacement policy and strategy.

use std::rc::Rc;
use std::time::Duration;

use super::fields::{NativeSupport, PolicyFields, PolicyRequest};
use super::forecast::forecast_for;
use super::hold::{Occasion, lift_from_replica_sets};
use super::narrowing::is_safe_to_narrow;
use super::pacer_step::AwaitPacer;
use crate::model::{Ability, NativePolicy, Policy, Strategy, Workload, format_duration};
use crate::plan::change::Change;
use crate::plan::impact::Impact;
use crate::plan::note::Note;
use crate::plan::refusal::{ChangedMeanwhile, Found, Refusal, refuse};
use crate::plan::subject::Subject;
use crate::plan::warning::WarningId;
use crate::plan::write::{FieldChange, Receipt};
use crate::plan::{PacerOrder, Plan};

#[derive(Clone, Debug)]
pub struct SetPolicy {
    pub from: PolicyFields,
    pub to: PolicyFields,
    pub support: NativeSupport,
    pub pacer: Option<PacerOrder>,
}

impl SetPolicy {
    /// Ends the emulated policy, and keeps other people's edits.
    pub fn lifting(workload: &Workload) -> Self {
        let from = PolicyFields::of(workload);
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
            lifting.to = PolicyFields::emulating(subject, None).ok()?;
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
        if is_emulated && !is_safe_to_narrow(subject, self.to.strategy_fields.strategy) {
            return refuse(
                "a wider step is now under way, and narrowing it could cost serving pods. Switch \
                 the policy again",
            );
        }
        Ok(())
    }

    /// To where a note says that it stood. It keeps other people's edits of other fields.
    pub fn back_to(
        strategy: Strategy,
        awaits_termination: bool,
        subject: Subject,
    ) -> Result<Self, Refusal> {
        let mut change = Self::lifting(subject.workload);
        change.to.strategy_fields.strategy = strategy;
        change.to.native = change
            .to
            .native
            .map(|_| NativePolicy::awaiting(awaits_termination));
        if awaits_termination && change.to.native.is_none() && strategy != Strategy::Recreate {
            let request = PolicyRequest {
                policy: Some(NativePolicy::TerminationComplete),
                ..PolicyRequest::default()
            };
            change.to = change.to.switched(request, subject, &change.support)?;
        }
        Ok(change)
    }

    pub fn leave_a_note(&self, subject: Subject, plan: &mut Plan) {
        let now = Policy::position(subject.workload);
        let to = Policy::position(&self.to.applied_to(subject.workload));
        let is_edited = self.from.edited_since().is_some();
        if is_edited && self.to.saved.read().is_none() {
            plan.follow_up.notes.extend(Note::removal(subject, to));
        } else {
            plan.leave_a_note(subject, now, to);
        }
    }

    pub fn fields(&self) -> Vec<FieldChange> {
        self.from.changes_to(&self.to)
    }

    fn describe_emulation(&self, subject: Subject, budget: Strategy, plan: &mut Plan) {
        let (workload, step) = (subject.workload, self.to.strategy_fields.strategy);
        match self.to.step_to_reach(workload.desired) {
            Some(step) => {
                plan.details.push(narrowed(budget, step));
                plan.note(
                    "maxSurge is lowered only once more new pods are ready. Lowering it now \
                     could cost serving pods.",
                );
            }
            None if budget != step => plan.note(narrowed(budget, step)),
            None => {}
        }
        if let Some(hold) = self.to.chosen_hold() {
            let hold = Duration::from_secs(hold.into());
            plan.warn(
                WarningId::Floor,
                format!(
                    "Each new pod counts as available only after {}. A second release by another \
                     tool within that time can remove serving pods, under the floor.",
                    format_duration(hold)
                ),
            );
        }
        let (is_paced_here, helm_finished) = match self.pacer {
            Some(PacerOrder::Start { helm_finished }) => (true, helm_finished),
            Some(PacerOrder::Stop) => return plan.note("This dashboard stops pacing it."),
            None => (false, None),
        };
        let reference = workload.reference();
        let helm_may_wait = workload.helm_3_wrote != helm_finished;
        let pace = subject.own_command(&if helm_may_wait {
            vec!["wait", &reference, "--pace"]
        } else {
            vec!["pace", &reference]
        });
        let support = &self.support;
        let emulated = if is_paced_here {
            format!(
                "The policy is emulated, as {support}. rollout-top pauses and resumes the \
                 rollout itself, so the limit holds only while this dashboard is open."
            )
        } else {
            format!(
                "The policy is emulated, as {support}. The pod limit holds only while this \
                 runs: {pace}"
            )
        };
        plan.warn(WarningId::Emulated, emulated);
        if helm_may_wait && !plan.changes_nothing() {
            plan.note(
                "Helm 3 manages this Deployment, and helm --wait mistakes a pause for success. \
                 So pacing starts only once you say that Helm has finished.",
            );
        }
    }
}

impl Change for SetPolicy {
    fn ability(&self) -> Ability {
        Ability::Policy
    }

    fn stale(&self, subject: Subject) -> Option<ChangedMeanwhile> {
        let now = PolicyFields::of(subject.workload);
        let found = Found::Strategy(now.strategy_fields, subject.rollout.policy);
        let by_a_pacer = self.from.narrowed_further(subject.workload.desired);
        (now != self.from && Some(&now) != by_a_pacer.as_ref())
            .then(|| subject.spec_moved(found, now.strategy_fields == self.to.strategy_fields))
    }

    fn plan(&self, subject: Subject) -> Result<Plan, Refusal> {
        let Subject {
            workload, rollout, ..
        } = subject;
        self.expect_a_safe_step(subject)?;
        let (reference, strategy) = (workload.reference(), self.to.strategy_fields.strategy);
        let policy = Policy::of(&self.to.applied_to(workload));
        let fields = PolicyFields::of(workload).changes_to(&self.to);
        let command = subject.patch_command(&reference, &fields);
        let mut plan = Plan::patching(
            subject,
            format!("set {reference} to {strategy}, {policy}"),
            fields,
        );
        if !plan.writes.is_empty() {
            plan.commands.push(command);
        }
        plan.pacer = self.pacer;
        self.leave_a_note(subject, &mut plan);
        if workload.has_a_hold() && !self.to.applied_to(workload).has_a_hold() {
            let hold = Duration::from_secs(workload.strategy_fields.min_ready_seconds.into());
            plan.note(format!("This lifts its hold of {}.", format_duration(hold)));
        }
        if let Policy::Emulated { original } = policy {
            self.describe_emulation(subject, original, &mut plan);
        }
        plan.forecast = Some(forecast_for(&self.to, subject));
        plan.impact = Impact::of_going_on(subject, &self.to.applied_to(workload));

        if strategy == Strategy::Recreate
            && self.from.strategy_fields.strategy != Strategy::Recreate
        {
            plan.confirm_by_name = Some(workload.name.clone());
            plan.note(if rollout.has_old_pods() {
                "Mid-rollout, this stops every old pod at once."
            } else {
                "The next rollout stops every pod before it starts any."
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

fn narrowed(budget: Strategy, step: Strategy) -> String {
    let (surge, unavailable) = budget.limits();
    let (step_surge, step_unavailable) = step.limits();
    format!(
        "Steps shrink from +{surge} −{unavailable} to +{step_surge} −{step_unavailable}, to \
         leave room for terminating pods."
    )
}
