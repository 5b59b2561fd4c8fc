//! How an event changes the store, and which workloads it touches.

use foldhash::HashSet;
use std::time::Duration;

use super::Store;
use super::event::{Event, Object};
use super::pod_table::named;
use super::service_table::Move;
use crate::model::kinds::kind::Resource;
use crate::model::objects::neighbours::{Autoscaler, ClusterEvent};
use crate::model::objects::pod::{Class, Owner, Pod};
use crate::model::objects::time::Time;
use crate::model::objects::uid::Uid;

/// How long a deleted ReplicaSet with no pods is remembered, in case the pod watch is behind.
const DELETED_REVISION_MEMORY: Duration = Duration::from_secs(60);
const REJECTED_PODS_LIMIT: usize = 3;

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
}
