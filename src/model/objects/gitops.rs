//! The tool that deploys a workload, and the object in which that tool keeps its settings.

use serde_json::Value;
use std::fmt::{self, Display, Formatter};

use super::text::Text;
use crate::model::kinds::kind::{ObjectRef, Resource};

/// Either of these two annotations has this value to make Flux leave one object alone.
pub const FLUX_OFF: &str = "disabled";
pub const FLUX_RECONCILE: &str = "kustomize.toolkit.fluxcd.io/reconcile";
pub const FLUX_DRIFT_DETECTION: &str = "helm.toolkit.fluxcd.io/driftDetection";
/// On an Application that we have suspended. It is a stored format: see docs/reference.md.
pub const SAVED_SYNC_ANNOTATION: &str = "rollout-top/automated";

/// What a workload's own labels and annotations say of who deploys it.
#[derive(Clone, Debug, PartialEq)]
pub struct GitOps {
    pub tool: Tool,
    /// Of the tool's own object. Empty where the workload does not say.
    pub namespace: Text,
    pub name: Text,
    pub exemption: Option<Exemption>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tool {
    ArgoCd,
    FluxKustomization,
    FluxHelmRelease,
    Helm,
}

/// Why Flux does not correct this one object.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exemption {
    SwitchedOff,
    IfNotPresent,
    Ignored,
}

/// An Application, a Kustomization or a HelmRelease.
#[derive(Clone, Debug, PartialEq)]
pub struct GitOpsObject {
    pub object: ObjectRef,
    pub version: u64,
    pub sync: SyncMode,
    pub application: Option<Application>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SyncMode {
    /// Self-heal, or drift detection.
    CorrectsDrift,
    OnNewCommits,
    /// Or suspended.
    ByHand,
}

/// What only Argo CD's object has.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Application {
    /// `spec.syncPolicy.automated`.
    pub automated: Value,
    /// Our annotation, as it is stored.
    pub saved: Option<String>,
    pub is_syncing: bool,
    pub deploys_here: bool,
    /// Each by kind, namespace and name.
    pub resources: Vec<[Text; 3]>,
    /// What would switch automated sync on again.
    pub parent: Option<Parent>,
    /// `None` if the server was not asked.
    pub may_be_patched: Option<bool>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Parent {
    /// With its `ignoreApplicationDifferences`, if it could be read.
    ApplicationSet {
        name: Text,
        ignored: Option<Value>,
    },
    Other(GitOps),
}

impl Tool {
    /// The annotation on the workload that stops it.
    pub fn switch(self) -> Option<&'static str> {
        match self {
            Self::FluxKustomization => Some(FLUX_RECONCILE),
            Self::FluxHelmRelease => Some(FLUX_DRIFT_DETECTION),
            Self::ArgoCd | Self::Helm => None,
        }
    }

    pub fn resource(self) -> Option<Resource> {
        match self {
            Self::ArgoCd => Some(Resource::Applications),
            Self::FluxKustomization => Some(Resource::Kustomizations),
            Self::FluxHelmRelease => Some(Resource::HelmReleases),
            Self::Helm => None,
        }
    }
}

impl GitOps {
    pub fn is_switched_off(&self) -> bool {
        self.exemption == Some(Exemption::SwitchedOff)
    }

    /// As the `argocd` command takes it.
    pub fn qualified_name(&self) -> String {
        match self.tool {
            Tool::ArgoCd if !self.namespace.is_empty() => {
                format!("{}/{}", self.namespace, self.name)
            }
            _ => self.name.to_string(),
        }
    }
}

impl Display for GitOps {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let tool = match self.tool {
            Tool::ArgoCd => "Argo CD",
            Tool::FluxKustomization => "Flux Kustomization",
            Tool::FluxHelmRelease => "Flux HelmRelease",
            Tool::Helm => "Helm release",
        };
        let remark = match (self.exemption, self.tool) {
            (None, _) => "",
            (Some(Exemption::SwitchedOff), Tool::FluxHelmRelease) => " (drift detection disabled)",
            (Some(Exemption::SwitchedOff), _) => " (reconcile disabled)",
            (Some(Exemption::IfNotPresent), _) => " (IfNotPresent)",
            (Some(Exemption::Ignored), _) => " (Ignore)",
        };
        let name = format!("{tool} {}", self.qualified_name());
        write!(out, "{}{remark}", name.trim_end())
    }
}
