//! Keeps other workloads' objects out of a recording of some. The server cannot filter them all,
//! and an object can arrive before its owner, so the others are held back in case they turn out to
//! belong.

use foldhash::{HashMap, HashSet};

use crate::kube::watch::services_in_scope::ServicesInScope;
use crate::model::{AddedBy, Event, Object, Resource, Uid, Verbatim, Workload};

pub type Sourced = (Event, Option<Verbatim>);

#[derive(Default)]
pub struct Filter {
    workloads: HashMap<Uid, Workload>,
    /// The workloads, and all that has been found to be theirs.
    known: HashSet<Uid>,
    services: ServicesInScope,
    held_back: HashMap<Uid, (Resource, Object, Option<Verbatim>)>,
    has_grown: bool,
}

impl Filter {
    /// `None` if it is held back.
    pub fn admit(&mut self, event: &Event, source: Option<Verbatim>) -> Option<Sourced> {
        match event {
            Event::Applied(resource, object) => {
                self.held_back.remove(&object.uid());
                if !self.take_if_theirs(object) {
                    let held = (*resource, object.clone(), source);
                    self.held_back.insert(object.uid(), held);
                    return None;
                }
            }
            Event::Deleted(_, uid) => {
                self.held_back.remove(uid);
                self.workloads.remove(uid);
                self.known.remove(uid);
            }
            Event::ListStarted(resource) => self.held_back.retain(|_, (of, ..)| of != resource),
            _ => {}
        }
        Some((event.clone(), source))
    }

    /// What has turned out to belong since the last call.
    pub fn release(&mut self) -> Vec<Sourced> {
        let mut released = Vec::new();
        while std::mem::take(&mut self.has_grown) {
            let mut held_back = std::mem::take(&mut self.held_back);
            let theirs = held_back.extract_if(|_, (_, object, _)| self.take_if_theirs(object));
            for (_, (resource, object, source)) in theirs {
                released.push((Event::Applied(resource, object), source));
            }
            self.held_back = held_back;
        }
        released
    }

    fn take_if_theirs(&mut self, object: &Object) -> bool {
        if let Object::Workload(workload) | Object::Standalone { workload, .. } = object {
            self.workloads.insert(workload.uid, (**workload).clone());
        }
        self.has_grown |= self.services.observe(object);
        let is_theirs = self.known.contains(&object.uid()) || self.is_theirs(object);
        self.has_grown |= is_theirs && self.known.insert(object.uid());
        is_theirs
    }

    fn is_theirs(&self, object: &Object) -> bool {
        let any = |test: &dyn Fn(&Workload) -> bool| self.workloads.values().any(test);
        match object {
            // The feed lets no others through.
            Object::Workload(_) | Object::Standalone { .. } => true,
            Object::Revision(revision) => self.known.contains(&revision.owner),
            Object::Pod(pod, owner) => {
                let is_named_after = |workload: &Workload| {
                    workload.namespace == owner.namespace
                        && owner.named_after.as_ref() == Some(&workload.name)
                };
                self.known.contains(&owner.workload.unwrap_or(pod.owner))
                    || any(&is_named_after)
                    || self.services.select(&owner.namespace, &pod.backend)
            }
            Object::OtherPod(pod) => self.services.select(&pod.namespace, &pod.backend),
            Object::Service(service) => self.services.contains(service.uid),
            Object::ClusterEvent(event) => self.known.contains(&event.about),
            Object::Autoscaler(autoscaler) => any(&|workload| autoscaler.scales(workload)),
            Object::DisruptionBudget(budget) => any(&|workload| {
                budget.covers(&workload.namespace, &workload.template.backend.labels)
            }),
            Object::Node(_) => false,
            Object::Quota(quota) => any(&|workload| workload.namespace == quota.namespace),
            Object::Addition(addition) => any(&|workload| match &addition.source {
                AddedBy::LimitRange { namespace } => workload.namespace == *namespace,
                AddedBy::RuntimeClass { name } => workload.template.runtime_class == *name,
            }),
        }
    }
}
