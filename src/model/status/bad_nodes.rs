//! Nodes on which the pods of several workloads are in trouble.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Formatter};

use super::rollout::Rollout;
use crate::model::objects::text::{Text, count_of};
use crate::model::store::Store;

#[derive(Clone, Debug, PartialEq)]
pub struct BadNode {
    pub name: Text,
    /// Failing or overdue.
    pub pods: u32,
    pub workloads: usize,
}

impl Display for BadNode {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let (pods, workloads) = (
            count_of(self.pods, "failing or overdue pod"),
            self.workloads,
        );
        write!(
            out,
            "Node {} has {pods}, of {workloads} workloads.",
            self.name
        )
    }
}

/// The worst first.
pub fn bad_nodes<'a>(rollouts: impl Iterator<Item = &'a Rollout>, store: &Store) -> Vec<BadNode> {
    let mut by_node = BTreeMap::new();
    for rollout in rollouts {
        for (node, count) in rollout.causes.iter().flat_map(|cause| &cause.suspect_nodes) {
            let (pods, workloads) = by_node.entry(node).or_insert((0, BTreeSet::new()));
            *pods += count;
            workloads.insert(rollout.uid);
        }
    }
    let all = by_node
        .into_iter()
        .map(|(name, (pods, workloads))| BadNode {
            name: name.clone(),
            pods,
            workloads: workloads.len(),
        });
    // Where there is only one node, every pod shares it.
    let has_peers = |node: &BadNode| {
        store
            .pods
            .iter()
            .any(|pod| !pod.node.is_empty() && *pod.node != node.name)
    };
    let mut shared: Vec<BadNode> = all
        .filter(|node| node.workloads > 1 && has_peers(node))
        .collect();
    shared.sort_by_key(|node| Reverse((node.workloads, node.pods)));
    shared
}
