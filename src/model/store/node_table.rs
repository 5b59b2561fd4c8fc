//! Every node.

use foldhash::HashMap;
use std::collections::BTreeSet;

use crate::model::objects::node::ClusterNode;
use crate::model::objects::uid::Uid;

#[derive(Debug, Default)]
pub struct NodeTable {
    nodes: HashMap<Uid, Box<ClusterNode>>,
    leaving: BTreeSet<Uid>,
}

impl NodeTable {
    pub fn iter(&self) -> impl Iterator<Item = &ClusterNode> {
        self.nodes.values().map(AsRef::as_ref)
    }

    /// Those that are cordoned, or tainted for removal.
    pub fn leaving(&self) -> impl Iterator<Item = &ClusterNode> {
        let nodes = self.leaving.iter().filter_map(|uid| self.nodes.get(uid));
        nodes.map(AsRef::as_ref)
    }

    pub fn is_leaving(&self, name: &str) -> bool {
        self.leaving().any(|node| node.name == name)
    }

    /// Most of a node's updates are heartbeats.
    pub fn has_just(&self, node: &ClusterNode) -> bool {
        self.nodes.get(&node.uid).is_some_and(|it| **it == *node)
    }

    pub(super) fn uids(&self) -> impl Iterator<Item = Uid> {
        self.nodes.keys().copied()
    }

    pub(super) fn insert(&mut self, node: Box<ClusterNode>) {
        self.leaving.remove(&node.uid);
        if node.spec.is_cordoned || node.removed_by().is_some() {
            self.leaving.insert(node.uid);
        }
        self.nodes.insert(node.uid, node);
    }

    pub(super) fn remove(&mut self, uid: Uid) {
        self.leaving.remove(&uid);
        self.nodes.remove(&uid);
    }
}
