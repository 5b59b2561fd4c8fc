//! Which workloads a run is about.

use super::clean::Text;
use super::selector::Selector;
use super::workload::Workload;
use crate::model::kinds::Kind;

/// A workload as named on the command line. What is left out matches anything.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Target {
    pub kind: Option<Kind>,
    pub name: Option<Text>,
    /// For one of a scope that spans namespaces.
    pub namespace: Option<Text>,
    pub may_be_absent: bool,
}

impl Target {
    pub fn matches(&self, workload: &Workload) -> bool {
        self.name.as_ref().is_none_or(|name| *name == workload.name)
            && self.kind.is_none_or(|kind| kind == workload.kind)
            && self
                .namespace
                .as_ref()
                .is_none_or(|its| *its == workload.namespace)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scope {
    /// `None` is every namespace.
    pub namespace: Option<Text>,
    pub selector: Option<Selector>,
    /// Empty is every workload.
    pub targets: Vec<Target>,
    pub shows_finished_jobs: bool,
}

impl Scope {
    pub fn includes(&self, workload: &Workload) -> bool {
        self.targets.is_empty() || self.targets.iter().any(|target| target.matches(workload))
    }

    pub fn includes_kind(&self, kind: Kind) -> bool {
        self.targets.is_empty()
            || self
                .targets
                .iter()
                .any(|target| target.kind.is_none_or(|wanted| wanted == kind))
    }

    /// A finished Job is folded away unless it was asked for.
    pub fn folds(&self, workload: &Workload) -> bool {
        workload.is_finished_job() && !self.shows_finished_jobs && self.targets.is_empty()
    }
}
