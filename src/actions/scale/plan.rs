//! Changing the replica count.

use std::fmt::{self, Display, Formatter};
use std::rc::Rc;
use std::time::Duration;

use super::result::ScaleDownResult;
use crate::actions::cost::outranked_in;
use crate::model::{Ability, Policy, Prediction, Time, Uid, count_of, name_list};
use crate::plan::change::Change;
use crate::plan::impact::Impact;
use crate::plan::kubectl::ShellCommand;
use crate::plan::refusal::{ChangedMeanwhile, Refusal, refuse};
use crate::plan::step::{Decision, Role, Step, StepProgress, Turn};
use crate::plan::subject::Subject;
use crate::plan::warning::WarningId;
use crate::plan::will_be_undone::what_undoes_replicas;
use crate::plan::write::{Receipt, Write};
use crate::plan::{Plan, Victims};

/// How long the controller gets to see a cost edit. It cannot say that it has.
const COST_SETTLE: Duration = Duration::from_secs(3);

#[derive(Debug)]
pub struct Scale {
    pub from: u32,
    pub to: u32,
    /// Skips the steps of TerminationComplete.
    pub at_once: bool,
}

impl Change for Scale {
    fn ability(&self) -> Ability {
        Ability::Scale
    }

    fn stale(&self, subject: Subject) -> Option<ChangedMeanwhile> {
        subject.replicas_moved(self.from, self.to)
    }

    fn plan(&self, subject: Subject) -> Result<Plan, Refusal> {
        let Self { from, to, at_once } = *self;
        let workload = subject.workload;
        let summary = format!(
            "scale {reference} {from} → {to}",
            reference = workload.reference()
        );
        let mut plan = Plan::new(
            subject,
            summary,
            vec![Write::scale(workload.object(), from, to)],
        );
        if from == to {
            return Ok(plan);
        }
        plan.commands.push(scale_command(subject, from, to));
        if to == 0 {
            plan.confirm_by_name = Some(workload.name.clone());
            plan.note("Every pod stops.");
        }
        let prediction = subject.predict(to);
        warn_of_broken_pods(subject, &prediction, &mut plan);
        self.describe_order(subject, &prediction, &mut plan);
        plan.impact = Some(Impact::of_scale(subject, to, &prediction));
        if prediction.removes_pods() {
            self.plan_victims(subject, prediction, &mut plan);
        } else if to > from
            && !at_once
            && waits_for_termination(subject)
            && instalment(subject, to) < to
        {
            let first = instalment(subject, to).max(from);
            plan.note(format!(
                "TerminationComplete: {first} now, and the rest as the {} end.",
                count_of(subject.rollout.pods.terminating, "terminating pod")
            ));
            plan.steps = vec![Step::decide(StepwiseScaleUp { from, to })];
        }
        plan.warnings
            .extend(what_undoes_replicas(subject, to, false));
        Ok(plan)
    }

    fn inverse(&self, stored: &[Receipt]) -> Option<Rc<dyn Change>> {
        scale_back(self.from, stored)
    }
}

impl Scale {
    fn describe_order(&self, subject: Subject, prediction: &Prediction, plan: &mut Plan) {
        let workload = subject.workload;
        match workload.ordinals() {
            Some(ordinals) if self.to < self.from => {
                if ordinals.ordered {
                    plan.note(
                        "Pods go one at a time, highest ordinal first, while the others are ready.",
                    );
                }
                if ordinals.deletes_claims {
                    plan.warn(
                        WarningId::DeletesClaims,
                        "Their PersistentVolumeClaims are deleted too.",
                    );
                }
            }
            Some(_) => {}
            None if !subject.rollout.has_old_pods() => {}
            None if workload.kind.is_deployment() => {
                plan.note("Mid-rollout, the controller spreads the change:");
                for resize in &prediction.resizes {
                    let mut share =
                        format!("  {} {} → {}", resize.name, resize.from, resize.shared);
                    if resize.shared != resize.to {
                        share += &format!(", then {} as the rollout goes on", resize.to);
                    }
                    plan.note(share);
                }
            }
            None => plan.note(format!(
                "Mid-rollout, the {}'s controller decides which revision changes, and when.",
                workload.kind.name()
            )),
        }
    }

    fn plan_victims(&self, subject: Subject, shown: Prediction, plan: &mut Plan) {
        plan.victims = Some(Victims {
            certain: subject.names(&shown.certain),
            tied: subject.names(&shown.tied),
            from_tied: shown.from_tied,
        });
        plan.steps.clear();
        if subject.workload.kind.can(Ability::Cost) {
            plan.warnings.extend(outranked_in(subject, &shown));
            if self.to > 0 && costs_settle_at(subject) > subject.now {
                plan.note(
                    "A deletion cost was just edited, so this first waits up to 4 s for the \
                     controller to see it.",
                );
                plan.steps.push(Step::decide(CostsSettling));
            }
        }
        let (from, to, shown_at) = (self.from, self.to, subject.now);
        plan.steps.push(Step::decide(ScaleDown {
            from,
            to,
            shown,
            shown_at,
        }));
    }
}

/// From the last count that was stored, back to `original`.
pub fn scale_back(original: u32, stored: &[Receipt]) -> Option<Rc<dyn Change>> {
    let reached = stored
        .iter()
        .rev()
        .find_map(|receipt| receipt.write.replicas())?;
    Some(Rc::new(Scale {
        from: reached,
        to: original,
        at_once: false,
    }))
}

pub fn scale_command(subject: Subject, from: u32, to: u32) -> ShellCommand {
    let (current, replicas) = (
        format!("--current-replicas={from}"),
        format!("--replicas={to}"),
    );
    subject.command(&["scale", &subject.workload.reference(), &current, &replicas])
}

/// An ordered StatefulSet waits for every pod that stays. Of those that go, it
/// passes over only one that is not ready.
fn warn_of_broken_pods(subject: Subject, prediction: &Prediction, plan: &mut Plan) {
    let broken = subject.broken_ordered_pods().into_iter();
    let (going, mut blocking): (Vec<Uid>, Vec<Uid>) =
        broken.partition(|pod| prediction.allows(*pod));
    if going.len() > 1 {
        blocking.extend(going);
    }
    let mut names = subject.names(&blocking);
    names.sort();
    if !names.is_empty() {
        plan.warn(
            WarningId::BrokenPod,
            format!(
                "This waits on pods that are not ready: {}. A StatefulSet scales in order.",
                name_list(&names, 4)
            ),
        );
    }
}

/// Waits until the controller has had time to see recent cost edits.
#[derive(Debug)]
pub struct CostsSettling;

impl Decision for CostsSettling {
    fn role(&self) -> Role {
        Role::Prepares
    }

    fn decide(&self, subject: Subject, _: StepProgress) -> Result<Turn, Refusal> {
        let has_settled = subject.now >= costs_settle_at(subject);
        Ok(if has_settled {
            Turn::Next(Vec::new())
        } else {
            Turn::Wait
        })
    }
}

impl Display for CostsSettling {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "giving the controller time to see the cost")
    }
}

fn costs_settle_at(subject: Subject) -> Time {
    let timeline = subject.model.timeline(subject.workload.uid);
    let seen = timeline.and_then(|timeline| timeline.cost_edited);
    // Edits from before we started show only in managed fields, whose times are
    // rounded down to the second.
    let pods = subject.rollout.all_pods(subject.model);
    let recorded = pods
        .filter_map(|pod| pod.cost.as_ref()?.manager.as_ref()?.at)
        .max();
    let recorded = recorded.map(|at| at + Duration::from_secs(1));
    seen.or(recorded).unwrap_or_default() + COST_SETTLE
}

/// Sends the scale-down, unless it could now take a pod that was not shown.
#[derive(Debug)]
pub struct ScaleDown {
    from: u32,
    to: u32,
    shown: Prediction,
    shown_at: Time,
}

impl Decision for ScaleDown {
    fn role(&self) -> Role {
        Role::Prepares
    }

    fn decide(&self, subject: Subject, _: StepProgress) -> Result<Turn, Refusal> {
        subject.expect_replicas(self.from)?;
        let fresh = subject.predict(self.to);
        // Pods tie for a moment whenever one nears the end of an age bucket.
        // Only ties that a change of the pods has brought are news.
        let with_ages_as_shown = Subject {
            now: self.shown_at,
            ..subject
        }
        .predict(self.to);
        let newly_tied = fresh
            .tied
            .iter()
            .filter(|pod| with_ages_as_shown.allows(**pod));
        let mut surprises: Vec<Uid> = fresh.certain.iter().chain(newly_tied).copied().collect();
        surprises.retain(|pod| !self.shown.allows(*pod));
        if !surprises.is_empty() && self.to > 0 {
            return refuse(format!(
                "the pods changed meanwhile, and it would now take {}",
                name_list(&subject.names(&surprises), 3)
            ));
        }
        let mut then = vec![Step::Confirm];
        // Other kinds take their pods in their own time.
        if subject.workload.kind.can(Ability::Remove) {
            then.push(Step::decide(ScaleDownResult::begin(
                subject,
                &fresh,
                Vec::new(),
            )));
        }
        Ok(Turn::Send(
            Write::scale(subject.workload.object(), self.from, self.to),
            then,
        ))
    }
}

impl Display for ScaleDown {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "checking")
    }
}

/// Scales up as far as the terminating pods leave room, until it is at `to`.
#[derive(Debug)]
pub struct StepwiseScaleUp {
    pub from: u32,
    pub to: u32,
}

impl Decision for StepwiseScaleUp {
    fn role(&self) -> Role {
        Role::Postpones
    }

    fn decide(&self, subject: Subject, progress: StepProgress) -> Result<Turn, Refusal> {
        let Self { from, to } = *self;
        subject.expect_replicas(from)?;
        let next = if progress.skips_the_wait {
            to
        } else {
            instalment(subject, to)
        };
        if next <= from {
            return Ok(Turn::Wait);
        }
        let mut then = vec![Step::Confirm];
        if next < to {
            then.push(Step::decide(Self { from: next, to }));
        }
        Ok(Turn::Send(
            Write::scale(subject.workload.object(), from, next),
            then,
        ))
    }
}

impl Display for StepwiseScaleUp {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(
            out,
            "at {} of {}, waiting for terminating pods to leave",
            self.from, self.to
        )
    }
}

/// Where the server has the native field, its controller makes the steps.
fn waits_for_termination(subject: Subject) -> bool {
    subject.workload.kind.is_deployment()
        && subject.workload.native_policy.is_none()
        && subject.rollout.policy != Policy::TerminationStarted
}

/// The most replicas, up to `target`, that keep the footprint within the budget
/// at `target`.
fn instalment(subject: Subject, target: u32) -> u32 {
    let Subject {
        workload, rollout, ..
    } = subject;
    let live = workload.strategy_fields.strategy;
    let budgeted = rollout.policy.limits(live);
    let surging = if rollout.has_old_pods() {
        live.step(target).surge
    } else {
        0
    };
    let spare = budgeted.step(target).surge.saturating_sub(surging);
    target.saturating_sub(rollout.pods.terminating.saturating_sub(spare))
}
