//! What the pods in trouble have in common.

use std::collections::BTreeMap;

use super::cause::Confinement;
use super::rule::Inquiry;
use crate::model::assess::revisions::Presence;
use crate::model::objects::pod::Pod;
use crate::model::objects::text::Text;

const SUSPECT_LIMIT: usize = 2;

impl Inquiry<'_> {
    /// A template that works nowhere says nothing against the nodes that it landed on.
    pub(super) fn suspect_nodes(&self, pods: &[&Pod], is_nodes_silence: bool) -> Vec<(Text, u32)> {
        let is_proven = |pod: &&&Pod| {
            let revision = self.rollout.revision(pod.owner);
            revision.is_some_and(|revision| revision.pods.ready > 0)
        };
        let is_alone = self.workload.desired == 1 && !self.rollout.is_rolling(self.workload);
        let mut by_node: BTreeMap<&Text, u32> = BTreeMap::new();
        for pod in pods
            .iter()
            .filter(|pod| is_nodes_silence || is_alone || is_proven(pod))
        {
            *by_node.entry(&pod.node).or_default() += 1;
        }
        by_node.retain(|node, _| !node.is_empty());
        // Trouble that is everywhere is not the nodes' either.
        if by_node.len() > SUSPECT_LIMIT {
            return Vec::new();
        }
        by_node
            .into_iter()
            .map(|(node, count)| (node.clone(), count))
            .collect()
    }

    /// Worth saying only where another revision has pods that are well.
    pub(super) fn only_revision(&self, pods: &[&Pod]) -> Option<Confinement> {
        let revision = self.rollout.revision(pods.first()?.owner)?;
        let mut others = self
            .rollout
            .revisions
            .iter()
            .filter(|other| other.uid != revision.uid);
        let is_confined = revision.presence == Presence::Exists
            && others.any(|other| other.pods.ready > 0)
            && pods
                .iter()
                .all(|pod| pod.owner == revision.uid && pod.is_active());
        let which = if revision.current {
            Confinement::NewRevision
        } else {
            Confinement::OldRevision
        };
        is_confined.then_some(which)
    }

    /// Worth saying only of several pods, whose siblings elsewhere are well.
    pub(super) fn only_node(&self, pods: &[&Pod]) -> Option<Confinement> {
        let [first, _, ..] = pods else { return None };
        let mut siblings = self.store.pods_of_revision(first.owner);
        let is_confined = !first.node.is_empty()
            && pods.iter().all(|pod| pod.node == first.node)
            && siblings.any(|pod| pod.ready && pod.node != first.node);
        is_confined.then(|| Confinement::Node((*first.node).clone()))
    }
}
