//! Every pod, grouped by controller UID whether or not that controller is known. Totals are kept as
//! pods change.

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use hashbrown::HashTable;
use slab::Slab;
use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::rc::Rc;

use crate::model::objects::backend::{Backend, Endpoints};
use crate::model::objects::pod::{Class, Counts, Owner, Pod};
use crate::model::objects::text::Text;
use crate::model::objects::uid::Uid;

#[derive(Debug, Default)]
pub struct PodTable {
    /// Elsewhere a pod goes by its place here, which takes a quarter of what its UID does.
    pods: Slab<Pod>,
    places: HashTable<u32>,
    hasher: RandomState,
    nodes: HashSet<Rc<Text>>,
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
    /// One entry, unless their labels differ. Pods that no Service would count are left out.
    pub backends: Vec<(Rc<Backend>, Endpoints)>,
    /// In the order of their UIDs.
    members: Vec<u32>,
    /// Starting, failing, restarted and deleted pods: the only ones that a diagnosis has to visit.
    unsettled: BTreeSet<Uid>,
}

impl PodGroup {
    fn add_backend(&mut self, pod: &Pod) {
        let mut backends = self.backends.iter_mut();
        match backends.find(|(backend, _)| Rc::ptr_eq(backend, &pod.backend)) {
            Some((_, pods)) => *pods += pod.endpoints(),
            None if pod.endpoints() == Endpoints::default() => {}
            None => {
                self.backends.reserve_exact(1);
                self.backends.push((pod.backend.clone(), pod.endpoints()));
            }
        }
    }

    fn remove_backend(&mut self, pod: &Pod) {
        self.backends.retain_mut(|(backend, pods)| {
            if Rc::ptr_eq(backend, &pod.backend) {
                *pods -= pod.endpoints();
            }
            *pods != Endpoints::default()
        });
    }
}

impl PodTable {
    pub fn get(&self, uid: Uid) -> Option<&Pod> {
        let is_it = |place: &u32| self.at(*place).uid == uid;
        Some(self.at(*self.places.find(self.hasher.hash_one(uid), is_it)?))
    }

    fn at(&self, place: u32) -> &Pod {
        &self.pods[place as usize]
    }

    pub fn iter(&self) -> impl Iterator<Item = &Pod> {
        self.pods.iter().map(|(_, pod)| pod)
    }

    pub fn group(&self, owner: Uid) -> Option<&PodGroup> {
        self.groups.get(&owner)
    }

    pub fn groups(&self) -> impl Iterator<Item = (Uid, &PodGroup)> {
        self.groups.iter().map(|(uid, group)| (*uid, group))
    }

    /// Each with its namespace.
    pub fn backends(&self) -> impl Iterator<Item = (&Text, &Rc<Backend>, Endpoints)> {
        self.groups.values().flat_map(|group| {
            let backends = group.backends.iter();
            backends.map(|(backend, pods)| (&group.owner.namespace, backend, *pods))
        })
    }

    pub fn backends_of(&self, owner: Uid) -> &[(Rc<Backend>, Endpoints)] {
        self.group(owner).map_or(&[], |group| &group.backends)
    }

    pub fn members(&self, owner: Uid) -> impl Iterator<Item = &Pod> {
        self.group(owner)
            .into_iter()
            .flat_map(|group| &group.members)
            .map(|place| self.at(*place))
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
    pub fn insert(&mut self, mut pod: Pod, owner: Owner) {
        let is_unsettled = pod.deletion.is_some()
            || pod.proven_at().is_some()
            || !matches!(pod.class(), Class::Ready | Class::Finished);
        // In an outage, thousands of pods fail in the same words.
        if is_unsettled
            && let Some(sibling) = self.unsettled(pod.owner).next()
            && sibling.diagnosis == pod.diagnosis
        {
            pod.diagnosis.clone_from(&sibling.diagnosis);
        }
        match self.nodes.get(&pod.node) {
            Some(shared) => pod.node = shared.clone(),
            None => drop(self.nodes.insert(pod.node.clone())),
        }
        let group = self.groups.entry(pod.owner).or_insert_with(|| {
            self.namesakes.extend(namesake_key(&owner, pod.owner));
            self.owned
                .extend(owner.workload.map(|workload| (workload, pod.owner)));
            PodGroup {
                owner,
                counts: Counts::default(),
                backends: Vec::new(),
                members: Vec::new(),
                unsettled: BTreeSet::new(),
            }
        });
        group.counts[pod.class()] += 1;
        group.add_backend(&pod);
        if is_unsettled {
            group.unsettled.insert(pod.uid);
        }
        // Doubling would leave tens of megabytes spare.
        if self.pods.len() == self.pods.capacity() {
            self.pods.reserve_exact(self.pods.len() / 16 + 64);
        }
        let uid = pod.uid;
        let place = self.pods.insert(pod) as u32;
        let uid_at = |place: &u32| self.pods[*place as usize].uid;
        let rank = group.members.partition_point(|member| uid_at(member) < uid);
        group.members.insert(rank, place);
        let hash_at = |place: &u32| self.hasher.hash_one(uid_at(place));
        self.places.insert_unique(hash_at(&place), place, hash_at);
    }

    pub fn remove(&mut self, uid: Uid) -> Option<Pod> {
        let uid_at = |place: &u32| self.pods[*place as usize].uid;
        let found = self
            .places
            .find_entry(self.hasher.hash_one(uid), |place| uid_at(place) == uid);
        let (place, _) = found.ok()?.remove();
        let group = self.groups.get_mut(&self.pods[place as usize].owner)?;
        group
            .members
            .remove(group.members.partition_point(|member| uid_at(member) < uid));
        let pod = self.pods.remove(place as usize);
        group.counts[pod.class()] -= 1;
        group.remove_backend(&pod);
        group.unsettled.remove(&uid);
        // This pod's, and the set's own.
        if Rc::strong_count(&pod.node) == 2 {
            self.nodes.remove(&pod.node);
        }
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

/// The second halves of the pairs that begin with `key`.
pub fn related(index: &BTreeSet<(Uid, Uid)>, key: Uid) -> impl Iterator<Item = Uid> {
    index
        .range((key, Uid::default())..)
        .take_while(move |pair| pair.0 == key)
        .map(|pair| pair.1)
}

/// Objects by namespace and name.
pub type NameIndex = BTreeSet<(Text, Text, Uid)>;

pub fn named(index: &NameIndex, namespace: &Text, name: &Text) -> impl Iterator<Item = Uid> {
    let first = (namespace.clone(), name.clone(), Uid::default());
    let has_the_name = move |key: &&(Text, Text, Uid)| key.0 == *namespace && key.1 == *name;
    index
        .range(first..)
        .take_while(has_the_name)
        .map(|key| key.2)
}
