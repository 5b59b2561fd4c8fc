//! What every change is, and the one way from a change to its plan.

use std::fmt::Debug;
use std::rc::Rc;

use super::Plan;
use super::new_pods::finding::FindingId;
use super::note::Note;
use super::refusal::{ChangedMeanwhile, Refusal, refuse};
use super::subject::{Subject, World};
use super::warning::WarningId;
use super::will_be_undone::what_undoes_writes;
use super::write::{Receipt, Write};
use crate::causes::CauseId;
use crate::model::{Ability, CauseRecord, Uid};

/// What the operator asked for, with what they were looking at when they asked.
pub trait Change: Debug {
    /// Where it applies.
    fn ability(&self) -> Ability;

    /// How the cluster now differs from what they were looking at.
    fn stale(&self, subject: Subject) -> Option<ChangedMeanwhile>;

    /// Asked only where it applies and is not stale.
    fn plan(&self, subject: Subject) -> Result<Plan, Refusal>;

    /// What takes back exactly these writes of its plan, if anything does. Once
    /// that is stale, someone else has overwritten them.
    fn inverse(&self, stored: &[Receipt]) -> Option<Rc<dyn Change>>;
}

#[derive(Clone, Debug)]
pub struct Intent {
    pub workload: Uid,
    pub change: Rc<dyn Change>,
}

/// A change with the plan that is shown for it.
#[derive(Clone, Debug)]
pub struct Proposal {
    pub intent: Intent,
    pub plan: Plan,
}

impl Intent {
    pub fn new(workload: Uid, change: impl Change + 'static) -> Self {
        Self {
            workload,
            change: Rc::new(change),
        }
    }

    /// Whether it can still be made.
    pub fn check<'a>(&self, world: World<'a>) -> Result<Subject<'a>, Refusal> {
        world.expect_live()?;
        let subject = world.subject(self.workload)?;
        if subject.workload.deleting {
            let reference = subject.workload.reference();
            return refuse(format!("{reference} is being deleted"));
        }
        subject.workload.kind.check(self.change.ability())?;
        self.change.stale(subject).map_or(Ok(subject), refuse)
    }

    pub fn propose(self, world: World) -> Result<Proposal, Refusal> {
        let subject = self.check(world)?;
        let mut plan = self.change.plan(subject)?;
        if plan.changes_nothing() {
            // What a plan leaves out is still worth a warning.
            plan.warnings.retain(|warning| {
                let is_of_what_is_left = plan.is_partial
                    && matches!(warning.id, WarningId::Pdb | WarningId::Unschedulable);
                is_of_what_is_left || matches!(warning.id, WarningId::Floor | WarningId::Emulated)
            });
            plan = Plan {
                notes: plan.notes,
                is_partial: plan.is_partial,
                left_out: plan.left_out,
                warnings: plan.warnings,
                ..Plan::new(subject, plan.summary, Vec::new())
            };
        }
        tell_the_impact(subject, &mut plan);
        let undone_by = what_undoes_writes(subject, &plan);
        plan.warnings.extend(undone_by);
        plan.follow_up
            .notes
            .extend(Note::of_writes(subject, &plan.writes));
        plan.details
            .extend(plan.follow_up.notes.iter().map(Note::to_string));
        if plan.writes.iter().any(Write::touches_template) {
            plan.follow_up.cause = CauseRecord::of(subject.rollout);
        }
        Ok(Proposal { intent: self, plan })
    }
}

fn tell_the_impact(subject: Subject, plan: &mut Plan) {
    let Some(impact) = plan.impact.clone() else {
        return;
    };
    if impact.is_an_outage() {
        let reference = subject.workload.reference();
        let outage = if plan.writes.iter().any(|write| write.replicas() == Some(0)) {
            format!("Outage: {reference} is left with no ready pod.")
        } else {
            format!("Outage: {reference} has no ready pod until a new one is.")
        };
        plan.warnings.insert(0, WarningId::Outage.says(outage));
    }
    for finding in &impact.findings.found {
        plan.warnings.push(finding.in_a_plan());
        if finding.id == FindingId::Cause(CauseId::Unserved) {
            plan.confirm_by_name = Some(plan.name.clone());
        }
    }
    let not_checked = impact.findings.not_checked.iter();
    plan.details
        .extend(not_checked.map(|it| format!("Not checked: {it}.")));
    let basis = impact.forecast.and_then(|it| it.shortest);
    plan.details
        .extend(basis.map(|(_, basis)| format!("The time rests on this: {basis}.")));
    match impact.quota {
        None => {}
        Some(fit) if fit.holds_pods_back() => plan.warn(WarningId::Quota, fit),
        Some(fit) => plan.note(fit),
    }
}
