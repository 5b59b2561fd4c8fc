//! The objects as the watches last showed them. Nothing here judges.

pub mod event;
pub mod link;
mod node_table;
mod pod_table;
mod quota_table;
mod selector_index;
pub mod service_table;

use foldhash::{HashMap, HashSet};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::kinds::kind::Resource;
use super::objects::disruption_budget::DisruptionBudget;
use super::objects::neighbours::{Autoscaler, ClusterEvent};
use super::objects::pod::{Class, Owner, Pod};
use super::objects::reading::{ObjectName, Reading};
use super::objects::revision::Revision;
use super::objects::time::Time;
use super::objects::uid::Uid;
use super::objects::workload::Workload;
use event::{Event, Object};
use link::{Health, Link, Links};
use node_table::NodeTable;
use pod_table::{NameIndex, PodTable, named, related};
use quota_table::QuotaTable;
use service_table::{Move, ServiceTable};

/// How long a deleted ReplicaSet with no pods is remembered, in case the pod watch is behind.
const DELETED_REVISION_MEMORY: Duration = Duration::from_secs(60);
const REJECTED_PODS_LIMIT: usize = 3;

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
    pub fn apply(&mut self, event: Event, now: Time) {
        match event {
            Event::Applied(resource, object) => {
                self.confirm(resource, object.uid());
                self.insert(object, now);
            }
            Event::Deleted(resource, uid) => {
                self.confirm(resource, uid);
                self.remove(resource, uid, now);
            }
            Event::Unreadable(resource, uid) => {
                self.apply(Event::Deleted(resource, uid), now);
                self.unreadable.insert((resource, uid));
            }
            Event::Verbatim(_) => {}
            Event::EarlyPods { workloads, pods } => self.insert_early(workloads, pods, now),
            Event::ListStarted(resource) => {
                self.unreadable.retain(|(of, _)| *of != resource);
                self.unconfirmed.insert(resource, self.uids(resource));
            }
            Event::ListFinished(resource) => {
                self.has_listed_pods |= resource == Resource::Pods;
                for uid in self.unconfirmed.remove(&resource).unwrap_or_default() {
                    self.remove(resource, uid, now);
                }
            }
            Event::Link(resource, link) => {
                let before = self.health();
                self.links.set(resource, link);

                let informs_causes = matches!(
                    resource,
                    Resource::NormalEvents(_) | Resource::Quotas | Resource::Services
                );
                if before != self.health() || informs_causes {
                    self.changed_workloads.extend(self.workloads.keys());
                }
            }
        }
    }

    /// The list has the last word on each of them.
    fn insert_early(&mut self, workloads: Vec<Uid>, pods: Vec<Object>, now: Time) {
        if self.has_listed_pods {
            return;
        }
        for pod in pods {
            if self.pod(pod.uid()).is_none() {
                self.unconfirmed
                    .entry(Resource::Pods)
                    .or_default()
                    .insert(pod.uid());
                self.insert(pod, now);
            }
        }
        self.early.extend(workloads);
    }

    /// Whether its counts are known although the first lists are still coming in.
    pub fn has_early_pods(&self, workload: Uid) -> bool {
        self.early.contains(&workload) && self.health() == Health::Loading
    }

    fn confirm(&mut self, resource: Resource, uid: Uid) {
        if let Some(unconfirmed) = self.unconfirmed.get_mut(&resource) {
            unconfirmed.remove(&uid);
        }
        self.unreadable.remove(&(resource, uid));
    }

    fn uids(&self, resource: Resource) -> HashSet<Uid> {
        match resource {
            Resource::Pods => {
                let pods = self.pods.iter().map(|pod| pod.uid);
                pods.chain(self.services.other_pod_uids()).collect()
            }
            Resource::Services => self.services.uids().collect(),
            Resource::Autoscalers => self.autoscalers.keys().copied().collect(),
            Resource::DisruptionBudgets => self.disruption_budgets.keys().copied().collect(),
            Resource::Quotas => self.quotas.uids().collect(),
            Resource::LimitRanges | Resource::RuntimeClasses => {
                self.quotas.additions_of(resource).collect()
            }
            Resource::Nodes => self.nodes.uids().collect(),
            Resource::Claims
            | Resource::ConfigMaps
            | Resource::Applications
            | Resource::ApplicationSets
            | Resource::Kustomizations
            | Resource::HelmReleases => HashSet::default(),
            Resource::Events => self.event_uids(|event| event.warning),
            Resource::NormalEvents(reason) => {
                self.event_uids(|event| event.reason == reason.name())
            }
            Resource::Of(_) | Resource::ControllerRevisions => {
                let workloads = self
                    .workloads
                    .values()
                    .filter(|workload| workload.kind.resource() == resource);
                let revisions = self
                    .revisions
                    .values()
                    .filter(|revision| revision.resource == resource);
                workloads
                    .map(|workload| workload.uid)
                    .chain(revisions.map(|revision| revision.uid))
                    .collect()
            }
        }
    }

    fn event_uids(&self, is_wanted: impl Fn(&ClusterEvent) -> bool) -> HashSet<Uid> {
        let wanted = self.events.values().filter(|event| is_wanted(event));
        wanted.map(|event| event.uid).collect()
    }

    fn insert(&mut self, object: Object, now: Time) {
        match object {
            Object::Workload(workload) => {
                self.changed_workloads.insert(workload.uid);
                self.workloads_by_name.insert((
                    workload.namespace.clone(),
                    workload.name.clone(),
                    workload.uid,
                ));
                self.workloads.insert(workload.uid, workload);
            }
            Object::Standalone {
                workload, revision, ..
            } => {
                self.insert(Object::Revision(revision), now);
                self.insert(Object::Workload(workload), now);
            }
            Object::Revision(revision) => {
                // It was a workload of its own until it was adopted.
                if revision.owner != revision.uid {
                    self.remove_workload(revision.uid);
                }
                self.forget_revision(revision.uid);
                self.changed_groups.insert(revision.uid);
                self.changed_workloads.insert(revision.owner);
                self.revisions_by_owner
                    .insert((revision.owner, revision.uid));
                self.revisions.insert(revision.uid, revision);
            }
            Object::Pod(pod, owner) => self.insert_pod(*pod, owner),
            Object::OtherPod(pod) => {
                self.remove_pod(pod.uid);
                self.services.insert_other_pod(pod);
            }
            Object::Service(service) => self.services.insert(service),
            Object::Autoscaler(autoscaler) => {
                self.remove(Resource::Autoscalers, autoscaler.uid, now);
                let target = (
                    autoscaler.namespace.clone(),
                    autoscaler.target_name.clone(),
                    autoscaler.uid,
                );
                self.note_autoscaler_changed(&autoscaler);
                self.autoscalers_by_target.insert(target);
                self.autoscalers.insert(autoscaler.uid, autoscaler);
            }
            Object::DisruptionBudget(budget) => {
                drop(self.disruption_budgets.insert(budget.uid, budget))
            }
            Object::Node(node) => self.nodes.insert(node),
            Object::Quota(quota) => self.quotas.insert(*quota),
            Object::Addition(addition) => self.quotas.insert_addition(*addition),
            Object::ClusterEvent(event) => {
                self.remove(Resource::Events, event.uid, now);
                self.note_events_changed(event.about);
                self.events_by_subject.insert((event.about, event.uid));
                self.events.insert(event.uid, event);
            }
        }
    }

    fn remove(&mut self, resource: Resource, uid: Uid, now: Time) {
        match resource {
            Resource::Pods => {
                self.remember_if_rejected(uid);
                if let Some(pod) = self
                    .pods
                    .get(uid)
                    .filter(|it| it.class() != Class::Finished)
                {
                    self.note_end(pod.clone());
                }
                self.remove_pod(uid);
            }
            Resource::Services => self.services.remove(uid),
            Resource::Autoscalers => {
                if let Some(autoscaler) = self.autoscalers.remove(&uid) {
                    self.note_autoscaler_changed(&autoscaler);
                    let target = (autoscaler.namespace, autoscaler.target_name, uid);
                    self.autoscalers_by_target.remove(&target);
                }
            }
            Resource::DisruptionBudgets => drop(self.disruption_budgets.remove(&uid)),
            Resource::Quotas => self.quotas.remove(uid, now),
            Resource::LimitRanges | Resource::RuntimeClasses => self.quotas.remove_addition(uid),
            Resource::Nodes => self.nodes.remove(uid),
            Resource::Claims
            | Resource::ConfigMaps
            | Resource::Applications
            | Resource::ApplicationSets
            | Resource::Kustomizations
            | Resource::HelmReleases => {}
            Resource::Events | Resource::NormalEvents(_) => {
                if let Some(event) = self.events.remove(&uid) {
                    self.events_by_subject.remove(&(event.about, uid));
                    self.note_events_changed(event.about);
                }
            }
            Resource::Of(_) | Resource::ControllerRevisions => {
                self.remove_workload(uid);
                if let Some(revision) = self.revisions.get(&uid) {
                    self.changed_workloads.insert(revision.owner);
                    self.deleted_revisions.entry(uid).or_insert(now);
                }
            }
        }
    }

    fn note_autoscaler_changed(&mut self, autoscaler: &Autoscaler) {
        let (namespace, name) = (&autoscaler.namespace, &autoscaler.target_name);
        self.changed_workloads
            .extend(named(&self.workloads_by_name, namespace, name));
    }

    fn note_events_changed(&mut self, subject: Uid) {
        self.changed_groups
            .extend(self.pods.get(subject).map(|pod| pod.owner));
        self.changed_workloads
            .extend(self.workloads.contains_key(&subject).then_some(subject));
        let owner = self.revisions.get(&subject).map(|revision| revision.owner);
        self.changed_workloads.extend(owner);
    }

    fn remember_if_rejected(&mut self, pod: Uid) {
        if let Some(pod) = self.pods.get(pod).filter(|pod| pod.is_rejected())
            && let Some(workload) = self
                .pods
                .group(pod.owner)
                .and_then(|group| group.owner.workload)
            && self.workloads.contains_key(&workload)
        {
            let rejected = self.rejected_pods.entry(workload).or_default();
            rejected.insert(0, pod.clone());
            rejected.truncate(REJECTED_PODS_LIMIT);
        }
    }

    fn remove_workload(&mut self, uid: Uid) {
        self.rejected_pods.remove(&uid);
        if let Some(workload) = self.workloads.remove(&uid) {
            self.workloads_by_name
                .remove(&(workload.namespace, workload.name, uid));
            self.changed_workloads.insert(uid);
        }
    }

    fn insert_pod(&mut self, mut pod: Pod, owner: Owner) {
        let before = self.remove_pod(pod.uid);
        if let (Some(deletion), Some(before)) = (&mut pod.deletion, &before) {
            match &before.deletion {
                Some(earlier) => deletion.carry_on_from(earlier),
                None => deletion.was_ready = before.ready,
            }
        }
        let earlier = before.as_ref().and_then(|it| it.eviction_notes.as_deref());
        if let (Some(notes), Some(earlier)) = (&mut pod.eviction_notes, earlier) {
            notes.carry_on_from(earlier);
        }
        let has_ended = pod.class() == Class::Finished
            && pod.deletion.is_some()
            && before.is_none_or(|before| before.class() != Class::Finished);
        let ended = has_ended.then(|| pod.clone());
        self.changed_groups.insert(pod.owner);
        self.services
            .count(&owner.namespace, &pod.backend, pod.endpoints(), Move::Join);
        self.pods.insert(pod, owner);
        if let Some(pod) = ended {
            self.note_end(pod);
        }
    }

    fn note_end(&mut self, pod: Pod) {
        let workload = self.claimants(pod.owner).next();
        self.ended_pods
            .extend(workload.map(|workload| (workload, pod)));
    }

    pub fn take_ended_pods(&mut self) -> Vec<(Uid, Pod)> {
        std::mem::take(&mut self.ended_pods)
    }

    fn remove_pod(&mut self, uid: Uid) -> Option<Pod> {
        self.services.remove_other_pod(uid);
        let pod = self.pods.get(uid)?;
        let namespace = &self.pods.group(pod.owner)?.owner.namespace;
        self.services
            .count(namespace, &pod.backend, pod.endpoints(), Move::Leave);
        // The group goes with its last pod, and with it the only way to find a workload by name.
        let workloads: Vec<Uid> = self.claimants(pod.owner).collect();
        self.changed_workloads.extend(workloads);
        self.pods.remove(uid)
    }

    fn forget_revision(&mut self, uid: Uid) {
        self.deleted_revisions.remove(&uid);
        if let Some(revision) = self.revisions.remove(&uid) {
            self.revisions_by_owner.remove(&(revision.owner, uid));
            self.changed_workloads.insert(revision.owner);
        }
    }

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

    /// The workloads that events have touched since the last call.
    pub fn take_touched(&mut self) -> HashSet<Uid> {
        let mut touched = std::mem::take(&mut self.changed_workloads);
        for group in std::mem::take(&mut self.changed_groups) {
            touched.extend(self.claimants(group));
        }
        let namespaces = self.services.recount(&self.pods);
        if !namespaces.is_empty() {
            let workloads = self.workloads();
            let there = workloads.filter(|workload| namespaces.contains(&workload.namespace));
            touched.extend(there.map(|workload| workload.uid));
        }
        touched
    }

    pub fn forget_deleted_revisions(&mut self, now: Time) {
        let expired = self.deleted_revisions.iter().filter(|(uid, deleted)| {
            now.since(**deleted) > DELETED_REVISION_MEMORY && self.pods.group(**uid).is_none()
        });
        for uid in expired.map(|(uid, _)| *uid).collect::<Vec<_>>() {
            self.forget_revision(uid);
        }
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
