//! The objects as the watches last showed them. Nothing here judges.

mod apply;
pub mod event;
pub mod link;
mod node_table;
mod pod_table;
mod quota_table;
mod selector_index;
pub mod service_table;

use foldhash::{HashMap, HashSet};
use std::collections::{BTreeMap, BTreeSet};

use super::kinds::kind::Resource;
use super::objects::disruption_budget::DisruptionBudget;
use super::objects::neighbours::{Autoscaler, ClusterEvent};
use super::objects::pod::Pod;
use super::objects::reading::{ObjectName, Reading};
use super::objects::revision::Revision;
use super::objects::time::Time;
use super::objects::uid::Uid;
use super::objects::workload::Workload;
use link::{Health, Link, Links};
use node_table::NodeTable;
use pod_table::{NameIndex, PodTable, named, related};
use quota_table::QuotaTable;
use service_table::ServiceTable;

#[derive(Debug, Default)]
pub struct Store {
    pub pods: PodTable,
    workloads: HashMap<Uid, Box<Workload>>,
    workloads_by_name: NameIndex,
    revisions: HashMap<Uid, Box<Revision>>,
    revisions_by_owner: BTreeSet<(Uid, Uid)>,
    /// Deleted ReplicaSets stay in `revisions` while their pods terminate.
    deleted_revisions: HashMap<Uid, Time>,
    /// By workload, newest first: a StatefulSet or DaemonSet deletes them at once.
    rejected_pods: HashMap<Uid, Vec<Pod>>,
    autoscalers: HashMap<Uid, Box<Autoscaler>>,
    autoscalers_by_target: NameIndex,
    disruption_budgets: BTreeMap<Uid, Box<DisruptionBudget>>,
    pub nodes: NodeTable,
    pub quotas: QuotaTable,
    pub services: ServiceTable,
    /// Deleted pods that have ended since the model last asked, each with its workload.
    ended_pods: Vec<(Uid, Pod)>,
    events: HashMap<Uid, Box<ClusterEvent>>,
    events_by_subject: BTreeSet<(Uid, Uid)>,
    pub(super) readings: BTreeMap<ObjectName, Reading>,
    links: Links,
    /// During a list: the objects that it has not yet shown to exist still.
    unconfirmed: HashMap<Resource, HashSet<Uid>>,
    /// Whose pods came ahead of the first list.
    early: HashSet<Uid>,
    has_listed_pods: bool,
    unreadable: HashSet<(Resource, Uid)>,
    changed_groups: HashSet<Uid>,
    changed_workloads: HashSet<Uid>,
}

impl Store {
    /// The workloads whose rows a group of pods can appear in.
    pub fn claimants(&self, group: Uid) -> impl Iterator<Item = Uid> {
        let owner = self.pods.group(group).map(|group| &group.owner);
        let namesake =
            owner.and_then(|owner| Some((&owner.namespace, owner.named_after.as_ref()?)));
        let namesakes = namesake
            .into_iter()
            .flat_map(|(namespace, name)| named(&self.workloads_by_name, namespace, name));
        let parent = self
            .revisions
            .get(&group)
            .map(|revision| revision.owner)
            .or(owner.and_then(|owner| owner.workload));
        parent.into_iter().chain(namesakes)
    }

    /// Whether its counts are known although the first lists are still coming in.
    pub fn has_early_pods(&self, workload: Uid) -> bool {
        self.early.contains(&workload) && self.health() == Health::Loading
    }

    pub fn needs_login(&self) -> bool {
        self.links.needs_login()
    }

    pub fn is_loading(&self) -> bool {
        self.links.is_loading()
    }

    pub fn health(&self) -> Health {
        self.links.health()
    }

    pub fn link(&self, resource: Resource) -> Option<&Link> {
        self.links.get(resource)
    }

    pub fn links(&self) -> impl Iterator<Item = (Resource, &Link)> {
        self.links.iter()
    }

    pub fn unreadable_count(&self) -> usize {
        self.unreadable.len()
    }

    pub fn workload(&self, uid: Uid) -> Option<&Workload> {
        self.workloads.get(&uid).map(AsRef::as_ref)
    }

    pub fn workloads(&self) -> impl Iterator<Item = &Workload> {
        self.workloads.values().map(AsRef::as_ref)
    }

    /// By namespace and name.
    pub fn workload_uids(&self) -> impl Iterator<Item = Uid> {
        self.workloads_by_name.iter().map(|key| key.2)
    }

    pub fn revision(&self, uid: Uid) -> Option<&Revision> {
        self.revisions.get(&uid).map(AsRef::as_ref)
    }

    pub fn revisions(&self) -> impl Iterator<Item = &Revision> {
        self.revisions.values().map(AsRef::as_ref)
    }

    /// Deleted ones too, while they are remembered.
    pub fn revisions_of(&self, workload: Uid) -> impl Iterator<Item = &Revision> {
        related(&self.revisions_by_owner, workload).filter_map(|uid| self.revision(uid))
    }

    pub fn existing_revisions_of(&self, workload: Uid) -> impl Iterator<Item = &Revision> {
        self.revisions_of(workload)
            .filter(|revision| !self.is_deleted(revision.uid))
    }

    pub fn is_deleted(&self, revision: Uid) -> bool {
        self.deleted_revisions.contains_key(&revision)
    }

    pub fn pod(&self, uid: Uid) -> Option<&Pod> {
        self.pods.get(uid)
    }

    pub fn pods_of_revision(&self, revision: Uid) -> impl Iterator<Item = &Pod> {
        self.pods.members(revision)
    }

    /// The last few that were deleted after their node had refused them.
    pub fn rejected_pods_of(&self, workload: Uid) -> &[Pod] {
        self.rejected_pods.get(&workload).map_or(&[], Vec::as_slice)
    }

    pub fn events(&self) -> impl Iterator<Item = &ClusterEvent> {
        self.events.values().map(AsRef::as_ref)
    }

    pub fn events_about(&self, subject: Uid) -> impl Iterator<Item = &ClusterEvent> {
        related(&self.events_by_subject, subject)
            .filter_map(|uid| self.events.get(&uid))
            .map(AsRef::as_ref)
    }

    pub fn autoscaler_of(&self, workload: &Workload) -> Option<&Autoscaler> {
        let candidates = named(
            &self.autoscalers_by_target,
            &workload.namespace,
            &workload.name,
        );
        let mut candidates = candidates.filter_map(|uid| self.autoscalers.get(&uid));
        candidates
            .find(|autoscaler| autoscaler.scales(workload))
            .map(AsRef::as_ref)
    }

    pub fn disruption_budgets_of<'a>(
        &'a self,
        workload: &'a Workload,
    ) -> impl Iterator<Item = &'a DisruptionBudget> {
        let labels = &workload.template.backend.labels;
        let all = self.disruption_budgets.values().map(AsRef::as_ref);
        all.filter(|budget| budget.covers(&workload.namespace, labels))
    }

    /// By name. A pod's labels can differ from its workload's template.
    pub fn disruption_budgets_over(&self, namespace: &str, pod: &Pod) -> Vec<&DisruptionBudget> {
        let all = self.disruption_budgets.values().map(AsRef::as_ref);
        let mut found = Vec::from_iter(all.filter(|it| it.covers(namespace, &pod.backend.labels)));
        found.sort_by_key(|budget| &budget.name);
        found
    }

    /// `None` unless it has been read.
    pub fn reading(&self, name: &ObjectName) -> Option<&Reading> {
        self.readings.get(name)
    }

    /// The resource version at which we last saw an object that we can write to.
    pub fn version_of(&self, uid: Uid) -> Option<u64> {
        (self.workloads.get(&uid).map(|workload| workload.version))
            .or_else(|| self.pod(uid).map(|pod| pod.version))
            .or_else(|| self.revision(uid).map(|revision| revision.version))
            .or_else(|| {
                self.autoscalers
                    .get(&uid)
                    .map(|autoscaler| autoscaler.version)
            })
            .or_else(|| {
                self.readings.values().find_map(|reading| match reading {
                    Reading::GitOps(it) if it.object.uid == uid => Some(it.version),
                    _ => None,
                })
            })
    }
}
