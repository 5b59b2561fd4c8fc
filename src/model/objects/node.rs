//! A node as the scheduler sees it, and what a pod asks of one.

use std::rc::Rc;

use super::backend::Labels;
use super::selector::Selector;
use super::text::Text;
use super::uid::Uid;

pub const HOSTNAME_LABEL: &str = "kubernetes.io/hostname";
/// Kubernetes sets and lifts these by itself, as a node's state changes.
const PASSING_TAINTS: &str = "node.kubernetes.io/";
const CORDON_TAINT: &str = "node.kubernetes.io/unschedulable";
/// Karpenter's, before and since its 1.0, and the cluster autoscaler's.
const REMOVAL_TAINTS: [(&str, &str); 3] = [
    ("karpenter.sh/disruption", "Karpenter"),
    ("karpenter.sh/disrupted", "Karpenter"),
    ("ToBeDeletedByClusterAutoscaler", "the cluster autoscaler"),
];

/// Thousands are kept, so what nodes have in common is shared.
#[derive(Clone, Debug, PartialEq)]
pub struct ClusterNode {
    pub uid: Uid,
    pub name: Text,
    /// Without the hostname, where that is the node's name.
    pub labels: Box<[Rc<(Text, Text)>]>,
    pub spec: Rc<NodeSpec>,
}

#[derive(Debug, Default, PartialEq)]
pub struct NodeSpec {
    pub is_cordoned: bool,
    /// Those that keep new pods away.
    pub taints: Box<[Taint]>,
    /// By such names as `cpu`.
    pub allocatable: Box<[(Text, u64)]>,
    /// If so, an autoscaler may add others, of any size.
    pub is_in_a_cloud: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Taint {
    pub key: Text,
    pub value: Text,
    pub effect: Text,
}

/// What is empty or absent matches anything.
#[derive(Clone, Debug, PartialEq)]
pub struct Toleration {
    pub key: Text,
    pub value: Option<Text>,
    pub effect: Text,
}

/// What a pod template requires of a node.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodeRules {
    pub node_name: Text,
    pub node_selector: Labels,
    /// A node must match one of them, if there are any.
    pub affinity: Box<[Selector]>,
    pub tolerations: Box<[Toleration]>,
    pub anti_affinity: Box<[AntiAffinity]>,
}

/// A required term that does not tell revisions apart.
#[derive(Clone, Debug, PartialEq)]
pub struct AntiAffinity {
    pub pods: Selector,
    pub topology_key: Text,
}

impl ClusterNode {
    pub fn label(&self, key: &str) -> Option<&Text> {
        let found = self.labels.iter().find(|label| label.0 == key);
        let value = found.map(|label| &label.1);
        value.or((key == HOSTNAME_LABEL).then_some(&self.name))
    }

    /// Who has tainted it for removal.
    pub fn removed_by(&self) -> Option<&'static str> {
        self.spec.taints.iter().find_map(Taint::remover)
    }

    /// Whether it takes no new pods just now, for a reason that says nothing of any one pod.
    pub fn is_closed(&self) -> bool {
        self.spec.is_cordoned || self.spec.taints.iter().any(Taint::passes)
    }

    pub fn allocatable(&self, resource: &str) -> u64 {
        let mut amounts = self.spec.allocatable.iter();
        let found = amounts.find(|(name, _)| name == resource);
        found.map_or(0, |(_, amount)| *amount)
    }
}

impl Taint {
    fn remover(&self) -> Option<&'static str> {
        let found = REMOVAL_TAINTS.iter().find(|(key, _)| self.key == key);
        found.map(|(_, remover)| *remover)
    }

    fn passes(&self) -> bool {
        self.key.starts_with(PASSING_TAINTS) || self.remover().is_some()
    }
}

impl NodeRules {
    pub fn selects(&self, node: &ClusterNode) -> bool {
        let has = |(key, value): &(Text, Text)| node.label(key) == Some(value);
        let matches = |term: &Selector| term.matches_by(|key| node.label(key));
        (self.node_name.is_empty() || self.node_name == node.name)
            && self.node_selector.iter().all(has)
            && (self.affinity.is_empty() || self.affinity.iter().any(matches))
    }

    /// One that is there to stay.
    pub fn untolerated<'a>(&self, node: &'a ClusterNode) -> Option<&'a Taint> {
        let mut lasting = node.spec.taints.iter().filter(|taint| !taint.passes());
        lasting.find(|taint| !self.tolerations.iter().any(|it| it.tolerates(taint)))
    }

    /// Whether a cordon or a taint keeps such a pod off it just now.
    pub fn is_kept_off(&self, node: &ClusterNode) -> bool {
        let cordon = node.spec.is_cordoned.then(|| Taint {
            key: CORDON_TAINT.into(),
            value: Text::default(),
            effect: "NoSchedule".into(),
        });
        let mut taints = node.spec.taints.iter().chain(&cordon);
        self.node_name.is_empty()
            && taints.any(|taint| !self.tolerations.iter().any(|it| it.tolerates(taint)))
    }

    pub fn allows(&self, node: &ClusterNode) -> bool {
        // A pod that names its node never meets the scheduler.
        self.selects(node) && (!self.node_name.is_empty() || self.untolerated(node).is_none())
    }
}

impl Toleration {
    fn tolerates(&self, taint: &Taint) -> bool {
        (self.key.is_empty() || self.key == taint.key)
            && (self.effect.is_empty() || self.effect == taint.effect)
            && self.value.as_ref().is_none_or(|it| *it == taint.value)
    }
}
