//! Every pod, grouped by controller UID whether or not that controller is known. Totals are kept as
//! pods change.

use std::collections::BTreeSet;

use super::index::{NameIndex, named, related};
use crate::model::objects::{Class, Counts, Owner, Pod, Text, Uid};
use foldhash::HashMap;

#[derive(Debug, Default)]
pub struct PodTable {
    pods: HashMap<Uid, Box<Pod>>,
    groups: HashMap<Uid, PodGroup>,
    /// Groups by the namespace and Deployment name that their ReplicaSet's name points to.
    namesakes: NameIndex,
    /// Groups by the workload that controls their pods directly.
    owned: BTreeSet<(Uid, Uid)>,
}

#[derive(Debug, PartialEq)]
pub struct PodGroup {
    pub owner: Owner,
    pub counts: Counts,
    members: BTreeSet<Uid>,
    /// Starting, failing and deleted pods: the only ones that a diagnosis has to visit.
    unsettled: BTreeSet<Uid>,
}

impl PodTable {
    pub fn get(&self, uid: Uid) -> Option<&Pod> {
        self.pods.get(&uid).map(AsRef::as_ref)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Pod> {
        self.pods.values().map(AsRef::as_ref)
    }

    pub fn group(&self, owner: Uid) -> Option<&PodGroup> {
        self.groups.get(&owner)
    }

    pub fn groups(&self) -> impl Iterator<Item = (Uid, &PodGroup)> {
        self.groups.iter().map(|(uid, group)| (*uid, group))
    }

    pub fn members(&self, owner: Uid) -> impl Iterator<Item = &Pod> {
        self.group(owner)
            .into_iter()
            .flat_map(|group| &group.members)
            .filter_map(|uid| self.get(*uid))
    }

    pub fn unsettled(&self, owner: Uid) -> impl Iterator<Item = &Pod> {
        self.group(owner)
            .into_iter()
            .flat_map(|group| &group.unsettled)
            .filter_map(|uid| self.get(*uid))
    }

    pub fn groups_named_after(&self, namespace: &Text, name: &Text) -> impl Iterator<Item = Uid> {
        named(&self.namesakes, namespace, name)
    }

    pub fn groups_owned_by(&self, workload: Uid) -> impl Iterator<Item = Uid> {
        related(&self.owned, workload)
    }

    /// The pod must not be in the table already.
    pub fn insert(&mut self, mut pod: Box<Pod>, owner: Owner) {
        let group = self.groups.entry(pod.owner).or_insert_with(|| {
            self.namesakes.extend(namesake_key(&owner, pod.owner));
            self.owned
                .extend(owner.workload.map(|workload| (workload, pod.owner)));
            PodGroup {
                owner,
                counts: Counts::default(),
                members: BTreeSet::new(),
                unsettled: BTreeSet::new(),
            }
        });
        group.counts[pod.class()] += 1;
        group.members.insert(pod.uid);
        if pod.deletion.is_some() || !matches!(pod.class(), Class::Ready | Class::Finished) {
            // In an outage, thousands of pods fail in the same words.
            let sibling = group.unsettled.first().and_then(|uid| self.pods.get(uid));
            if let Some(sibling) = sibling.filter(|sibling| sibling.diagnosis == pod.diagnosis) {
                pod.diagnosis.clone_from(&sibling.diagnosis);
            }
            group.unsettled.insert(pod.uid);
        }
        self.pods.insert(pod.uid, pod);
    }

    pub fn remove(&mut self, uid: Uid) -> Option<Box<Pod>> {
        let pod = self.pods.remove(&uid)?;
        let group = self.groups.get_mut(&pod.owner)?;
        group.counts[pod.class()] -= 1;
        group.members.remove(&uid);
        group.unsettled.remove(&uid);
        if group.members.is_empty() {
            if let Some(key) = namesake_key(&group.owner, pod.owner) {
                self.namesakes.remove(&key);
            }
            self.owned
                .remove(&(group.owner.workload.unwrap_or_default(), pod.owner));
            self.groups.remove(&pod.owner);
        }
        Some(pod)
    }
}

fn namesake_key(owner: &Owner, group: Uid) -> Option<(Text, Text, Uid)> {
    Some((owner.namespace.clone(), owner.named_after.clone()?, group))
}
