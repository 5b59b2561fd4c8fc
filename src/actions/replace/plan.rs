//! Replacing chosen pods: evict, and await each replacement. The replica count stays.

use std::collections::HashSet;
use std::fmt::{self, Display, Formatter};
use std::rc::Rc;
use std::time::Duration;

use crate::model::{Ability, Class, DisruptionBudget, Pod, Text, Uid, count_of, name_list};
use crate::plan::change::Change;
use crate::plan::impact::Impact;
use crate::plan::refusal::{ChangedMeanwhile, Refusal, refuse};
use crate::plan::step::{Decision, Ending, Report, Role, Step, StepProgress, Turn};
use crate::plan::subject::Subject;
use crate::plan::warning::WarningId;
use crate::plan::will_be_undone::eviction_refused_by;
use crate::plan::write::{Receipt, Write};
use crate::plan::{Plan, quota_fit};

/// Long enough for a new node. The grace period comes on top.
pub const READY_TIMEOUT: Duration = Duration::from_secs(600);
/// For a disruption budget to count the last replacement.
const BUDGET_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Debug)]
pub struct Replace {
    pub pods: Vec<Uid>,
    pub at_floor: AtFloor,
    /// The node that should have been cordoned, and why it cannot be.
    pub uncordoned: Option<(Text, Text)>,
}

/// What becomes of a ready pod that the floor cannot spare.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AtFloor {
    Refuse,
    Leave,
    GoUnder,
}

impl Change for Replace {
    fn ability(&self) -> Ability {
        Ability::Replace
    }

    /// Each eviction is decided afresh.
    fn stale(&self, _: Subject) -> Option<ChangedMeanwhile> {
        None
    }

    fn plan(&self, subject: Subject) -> Result<Plan, Refusal> {
        let Subject {
            workload, rollout, ..
        } = subject;
        let (mut ready, unready) = by_readiness(subject, &self.pods);
        if ready.is_empty() && unready.is_empty() {
            return refuse("the chosen pods are already terminating or finished");
        }
        let (reference, floor) = (workload.reference(), rollout.floor);
        let mended = (rollout.pods.ready + unready.len() as u32).min(workload.desired);
        let ready_by_then = mended.max(rollout.pods.ready);
        let of_floor = match self.at_floor {
            // Whoever names a node has not chosen to take a workload's last ready pod.
            AtFloor::Leave if !ready.is_empty() && ready_by_then <= floor.max(1) => {
                let pods = names(&std::mem::take(&mut ready));
                Some(format!(
                    "Left in place, since the floor of {} can spare no ready pod: {}.",
                    floor.max(1),
                    name_list(&pods, 3)
                ))
            }
            AtFloor::Leave => None,
            _ if ready.is_empty() || ready_by_then > floor => None,
            AtFloor::Refuse => return Err(under_the_floor(subject)),
            AtFloor::GoUnder => Some(format!(
                "This leaves {ready} ready, under the floor of {floor}, until the replacement is \
                 ready.",
                ready = ready_by_then - 1
            )),
        };

        let chosen = [&*unready, &*ready].concat();
        let summary = match *chosen {
            [] => format!("replace no pod of {reference}"),
            _ => format!("replace {} of {reference}", name_list(&names(&chosen), 3)),
        };
        let evictions = chosen.iter().map(|pod| evict(subject, pod));
        let mut plan = Plan::new(subject, summary, evictions.collect());
        if let Some(message) = of_floor {
            plan.is_partial = self.at_floor == AtFloor::Leave;
            plan.warn(WarningId::Floor, message);
        }
        if chosen.is_empty() {
            return Ok(plan);
        }
        let is_the_last = !ready.is_empty() && ready_by_then == 1;
        plan.confirm_by_name = is_the_last.then(|| workload.name.clone());
        // Ready pods go one at a time, once the others have been replaced.
        let fewest = match *ready {
            [] => rollout.pods.ready,
            _ => rollout.pods.ready.min(ready_by_then - 1),
        };
        let quota = quota_fit::of_replacement(subject);
        plan.impact = Some(Impact::new(subject, fewest, quota));
        plan.action = Some(format!("replace {}", count_of(chosen.len(), "pod")));
        plan.note(
            "The replica count stays the same. Ready pods go one at a time, each once the last \
             replacement is ready.",
        );
        if !ready.is_empty()
            && let Some(budget) = spent_budget(subject)
        {
            plan.warnings.push(eviction_refused_by(budget));
        }
        if let Some((node, why)) = self.uncordoned.clone() {
            let cordon = subject.command(&["cordon", &node]);
            plan.warn(
                WarningId::Cordon,
                format!(
                    "You cannot cordon {node}, so replacements can land on it again: {why}. \
                     Ask someone with that right to first run: {cordon}"
                ),
            );
        }
        let delete = |pod: &&Pod| subject.command(&["delete", "pod", &pod.name, "--wait=false"]);
        plan.commands = chosen.iter().map(delete).collect();
        if !ready.is_empty() {
            plan.details.push(
                "This kubectl command ignores the floor and any PodDisruptionBudget, and does \
                 not wait."
                    .into(),
            );
        }
        plan.steps = vec![Step::decide(NextEviction {
            pods: chosen.iter().map(|pod| pod.uid).collect(),
            may_go_under: self.at_floor == AtFloor::GoUnder,
        })];
        Ok(plan)
    }

    fn inverse(&self, _: &[Receipt]) -> Option<Rc<dyn Change>> {
        None
    }
}

/// Of those that are still active: the ready, and the others.
fn by_readiness<'a>(subject: Subject<'a>, pods: &[Uid]) -> (Vec<&'a Pod>, Vec<&'a Pod>) {
    let active = pods.iter().filter_map(|uid| subject.active_pod(*uid));
    active.partition(|pod| pod.ready)
}

fn names(pods: &[&Pod]) -> Vec<String> {
    pods.iter().map(|pod| pod.name.to_string()).collect()
}

fn evict(subject: Subject, pod: &Pod) -> Write {
    Write::Evict(subject.workload.pod_object(pod))
}

fn under_the_floor(subject: Subject) -> Refusal {
    let (reference, floor) = (subject.workload.reference(), subject.rollout.floor);
    Refusal(format!(
        "evicting a ready pod would take {reference} under its floor of {floor}. \
         Allow it with --under-floor"
    ))
}

fn spent_budget(subject: Subject<'_>) -> Option<&DisruptionBudget> {
    let mut budgets = subject.model.disruption_budgets_of(subject.workload);
    budgets.find(|budget| budget.disruptions_allowed == 0)
}

/// Pods that serve nothing go together. Ready ones go singly.
#[derive(Debug)]
pub struct NextEviction {
    pods: Vec<Uid>,
    may_go_under: bool,
}

impl Decision for NextEviction {
    fn role(&self) -> Role {
        Role::Prepares
    }

    fn decide(&self, subject: Subject, progress: StepProgress) -> Result<Turn, Refusal> {
        let Subject {
            workload,
            rollout,
            model,
            ..
        } = subject;
        let (mut rest, mut batch) = by_readiness(subject, &self.pods);
        if batch.is_empty() && !rest.is_empty() {
            let breaks_the_floor = rollout.pods.ready <= rollout.floor && !self.may_go_under;
            let may_pass = progress.has_written && progress.waited < BUDGET_TIMEOUT;
            if may_pass && (breaks_the_floor || spent_budget(subject).is_some()) {
                return Ok(Turn::Wait);
            } else if breaks_the_floor {
                return Err(under_the_floor(subject));
            }
            batch.push(rest.remove(0));
        }
        let Some((first, others)) = batch.split_first() else {
            return Ok(Turn::Next(Vec::new()));
        };
        let mut then: Vec<Step> = others
            .iter()
            .map(|pod| Step::Send(evict(subject, pod)))
            .collect();
        then.push(Step::Confirm);
        then.push(Step::decide(ReadyReplacements {
            evicted: batch.iter().map(|pod| pod.uid).collect(),
            known: rollout.all_pods(model).map(|pod| pod.uid).collect(),
            desired: workload.desired,
        }));
        if !rest.is_empty() {
            let pods = rest.iter().map(|pod| pod.uid).collect();
            then.push(Step::decide(Self { pods, ..*self }));
        }
        Ok(Turn::Send(evict(subject, first), then))
    }
}

impl Display for NextEviction {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(
            out,
            "waiting until the floor and the disruption budget can spare a pod"
        )
    }
}

#[derive(Debug)]
pub struct ReadyReplacements {
    pub evicted: Vec<Uid>,
    /// Every pod that there was before the evictions.
    known: HashSet<Uid>,
    desired: u32,
}

impl Decision for ReadyReplacements {
    fn role(&self) -> Role {
        Role::Observes
    }

    fn decide(&self, subject: Subject, progress: StepProgress) -> Result<Turn, Refusal> {
        let Subject {
            workload, rollout, ..
        } = subject;
        let new = subject
            .active_pods()
            .filter(|pod| !self.known.contains(&pod.uid));
        let (ready, unready): (Vec<&Pod>, Vec<&Pod>) = new.partition(|pod| pod.ready);
        // Someone who scales down meanwhile wants fewer of them.
        let unwanted = self.desired.saturating_sub(workload.desired) as usize;
        let failing = unready
            .iter()
            .find(|pod| rollout.class_of(pod) == Class::Failing);
        // An eviction first shows as a condition, on a pod that still counts as ready.
        let have_left = self
            .evicted
            .iter()
            .all(|pod| subject.active_pod(*pod).is_none());
        let are_replaced = ready.len() + unwanted >= self.evicted.len() || rollout.available;
        let (ending, message) = if have_left && are_replaced && ready.is_empty() {
            (Ending::Done, "no replacement is needed".into())
        } else if have_left && are_replaced {
            (
                Ending::Done,
                format!("ready in its place: {}", name_list(&names(&ready), 4)),
            )
        } else if let Some(pod) = failing {
            let cause = rollout
                .causes
                .first()
                .map(|it| format!(": {}", it.message()));
            (
                Ending::Failed,
                format!(
                    "the replacement {} is failing too{}",
                    pod.name,
                    cause.unwrap_or_default()
                ),
            )
        } else if progress.waited > READY_TIMEOUT + rollout.grace {
            (
                Ending::TimedOut,
                format!(
                    "no replacement was ready within {} minutes",
                    READY_TIMEOUT.as_secs() / 60
                ),
            )
        } else {
            return Ok(Turn::Wait);
        };
        let report = Report {
            line: message.to_string(),
            ending,
            went: Vec::new(),
        };
        Ok(Turn::Report(report, Vec::new()))
    }
}

impl Display for ReadyReplacements {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(
            out,
            "waiting for {} to be ready",
            count_of(self.evicted.len(), "replacement")
        )
    }
}
