//! Cordoning a node, so that replacements go elsewhere.

use std::rc::Rc;

use super::evict::Floor;
use super::plan::{LeftNode, Replace};
use crate::actions::shared::cordoning::Cordoning;
use crate::model::{Ability, ObjectRef, Pod, Position, clean};
use crate::plan::Plan;
use crate::plan::change::{Change, Intent};
use crate::plan::refusal::{ChangedMeanwhile, Refusal, refuse};
use crate::plan::subject::{Subject, World};
use crate::plan::write::{FieldChange, Receipt, Write};

#[derive(Debug)]
pub struct SetCordon {
    pub node: ObjectRef,
    pub cordoned: bool,
}

impl Change for SetCordon {
    fn ability(&self) -> Ability {
        Ability::Replace
    }

    /// The write has a precondition of its own.
    fn stale(&self, _: Subject) -> Option<ChangedMeanwhile> {
        None
    }

    fn plan(&self, subject: Subject) -> Result<Plan, Refusal> {
        let (node, cordoned) = (self.node.name.clone(), self.cordoned);
        let verb = if cordoned { "cordon" } else { "uncordon" };
        let command = subject.command(&[verb, &node]);
        let field = FieldChange::new(&["spec", "unschedulable"], !cordoned, cordoned);
        let write = Write::Patch(self.node.clone(), vec![field]);
        let mut plan = Plan::new(subject, format!("{verb} node/{node}"), vec![write]);
        plan.commands.push(command);
        plan.is_prerequisite = cordoned;
        let position = |is_cordoned| Position::Cordon {
            node: node.clone(),
            is_cordoned,
        };
        plan.leave_a_note(subject, position(!cordoned), position(cordoned));
        if cordoned {
            plan.note(
                "No new pod of any namespace is scheduled on this node until it is uncordoned.",
            );
        }
        Ok(plan)
    }

    fn inverse(&self, _: &[Receipt]) -> Option<Rc<dyn Change>> {
        Some(Rc::new(Self {
            node: self.node.clone(),
            cordoned: !self.cordoned,
        }))
    }
}

/// The cordon, and then each workload's pods on the node, those in trouble first. A workload that
/// does not scale would only put its pod back there.
pub fn leave_node(
    node: &str,
    cordoning: Cordoning,
    floor: Floor,
    world: World,
) -> Result<Vec<Intent>, Refusal> {
    let mut found = Vec::new();
    for (workload, rollout) in world.model.rollouts() {
        let is_there = |pod: &&Pod| *pod.node == node && pod.is_active();
        let mut pods: Vec<&Pod> = rollout.all_pods(world.model).filter(is_there).collect();
        pods.sort_by_key(|pod| &pod.name);
        let can_move = workload.kind.can(Ability::Replace) && workload.kind.can(Ability::Scale);
        if can_move && !workload.deleting && !pods.is_empty() {
            found.push((workload.uid, pods));
        }
    }
    found.sort_by_key(|(_, pods)| pods.iter().all(|pod| pod.ready));
    let Some((first, _)) = found.first() else {
        return refuse(format!(
            "no workload here has a pod on node \"{node}\" that could move",
            node = clean(node)
        ));
    };
    let mut intents = Vec::new();
    let cordoning = if world.model.nodes.is_leaving(node) {
        Cordoning::Needless
    } else {
        cordoning
    };
    if let Cordoning::Possible(node) = cordoning.clone() {
        intents.push(Intent::new(
            *first,
            SetCordon {
                node,
                cordoned: true,
            },
        ));
    }
    for (workload, pods) in found {
        let pods = pods.iter().map(|pod| pod.uid).collect();
        let node = Some(LeftNode {
            name: node.into(),
            cordoning: cordoning.clone(),
        });
        intents.push(Intent::new(workload, Replace { pods, floor, node }));
    }
    Ok(intents)
}
