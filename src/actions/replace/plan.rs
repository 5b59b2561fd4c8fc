//! The plan for replacing chosen pods: which are evicted, which get a new pod first, and which
//! stay. The replica count ends where it began.

use std::rc::Rc;

use super::evict::{Floor, ReadyPod, UnreadyPods, by_readiness, names, on_their_way};
use super::extra_pod::{ExtraPod, NO_OTHER_NODE, Removal, hold_the_autoscaler, one_more_replica};
use super::new_pod_first::NewPodFirst;
use crate::actions::cost::{CostEdit, cost_below, cost_command};
use crate::actions::scale::plan::scale_command;
use crate::actions::shared::cordoning::Cordoning;
use crate::actions::shared::eviction::{
    EvictionRefusal, budgets_over, command_to_end, end, explain_deletions, explain_notices,
};
use crate::model::{Ability, Pod, Text, Uid, count_of, name_list};
use crate::plan::change::Change;
use crate::plan::impact::Impact;
use crate::plan::new_pods::has_nowhere_to_go;
use crate::plan::refusal::{ChangedMeanwhile, Refusal, refuse};
use crate::plan::step::Step;
use crate::plan::subject::Subject;
use crate::plan::warning::WarningId;
use crate::plan::will_be_undone::autoscalers_unread;
use crate::plan::write::{Receipt, Write};
use crate::plan::{Plan, quota_fit};

const SAME_COUNT: &str = "The replica count stays the same. Ready pods go one at a time, each \
     once the last replacement is ready.";

const UNDER_FLOOR: &str = "--under-floor evicts it all the same";

#[derive(Debug)]
pub struct Replace {
    pub pods: Vec<Uid>,
    pub floor: Floor,
    /// Set where a node was chosen, and not its pods. What cannot move is then left, and the rest
    /// goes ahead.
    pub node: Option<LeftNode>,
}

#[derive(Clone, Debug)]
pub struct LeftNode {
    pub name: Text,
    pub cordoning: Cordoning,
}

/// What becomes of a ready pod.
enum Way {
    Evict(Floor),
    NewPodFirst {
        because: String,
        extra: Box<ExtraPod>,
    },
    Stays {
        id: WarningId,
        why: String,
    },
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
        let (ready, unready) = by_readiness(subject, &self.pods);
        if ready.is_empty() && unready.is_empty() {
            return refuse("the chosen pods are already terminating or finished");
        }
        let failing = unready.len() as u32 + on_their_way(subject);
        let mended = failing.min(workload.desired.saturating_sub(rollout.pods.ready));

        let mut plan = Plan::new(subject, "", Vec::new());
        plan.writes
            .extend(unready.iter().map(|pod| end(subject, pod)));
        plan.commands
            .extend(unready.iter().map(|pod| command_to_end(subject, pod)));
        let pods = unready.iter().map(|pod| pod.uid).collect();
        plan.steps = vec![Step::decide(UnreadyPods {
            pods,
            floor: self.floor,
        })];
        plan.impact = Some(Impact::new(
            subject,
            rollout.pods.ready,
            quota_fit::of_replacement(subject),
        ));
        explain_deletions(subject, &unready, &mut plan);

        if !unready.is_empty() {
            plan.note(SAME_COUNT);
        }

        let mut moved = unready;
        for pod in ready {
            match self.way_for(subject, pod, mended) {
                Way::Stays { why, .. } if self.node.is_none() => return refuse(why),
                Way::Stays { id, why } => {
                    plan.is_partial = true;
                    plan.warn(id, format!("Left on the node: {why}."));
                    continue;
                }
                Way::Evict(floor) => plan_an_eviction(subject, pod, floor, mended, &mut plan),
                Way::NewPodFirst { because, extra } => {
                    plan.note(format!(
                        "A new pod starts first, because {because}. The count goes to {} and back.",
                        workload.desired + 1
                    ));
                    self.plan_a_new_pod(subject, pod, *extra, &mut plan);
                }
            }
            moved.push(pod);
        }
        plan.notes.dedup();
        plan.details.dedup();
        plan.warnings.dedup_by(|a, b| a.message == b.message);
        let reference = workload.reference();
        if moved.is_empty() {
            plan.summary = format!("replace no pod of {reference}");
            return Ok(plan);
        }
        plan.summary = format!("replace {} of {reference}", name_list(&names(&moved), 3));
        plan.action = Some(format!("replace {}", count_of(moved.len(), "pod")));
        explain_notices(&moved, &mut plan);
        self.warn_of_no_cordon(subject, &mut plan);
        Ok(plan)
    }

    fn inverse(&self, _: &[Receipt]) -> Option<Rc<dyn Change>> {
        None
    }
}

impl Replace {
    /// `mended` more pods will be ready by its turn.
    fn way_for(&self, subject: Subject, pod: &Pod, mended: u32) -> Way {
        let (floor, ready) = (subject.rollout.floor, subject.rollout.pods.ready + mended);
        let left = self.node.as_ref().map(|node| node.name.as_str());
        let (id, because) = match EvictionRefusal::of(subject, pod) {
            Some(several @ EvictionRefusal::SeveralBudgets(_)) => {
                let why = format!(
                    "{}. Change a selector, so that only one covers it",
                    several.words()
                );
                return Way::Stays {
                    id: WarningId::Pdb,
                    why,
                };
            }
            refusal if self.floor == Floor::Kept && has_nowhere_to_go(subject, Some(pod), left) => {
                let rest = refusal.map_or(UNDER_FLOOR.into(), |it| it.words());
                return Way::Stays {
                    id: WarningId::Unschedulable,
                    why: format!("{NO_OTHER_NODE}. {rest}"),
                };
            }
            Some(EvictionRefusal::NoRoom(budget))
                if budget.is_observed && !budget.would_have_room(mended, 0) =>
            {
                (
                    WarningId::Pdb,
                    "its disruption budget cannot spare one".into(),
                )
            }
            _ if self.floor == Floor::Ignored || ready > floor.max(1) => {
                return Way::Evict(self.floor);
            }
            _ if ready > floor => (WarningId::Floor, "this is its last ready pod".into()),
            _ => (
                WarningId::Floor,
                format!("an eviction would take it under its floor of {floor}"),
            ),
        };
        let why_not = match ExtraPod::for_pod(subject, pod, mended) {
            Ok(extra) => {
                return Way::NewPodFirst {
                    because,
                    extra: Box::new(extra),
                };
            }
            Err(Refusal(why)) => why,
        };
        // Whoever names a node has not chosen to take a workload's last ready pod.
        if id == WarningId::Floor && ready > floor && self.node.is_none() {
            return Way::Evict(Floor::Ignored);
        }
        let mut why = format!("{because}, and a new pod cannot start first: {why_not}");
        if id == WarningId::Floor {
            why += &format!(". {UNDER_FLOOR}");
        } else if let Some(refusal) = EvictionRefusal::of(subject, pod) {
            why += &format!(". {}", refusal.words());
        }
        Way::Stays { id, why }
    }

    fn plan_a_new_pod(&self, subject: Subject, pod: &Pod, extra: ExtraPod, plan: &mut Plan) {
        let workload = subject.workload;
        let (from, to) = (workload.desired, workload.desired + 1);
        let cost = CostEdit::new(pod, Some(cost_below(subject.active_pods())));
        plan.writes.extend([
            cost.write(subject, pod),
            Write::scale(workload.object(), from, to),
        ]);
        plan.commands.extend([
            cost_command(subject, [&*pod.name], cost.to.as_ref()),
            scale_command(subject, from, to),
        ]);
        let hold = hold_the_autoscaler(subject, to);
        plan.commands
            .extend(hold.as_ref().map(|it| it.command.clone()));
        plan.commands
            .push(subject.command(&["rollout", "status", &workload.reference()]));
        plan.details.extend(
            budgets_over(subject, pod)
                .iter()
                .map(|it| format!("{}.", it.describe())),
        );
        if let Some(change) = one_more_replica(subject) {
            let can_be_removed = EvictionRefusal::of(subject, pod).is_none()
                && subject.model.autoscaler_of(workload).is_none();
            let (verb, command) = match can_be_removed {
                true => ("finish it", subject.own_command(&["remove", &pod.name])),
                false => (
                    "take it back",
                    subject.own_command(&["revert", &workload.reference()]),
                ),
            };
            plan.note(format!(
                "A scale still stands: {}. If an interrupted replace left that, {verb} with: \
                 {command}",
                change.what()
            ));
        }
        if extra.removal == Removal::Eviction {
            plan.writes.push(end(subject, pod));
            plan.commands.push(command_to_end(subject, pod));
        }
        plan.writes.push(Write::scale(workload.object(), to, from));
        plan.commands
            .extend(hold.as_ref().map(|it| it.cleanup.command.clone()));
        plan.commands.push(scale_command(subject, to, from));
        if hold.is_some() {
            plan.warn(
                WarningId::Hpa,
                format!(
                    "Its HPA's minimum is raised to {to} meanwhile, so that the new pod stays."
                ),
            );
        } else if let Some(why) = autoscalers_unread(subject.model) {
            plan.warn(
                WarningId::HpaUnknown,
                format!(
                    "An autoscaler may take the new pod away. Whether there is one is unknown, \
                 because {why}."
                ),
            );
        }
        let fewest_ready = plan.impact.as_ref().map_or(from, |it| it.fewest_ready);
        plan.impact = Some(Impact {
            fewest_ready,
            // That of one scale-up would leave out the rest of the plan.
            forecast: None,
            ..extra.impact
        });
        plan.steps.push(Step::decide(NewPodFirst {
            pod: pod.uid,
            replicas: from,
            removal: extra.removal,
            away_from: self.node.as_ref().map(|node| node.name.clone()),
        }));
    }

    fn warn_of_no_cordon(&self, subject: Subject, plan: &mut Plan) {
        let Some(LeftNode { name, cordoning }) = &self.node else {
            return;
        };
        let cordon = subject.command(&["cordon", name]);
        let message = match cordoning {
            Cordoning::NotAsked => {
                format!("Unless {name} is cordoned, replacements can land on it again.")
            }
            Cordoning::Impossible(why) => format!(
                "You cannot cordon {name}, so replacements can land on it again: {why}. Ask \
                 someone with that right to first run: {cordon}"
            ),
            Cordoning::Needless | Cordoning::Possible(_) => return,
        };
        plan.warn(WarningId::Cordon, message);
    }
}

fn plan_an_eviction(subject: Subject, pod: &Pod, kept: Floor, mended: u32, plan: &mut Plan) {
    let (floor, left) = (
        subject.rollout.floor,
        subject.rollout.pods.ready + mended - 1,
    );
    if left < floor {
        plan.warn(WarningId::Floor, format!("This leaves {left} ready, under the floor of {floor}, until the replacement is ready."));
    }
    if left == 0 {
        plan.confirm_by_name = Some(subject.workload.name.clone());
    }
    if let Some(impact) = &mut plan.impact {
        impact.fewest_ready = impact.fewest_ready.min(left);
    }
    plan.note(SAME_COUNT);
    plan.details.push(
        "The kubectl command keeps to any PodDisruptionBudget. It ignores the floor, and does \
         not wait."
            .into(),
    );
    plan.writes.push(end(subject, pod));
    plan.commands.push(command_to_end(subject, pod));
    plan.steps.push(ReadyPod::step(pod, kept));
}
