//! The chosen pods, or all those on a node.

use super::cordon::leave_node;
use super::evict::Floor;
use super::plan::Replace;
use crate::actions::shared::cordoning::Cordoning;
use crate::actions::shared::field::{Field, Values};
use crate::actions::shared::form::{Fetch, Fetched, Form, NoPlan, Opened, Selection, only};
use crate::model::{Text, Uid, Workload};
use crate::plan::change::Intent;
use crate::plan::subject::Subject;

const FLOOR: &str = "Floor";
const CORDON: &str = "Cordon it";

#[derive(Debug)]
struct PodsForm(Vec<Uid>);

#[derive(Debug)]
struct NodeForm {
    node: Text,
    /// Absent until the server has answered.
    cordoning: Option<Cordoning>,
}

pub fn open(on: &Selection) -> Opened {
    Ok(match on.node.clone() {
        Some(node) => Box::new(NodeForm {
            node,
            cordoning: None,
        }),
        None => Box::new(PodsForm(on.pods.clone())),
    })
}

impl Form for PodsForm {
    fn title(&self) -> &'static str {
        "Replace pods"
    }

    fn fields(&self, subject: Subject) -> Vec<Field> {
        let takes_a_ready_pod = self
            .0
            .iter()
            .filter_map(|uid| subject.active_pod(*uid))
            .any(|pod| pod.ready);
        let is_at_the_floor = subject.rollout.pods.ready <= subject.rollout.floor;
        let choice = Field::choice(FLOOR, ["keep to it", "go under it"], 0);
        Vec::from_iter((takes_a_ready_pod && is_at_the_floor).then_some(choice))
    }

    fn intents(&mut self, values: &Values, subject: Subject) -> Result<Vec<Intent>, NoPlan> {
        let floor = if values.choice(FLOOR) == Some(1) {
            Floor::Ignored
        } else {
            Floor::Kept
        };
        only(
            subject,
            Replace {
                pods: self.0.clone(),
                floor,
                node: None,
            },
        )
    }
}

impl Form for NodeForm {
    fn title(&self) -> &'static str {
        "Replace a node's pods"
    }

    fn about(&self) -> Option<String> {
        Some(format!("node/{}", self.node))
    }

    fn fields(&self, subject: Subject) -> Vec<Field> {
        match self.cordoning {
            _ if subject.model.nodes.is_leaving(&self.node) => Vec::new(),
            Some(Cordoning::Possible(_)) => vec![Field::choice(CORDON, ["yes", "no"], 0)],
            _ => Vec::new(),
        }
    }

    fn intents(&mut self, values: &Values, subject: Subject) -> Result<Vec<Intent>, NoPlan> {
        let cordoning = match self.cordoning.clone() {
            None => return Err(NoPlan::Waiting("Asking whether you may cordon it")),
            Some(_) if values.choice(CORDON) == Some(1) => Cordoning::NotAsked,
            Some(cordoning) => cordoning,
        };
        Ok(leave_node(
            &self.node,
            cordoning,
            Floor::Kept,
            subject.world(),
        )?)
    }

    fn fetch(&self, _: &Workload) -> Option<Fetch> {
        Some(Fetch::Cordoning(self.node.clone()))
    }

    fn receive(&mut self, fetched: Fetched) {
        if let Fetched::Cordoning(cordoning) = fetched {
            self.cordoning = Some(cordoning);
        }
    }
}
