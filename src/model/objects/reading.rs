//! Objects that are not watched. Each is read by its name, while there is a reason to.

use super::gitops::{GitOps, GitOpsObject};
use super::manager::FieldManager;
use super::text::Text;
use super::time::Time;
use crate::model::kinds::kind::{ObjectRef, Resource};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ObjectName {
    pub resource: Resource,
    pub namespace: Text,
    pub name: Text,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reading {
    ConfigMap(ConfigMap),
    Claim(Access),
    GitOps(Box<GitOpsObject>),
    Node(Node),
    Missing,
    /// With the reason, such as `not permitted`.
    Failed(Text),
}

/// Who can use a volume at one time, from the fewest to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    OnePod,
    OneNode,
    Shared,
}

/// Its metadata alone.
#[derive(Clone, Debug, PartialEq)]
pub struct ConfigMap {
    pub created: Time,
    /// The last write by an owner of its data.
    pub written: Time,
    pub by: Option<Text>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub object: ObjectRef,
    pub is_cordoned: bool,
    pub cordoned_by: Option<FieldManager>,
}

impl ObjectName {
    pub fn config_map(namespace: &Text, name: &Text) -> Self {
        Self {
            resource: Resource::ConfigMaps,
            namespace: namespace.clone(),
            name: name.clone(),
        }
    }

    pub fn claim(namespace: &Text, name: &Text) -> Self {
        Self {
            resource: Resource::Claims,
            ..Self::config_map(namespace, name)
        }
    }

    pub fn node(name: &Text) -> Self {
        Self {
            resource: Resource::Nodes,
            namespace: Text::default(),
            name: name.clone(),
        }
    }

    /// `None` if there is no object to read, or it cannot be found by what the workload says.
    pub fn of_gitops(gitops: &GitOps) -> Option<Self> {
        let resource = gitops.tool.resource()?;
        let has_a_place = resource == Resource::Applications || !gitops.namespace.is_empty();
        (has_a_place && !gitops.name.is_empty()).then(|| Self {
            resource,
            namespace: gitops.namespace.clone(),
            name: gitops.name.clone(),
        })
    }
}
