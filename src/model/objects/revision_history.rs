//! What is fetched when asked for and not kept: whole templates, annotations, and a pod's
//! containers.

use serde_json::{Map, Value};
use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::rc::Rc;

use super::selector::Selector;
use super::template::Template;
use super::text::Text;
use super::time::Time;
use super::workload::Workload;
use crate::model::kinds::kind::{Kind, ObjectRef};

/// What it takes to read a workload's history.
#[derive(Clone, Debug, PartialEq)]
pub struct HistoryQuery {
    pub workload: ObjectRef,
    pub kind: Kind,
    pub selector: Selector,
}

impl HistoryQuery {
    pub fn of(workload: &Workload) -> Self {
        Self {
            workload: workload.object(),
            kind: workload.kind,
            selector: workload.selector.clone(),
        }
    }
}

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
    pub summary: Rc<Template>,
    pub template: Value,
    pub annotations: Map<String, Value>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StoredRevision {
    pub number: i64,
    pub name: Text,
    pub created: Time,
    pub summary: Rc<Template>,
    pub change_cause: Text,
    /// Without the label that the controller adds.
    pub template: Value,
    pub annotations: Map<String, Value>,
}

/// A container, and where in the template it is.
pub struct TemplateContainer<'a> {
    pub name: &'a str,
    pub list: &'static str,
    pub index: usize,
    pub spec: &'a Value,
}

impl TemplateState {
    /// Init containers last.
    pub fn containers(&self) -> impl Iterator<Item = TemplateContainer<'_>> {
        ["containers", "initContainers"]
            .into_iter()
            .flat_map(|list| {
                let specs = self.template["spec"][list].as_array().into_iter().flatten();
                specs
                    .enumerate()
                    .map(move |(index, spec)| TemplateContainer {
                        name: spec["name"].as_str().unwrap_or_default(),
                        list,
                        index,
                        spec,
                    })
            })
    }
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

#[derive(Clone, Debug, PartialEq)]
pub struct Annotated {
    pub object: ObjectRef,
    pub annotations: BTreeMap<String, String>,
}

/// The last lines of a container's log.
#[derive(Clone, Debug, PartialEq)]
pub struct LogTail {
    pub lines: Vec<Text>,
    pub is_of_previous_run: bool,
}

impl LogTail {
    pub fn title(&self) -> &'static str {
        if self.is_of_previous_run {
            "last run's log"
        } else {
            "log"
        }
    }
}

/// The container whose log can say why it fails.
#[derive(Clone, Debug, PartialEq)]
pub struct LogSource {
    pub pod: ObjectRef,
    pub node: Text,
    pub container: Text,
    /// If so, it is the run before this one that matters.
    pub has_crashed: bool,
    /// Each one brings a new log.
    pub restarts: u32,
}

/// `container app of web-1 on node-a`.
impl Display for LogSource {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(
            out,
            "container {} of {} on {}",
            self.container, self.pod.name, self.node
        )
    }
}
