//! The kinds of workload, and every resource that we watch.

use std::fmt::{self, Display, Formatter};

use super::spec::{Ability, ApiPath, Controller, CurrentRevision, HeldBy, KindSpec, Lack, Served};
use crate::model::objects::text::Text;
use crate::model::objects::uid::Uid;

macro_rules! kinds {
    ($($kind:ident in $spec:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Kind {
            $($kind,)*
        }

        impl Kind {
            pub const ALL: [Self; [$(Self::$kind),*].len()] = [$(Self::$kind),*];

            pub fn spec(self) -> &'static KindSpec {
                match self {
                    $(Self::$kind => &super::specs::$spec,)*
                }
            }
        }
    };
}

kinds! {
    Deployment in DEPLOYMENT,
    StatefulSet in STATEFUL_SET,
    DaemonSet in DAEMON_SET,
    Job in JOB,
    ReplicaSet in REPLICA_SET,
    ReplicationController in REPLICATION_CONTROLLER,
    DeploymentConfig in DEPLOYMENT_CONFIG,
    ArgoRollout in ARGO_ROLLOUT,
}

/// A kind, and why it cannot do what was asked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lacking {
    pub kind: Kind,
    pub lack: Lack,
}

impl Display for Lacking {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let why = match self.lack {
            Lack::ScalesByOrdinal => "scales down by ordinal, whichever pod you would choose",
            Lack::AlwaysWaits => "always waits for a pod to end before it replaces it",
            Lack::NoPause => "cannot be paused",
            Lack::NoPolicy => "has no replacement policy",
            Lack::OnePerNode => "runs one pod on each node, and does not scale",
            Lack::RunsToCompletion => "runs to completion, and does not scale",
            Lack::CountsEvictions => "counts an evicted pod as a failure",
            Lack::NoRollouts => "does not roll out",
            Lack::LeftTo(tool) => &format!(
                "can only be scaled, annotated and given costs here: use {tool} for the rest"
            ),
        };
        write!(out, "A {} {why}.", self.kind.name())
    }
}

impl Kind {
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }

    pub fn name(self) -> &'static str {
        self.spec().name
    }

    pub fn short_name(self) -> &'static str {
        self.spec().short_name
    }

    /// Whether it is its own, and only, revision.
    pub fn is_standalone(self) -> bool {
        self.spec().revisions == HeldBy::Itself
    }

    /// Whether its pods are its own, and not its revisions'.
    pub fn owns_pods_of_revisions(self) -> bool {
        matches!(self.spec().revisions, HeldBy::ControllerRevisions { .. })
    }

    /// If so, and they cannot be read, new pods cannot be told from old.
    pub fn knows_current_only_by_revisions(self) -> bool {
        self.spec().current == CurrentRevision::HighestNumber
    }

    pub fn is_deployment(self) -> bool {
        self.spec().controller == Controller::Deployment
    }

    pub fn check(self, ability: Ability) -> Result<(), Lacking> {
        let checked = self.spec().abilities.check(ability);
        checked.map_err(|lack| Lacking { kind: self, lack })
    }

    pub fn can(self, ability: Ability) -> bool {
        self.check(ability).is_ok()
    }
}

macro_rules! resources {
    ($($(#[$doc:meta])* $resource:ident at $path:expr,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Resource {
            Of(Kind),
            $($(#[$doc])* $resource,)*
            /// A selector cannot name several reasons, so each has a watch of its own, which is
            /// opened once a pod needs it.
            NormalEvents(NormalReason),
        }

        impl Resource {
            pub fn all() -> impl Iterator<Item = Self> {
                let workloads = Kind::ALL.map(Self::Of).into_iter();
                let normal_events = NormalReason::ALL.map(Self::NormalEvents);
                workloads.chain([$(Self::$resource),*]).chain(normal_events)
            }

            pub fn api(self) -> ApiPath {
                match self {
                    Self::Of(kind) => kind.spec().api,
                    $(Self::$resource => $path,)*
                    Self::NormalEvents(_) => Self::Events.api(),
                }
            }
        }
    };
}

resources! {
    ControllerRevisions at ApiPath::new("apps", "v1", "controllerrevisions"),
    Pods at ApiPath::new("", "v1", "pods"),
    Services at ApiPath::new("", "v1", "services"),
    Autoscalers at ApiPath::new("autoscaling", "v2", "horizontalpodautoscalers"),
    DisruptionBudgets at ApiPath::new("policy", "v1", "poddisruptionbudgets"),
    Quotas at ApiPath::new("", "v1", "resourcequotas"),
    /// These two add to what a pod takes of a quota, and are watched once there is a quota.
    LimitRanges at ApiPath::new("", "v1", "limitranges"),
    RuntimeClasses at ApiPath::new("node.k8s.io", "v1", "runtimeclasses"),
    /// They are watched last, and nothing that is shown of a workload waits for them.
    Nodes at ApiPath::new("", "v1", "nodes"),
    /// These six are never watched. Each object is read by its name.
    Claims at ApiPath::new("", "v1", "persistentvolumeclaims"),
    ConfigMaps at ApiPath::new("", "v1", "configmaps"),
    Applications at ApiPath::new("argoproj.io", "v1alpha1", "applications"),
    ApplicationSets at ApiPath::new("argoproj.io", "v1alpha1", "applicationsets"),
    Kustomizations at ApiPath::new("kustomize.toolkit.fluxcd.io", "v1", "kustomizations"),
    HelmReleases at ApiPath::new("helm.toolkit.fluxcd.io", "v2", "helmreleases"),
    /// The Warnings.
    Events at ApiPath::new("", "v1", "events"),
}

/// The Normal Events that say whether help is coming.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum NormalReason {
    TriggeredScaleUp,
    NotTriggerScaleUp,
    Nominated,
    SuccessfulAttachVolume,
}

impl NormalReason {
    pub const ALL: [Self; 4] = [
        Self::TriggeredScaleUp,
        Self::NotTriggerScaleUp,
        Self::Nominated,
        Self::SuccessfulAttachVolume,
    ];
    pub const ABOUT_NODES: [Self; 3] = [
        Self::TriggeredScaleUp,
        Self::NotTriggerScaleUp,
        Self::Nominated,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::TriggeredScaleUp => "TriggeredScaleUp",
            Self::NotTriggerScaleUp => "NotTriggerScaleUp",
            Self::Nominated => "Nominated",
            Self::SuccessfulAttachVolume => "SuccessfulAttachVolume",
        }
    }
}

impl Resource {
    pub fn group(self) -> &'static str {
        self.api().group
    }

    pub fn plural(self) -> &'static str {
        self.api().plural
    }

    /// `deployment`, as kubectl takes it.
    pub fn singular(self) -> &'static str {
        self.plural().trim_end_matches('s')
    }

    pub fn is_namespaced(self) -> bool {
        !matches!(self, Self::Nodes | Self::RuntimeClasses)
    }

    /// Whether it makes up workloads, as opposed to standing beside them.
    pub fn feeds_the_counts(self) -> bool {
        matches!(self, Self::Of(_) | Self::ControllerRevisions | Self::Pods)
    }

    fn served(self) -> Served {
        match self {
            Self::Of(kind) => kind.spec().served,
            Self::Pods => Served::Required,
            Self::Applications
            | Self::ApplicationSets
            | Self::Kustomizations
            | Self::HelmReleases => Served::AddOn,
            Self::ControllerRevisions
            | Self::Services
            | Self::Autoscalers
            | Self::DisruptionBudgets
            | Self::Quotas
            | Self::LimitRanges
            | Self::RuntimeClasses
            | Self::Nodes
            | Self::Claims
            | Self::ConfigMaps
            | Self::Events
            | Self::NormalEvents(_) => Served::BuiltIn,
        }
    }

    pub fn is_add_on(self) -> bool {
        self.served() == Served::AddOn
    }

    pub fn is_required(self) -> bool {
        self.served() == Served::Required
    }
}

impl Kind {
    pub fn resource(self) -> Resource {
        Resource::Of(self)
    }

    pub fn revision_resource(self) -> Resource {
        match self.spec().revisions {
            HeldBy::Itself => self.resource(),
            HeldBy::ReplicaSets { .. } => Resource::Of(Self::ReplicaSet),
            HeldBy::ReplicationControllers { .. } => Resource::Of(Self::ReplicationController),
            HeldBy::ControllerRevisions { .. } => Resource::ControllerRevisions,
        }
    }

    /// Whether objects of this kind can be the revisions of another.
    pub fn holds_revisions(self) -> bool {
        let mut others = Self::ALL.iter().filter(|other| **other != self);
        others.any(|other| other.revision_resource() == self.resource())
    }
}

/// One object, and not a later one of the same name.
#[derive(Clone, Debug, PartialEq)]
pub struct ObjectRef {
    pub resource: Resource,
    pub namespace: Text,
    pub name: Text,
    pub uid: Uid,
    /// If set, a write goes to this generation or not at all, and so needs no read first.
    pub as_of: Option<i64>,
}
