//! What is fetched when asked for and not kept: whole templates, and a pod's containers.

use super::clean::Text;
use super::template::Template;
use super::time::Time;
use serde_json::{Map, Value};

/// A workload's template as it stands, and every revision that it could go back to.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RevisionHistory {
    pub present: TemplateState,
    /// Newest first.
    pub revisions: Vec<StoredRevision>,
}

/// A workload's whole template and its annotations, at one resource version.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TemplateState {
    pub version: u64,
    pub summary: Template,
    pub template: Value,
    pub annotations: Map<String, Value>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StoredRevision {
    pub number: i64,
    pub name: Text,
    pub created: Time,
    pub images: Text,
    pub change_cause: Text,
    /// Without the label that the controller adds.
    pub template: Value,
    pub annotations: Map<String, Value>,
}

impl RevisionHistory {
    pub fn revision(&self, number: i64) -> Option<&StoredRevision> {
        self.revisions
            .iter()
            .find(|revision| revision.number == number)
    }

    /// The second-highest revision, as `kubectl rollout undo` chooses it.
    pub fn previous(&self) -> Option<&StoredRevision> {
        self.revisions.get(1)
    }
}

/// The containers of a pod, and the one whose logs to open first.
#[derive(Clone, Debug, PartialEq)]
pub struct ContainerChoice {
    pub names: Vec<Text>,
    pub first: usize,
}
