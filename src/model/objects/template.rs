//! What we keep of a pod template.

use std::borrow::Cow;
use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use super::backend::Backend;
use super::node::NodeRules;
use super::quantity::Quantity;
use super::short_names::split_tag;
use super::text::{Text, name_list};
use crate::causes::ContainerRole;

/// What two templates can be said to differ in, besides what their containers' summaries hold. Most
/// are keys of a pod's or a container's spec. The last takes whatever has no other.
pub const TEMPLATE_PARTS: [&str; 17] = [
    "restart",
    "annotations",
    "labels",
    "command",
    "args",
    "envFrom",
    "resources",
    "ports",
    "readinessProbe",
    "livenessProbe",
    "startupProbe",
    "volumes",
    "volumeMounts",
    "securityContext",
    "affinity",
    "nodeSelector",
    "other settings",
];

pub const HASH_LABEL: &str = "pod-template-hash";
pub const RESTARTED_AT: &str = "kubectl.kubernetes.io/restartedAt";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Template {
    /// Equal for equal templates, leaving out the `pod-template-hash` label.
    pub fingerprint: u64,
    pub images: Text,
    pub grace: Duration,
    pub placement: Placement,
    /// Without the `pod-template-hash` label.
    pub backend: Backend,
    pub config_maps: Box<[ConfigMapUse]>,
    /// Of the pod as a whole.
    pub resources: Resources,
    /// Only a pod that has been admitted has it.
    pub overhead: Resources,
    pub priority_class: Text,
    pub runtime_class: Text,
    pub has_deadline: bool,
    /// Init containers last.
    pub containers: Box<[ContainerSummary]>,
    /// Enough to say where two templates differ.
    pub annotation_keys: Box<[Text]>,
    pub labels_hash: u32,
    pub spec_hash: u32,
    /// A hash for each of [`TEMPLATE_PARTS`].
    pub parts: [u32; TEMPLATE_PARTS.len()],
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ConfigMapUse {
    pub name: Text,
    pub is_optional: bool,
}

/// In thousandths, by such names as `requests.cpu` and `limits.memory`.
pub type Resources = Box<[(Text, u64)]>;

pub const DEFAULT_SCHEDULER: &str = "default-scheduler";

/// What can keep a pod from a node, besides its size.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Placement {
    pub scheduler: Text,
    pub claims: Box<[Text]>,
    /// Each gets a claim that is named after the pod and the volume.
    pub ephemeral_volumes: Box<[Text]>,
    pub host_ports: Box<[u16]>,
    /// Absent where any node will do.
    pub node_rules: Option<Box<NodeRules>>,
}

impl Template {
    /// Of its first container's image, which most often says what release it is.
    pub fn tag(&self) -> &str {
        let mut containers = self.containers.iter();
        let first = containers.find(|it| it.role == ContainerRole::Regular);
        first.map_or("", |container| split_tag(&container.image).1)
    }

    pub fn node_rules(&self) -> Cow<'_, NodeRules> {
        let rules = self.placement.node_rules.as_deref();
        rules.map(Cow::Borrowed).unwrap_or_default()
    }

    /// The topology keys by which its pods refuse to stand beside those of `other`.
    pub fn repels<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a Text> {
        let rules = self.placement.node_rules.iter();
        let terms = rules.flat_map(|rules| &rules.anti_affinity);
        let matching = terms.filter(|term| term.pods.matches(&other.backend.labels));
        matching.map(|term| &term.topology_key)
    }

    pub fn shared_host_port(&self, other: &Self) -> Option<u16> {
        let mut ports = self.placement.host_ports.iter().copied();
        ports.find(|port| other.placement.host_ports.contains(port))
    }
}

/// What a remedy can put back, and a digest can tell.
#[derive(Clone, Debug, PartialEq)]
pub struct ContainerSummary {
    pub name: Text,
    pub image: Text,
    pub role: ContainerRole,
    pub resources: Resources,
    pub memory_limit: Option<Quantity>,
    /// How many seconds its probes wait before it can be ready.
    pub probe_delay: u32,
    /// For each variable, a hash of its name and one of its value.
    pub env: Box<[(u32, u32)]>,
}

/// Where a stored template differs from the one that was asked for.
#[derive(Clone, Debug, PartialEq)]
pub enum Alteration {
    AnnotationsAdded(Vec<Text>),
    Images(Text),
    Spec,
    Labels,
    Annotations,
}

impl Display for Alteration {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::AnnotationsAdded(keys) => {
                write!(out, "it adds the annotation {}", name_list(keys, 3))
            }
            Self::Images(images) => write!(out, "it sets the images to {images}"),
            Self::Spec => write!(out, "it changes the pod's spec"),
            Self::Labels => write!(out, "it changes the pod's labels"),
            Self::Annotations => write!(out, "it changes the pod's annotations"),
        }
    }
}

impl Template {
    pub fn container(&self, name: &str) -> Option<&ContainerSummary> {
        self.containers
            .iter()
            .find(|container| container.name == name)
    }

    pub fn alteration_in(&self, stored: &Self) -> Alteration {
        let added = stored
            .annotation_keys
            .iter()
            .filter(|key| !self.annotation_keys.contains(key));
        let added: Vec<Text> = added.cloned().collect();
        if !added.is_empty() {
            Alteration::AnnotationsAdded(added)
        } else if self.images != stored.images {
            Alteration::Images(stored.images.clone())
        } else if self.spec_hash != stored.spec_hash {
            Alteration::Spec
        } else if self.labels_hash != stored.labels_hash {
            Alteration::Labels
        } else {
            Alteration::Annotations
        }
    }
}
