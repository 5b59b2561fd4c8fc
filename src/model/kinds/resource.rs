//! What we watch, and where the API serves it.

use super::kind::Kind;
use super::spec::{ApiPath, HeldBy, Served};
use crate::model::objects::text::Text;
use crate::model::objects::uid::Uid;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Resource {
    Of(Kind),
    ControllerRevisions,
    Pods,
    Autoscalers,
    DisruptionBudgets,
    Quotas,
    /// These two add to what a pod takes of a quota, and are watched once there is a quota.
    LimitRanges,
    RuntimeClasses,
    /// Never watched. One is read when it is to be cordoned.
    Nodes,
    /// The Warnings.
    Events,
    /// A selector cannot name several reasons, so each has a watch of its own, which is opened once
    /// a pod needs it.
    NormalEvents(NormalReason),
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
    pub fn api(self) -> ApiPath {
        match self {
            Self::Of(kind) => kind.spec().api,
            Self::ControllerRevisions => ApiPath::new("apps", "v1", "controllerrevisions"),
            Self::Pods => ApiPath::new("", "v1", "pods"),
            Self::Autoscalers => ApiPath::new("autoscaling", "v2", "horizontalpodautoscalers"),
            Self::DisruptionBudgets => ApiPath::new("policy", "v1", "poddisruptionbudgets"),
            Self::Quotas => ApiPath::new("", "v1", "resourcequotas"),
            Self::LimitRanges => ApiPath::new("", "v1", "limitranges"),
            Self::RuntimeClasses => ApiPath::new("node.k8s.io", "v1", "runtimeclasses"),
            Self::Nodes => ApiPath::new("", "v1", "nodes"),
            Self::Events | Self::NormalEvents(_) => ApiPath::new("", "v1", "events"),
        }
    }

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
            Self::ControllerRevisions
            | Self::Autoscalers
            | Self::DisruptionBudgets
            | Self::Quotas
            | Self::LimitRanges
            | Self::RuntimeClasses
            | Self::Nodes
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
