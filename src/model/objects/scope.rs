//! Which workloads a run is about.

use std::fmt::{self, Display, Formatter};

use super::selector::Selector;
use super::text::Text;
use super::workload::Workload;
use crate::model::kinds::kind::Kind;

/// A workload as named on the command line. What is left out matches anything.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Target {
    pub kind: Option<Kind>,
    pub name: Option<Text>,
    /// For one of a scope that spans namespaces.
    pub namespace: Option<Text>,
    pub lifetime: Lifetime,
}

/// What a manifest says of how long its workload exists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Lifetime {
    /// A Job may be deleted as soon as it ends.
    #[default]
    Unknown,
    UntilDeleted,
    /// Helm creates a hook only when it is due, and may delete it.
    HelmHook,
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

impl Display for Target {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let name = self
            .name
            .as_ref()
            .map(|name| format!(" \"{name}\""))
            .unwrap_or_default();
        write!(out, "{}{name}", self.kind.map_or("workload", Kind::name))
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

    /// If so, and each is found, no kind that cannot be read can hide one.
    pub fn names_each(&self) -> bool {
        !self.targets.is_empty() && self.targets.iter().all(|target| target.name.is_some())
    }

    pub fn includes_namespace(&self, namespace: &str) -> bool {
        let allows = |chosen: &Option<Text>| chosen.as_ref().is_none_or(|it| it == namespace);
        allows(&self.namespace)
            && (self.targets.is_empty() || self.targets.iter().any(|it| allows(&it.namespace)))
    }

    pub fn includes_kind(&self, kind: Kind) -> bool {
        self.targets.is_empty()
            || self
                .targets
                .iter()
                .any(|target| target.kind.is_none_or(|wanted| wanted == kind))
    }

    /// What a CronJob runs is no part of a release, unless it is asked for by name or as all Jobs.
    pub fn awaits(&self, workload: &Workload) -> bool {
        let asks_for_it = |target: &Target| {
            target.matches(workload) && (target.name.is_some() || self.targets.len() == 1)
        };
        !workload.is_a_scheduled_job() || self.targets.iter().any(asks_for_it)
    }

    /// A finished Job is folded away unless it was asked for.
    pub fn folds(&self, workload: &Workload) -> bool {
        workload.is_finished_job() && !self.shows_finished_jobs && self.targets.is_empty()
    }

    /// ` matching app=web`, for a sentence.
    pub fn matching(&self) -> String {
        self.selector
            .as_ref()
            .map(|selector| format!(" matching {selector}"))
            .unwrap_or_default()
    }

    /// `namespace shop`, for a sentence.
    pub fn place(&self) -> String {
        self.namespace
            .as_ref()
            .map_or("any namespace".into(), |namespace| {
                format!("namespace {namespace}")
            })
    }

    /// As short as the scope allows. A Deployment needs no kind, as on the command line.
    pub fn label(&self, workload: &Workload) -> String {
        let mut label = String::new();
        if self.namespace.is_none() {
            label += &format!("{}/", workload.namespace);
        }
        if !workload.kind.is_deployment() {
            label += &format!("{}/", workload.kind.short_name());
        }
        label + &workload.name
    }
}
