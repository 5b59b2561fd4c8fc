//! Every Service, with the endpoints of each of its ports. They follow from the pods as an
//! EndpointSlice does, so no slice is watched.

use foldhash::{HashMap, HashSet};
use std::rc::Rc;

use super::pod_table::PodTable;
use super::selector_index::SelectorIndex;
use crate::model::objects::backend::{Backend, Endpoints, OtherPod};
use crate::model::objects::service::Service;
use crate::model::objects::text::Text;
use crate::model::objects::uid::Uid;

#[derive(Debug, Default)]
pub struct ServiceTable {
    services: HashMap<Uid, CountedService>,
    namespaces: HashMap<Text, Namespace>,
    other_pods: HashMap<Uid, Box<OtherPod>>,
    /// Namespaces in which a Service has changed. [`Self::recount`] mends them all at once.
    outdated: HashSet<Text>,
    /// Services whose endpoints have changed.
    changed: HashSet<Uid>,
}

#[derive(Debug)]
pub struct CountedService {
    pub service: Rc<Service>,
    /// The pods that have its labels, whatever their ports.
    pub selected: Endpoints,
    /// One for each of its ports.
    pub ports: Box<[Endpoints]>,
}

#[derive(Debug, Default)]
struct Namespace {
    index: SelectorIndex,
    /// Those that selected no pod when they were last counted afresh.
    idle: Vec<Uid>,
}

#[derive(Clone, Copy)]
pub(super) enum Move {
    Join,
    Leave,
}

impl CountedService {
    fn new(service: Rc<Service>) -> Self {
        Self {
            selected: Endpoints::default(),
            ports: service.ports.iter().map(|_| Endpoints::default()).collect(),
            service,
        }
    }

    fn count(&mut self, backend: &Backend, pods: Endpoints, direction: Move) {
        let ports = self.service.ports.iter().zip(&mut self.ports);
        let resolved = ports.filter(|(port, _)| port.resolves_in(backend));
        for total in resolved.map(|(_, total)| total).chain([&mut self.selected]) {
            match direction {
                Move::Join => *total += pods,
                Move::Leave => *total -= pods,
            }
        }
    }
}

impl ServiceTable {
    pub fn get(&self, uid: Uid) -> Option<&CountedService> {
        self.services.get(&uid)
    }

    /// Adds to `found` the Services that select such a pod.
    pub fn selecting(&self, namespace: &Text, backend: &Backend, found: &mut Vec<Uid>) {
        if let Some(Namespace { index, .. }) = self.namespaces.get(namespace) {
            index.find(&backend.labels, &mut |uid| found.push(uid));
        }
    }

    pub fn any_in(&self, namespace: &Text) -> bool {
        self.namespaces.contains_key(namespace)
    }

    /// Those that have selected no pod since a Service there last changed.
    pub fn idle_in(&self, namespace: &Text) -> impl Iterator<Item = &Service> {
        let idle = self
            .namespaces
            .get(namespace)
            .into_iter()
            .flat_map(|it| &it.idle);
        idle.filter_map(|uid| self.get(*uid))
            .filter(|counted| counted.selected.active == 0)
            .map(|counted| &*counted.service)
    }

    pub(super) fn uids(&self) -> impl Iterator<Item = Uid> {
        self.services.keys().copied()
    }

    pub(super) fn other_pod_uids(&self) -> impl Iterator<Item = Uid> {
        self.other_pods.keys().copied()
    }

    pub(super) fn insert(&mut self, service: Rc<Service>) {
        if self
            .get(service.uid)
            .is_none_or(|known| known.service != service)
        {
            self.outdated.insert(service.namespace.clone());
            self.services
                .insert(service.uid, CountedService::new(service));
        }
    }

    pub(super) fn remove(&mut self, uid: Uid) {
        if let Some(removed) = self.services.remove(&uid) {
            self.outdated.insert(removed.service.namespace.clone());
        }
    }

    pub(super) fn insert_other_pod(&mut self, pod: Box<OtherPod>) {
        self.count(&pod.namespace, &pod.backend, pod.endpoints, Move::Join);
        self.other_pods.insert(pod.uid, pod);
    }

    pub(super) fn remove_other_pod(&mut self, uid: Uid) {
        if let Some(pod) = self.other_pods.remove(&uid) {
            self.count(&pod.namespace, &pod.backend, pod.endpoints, Move::Leave);
        }
    }

    pub(super) fn count(
        &mut self,
        namespace: &Text,
        backend: &Backend,
        pods: Endpoints,
        direction: Move,
    ) {
        let known = self.namespaces.get(namespace);
        let Some(known) = known.filter(|_| !self.outdated.contains(namespace)) else {
            return;
        };
        known.index.find(&backend.labels, &mut |uid| {
            if let Some(counted) = self.services.get_mut(&uid) {
                counted.count(backend, pods, direction);
                self.changed.insert(uid);
            }
        });
    }

    /// Returns the namespaces whose Services have changed.
    pub(super) fn recount(&mut self, pods: &PodTable) -> HashSet<Text> {
        let outdated = std::mem::take(&mut self.outdated);
        if outdated.is_empty() {
            return outdated;
        }
        self.namespaces.retain(|name, _| !outdated.contains(name));
        for (uid, counted) in &mut self.services {
            let service = counted.service.clone();
            if outdated.contains(&service.namespace) {
                let namespace = self.namespaces.entry(service.namespace.clone());
                namespace.or_default().index.insert(&service.selector, *uid);
                *counted = CountedService::new(service);
            }
        }
        let other_pods = std::mem::take(&mut self.other_pods);
        let others = other_pods.values();
        let others = others.map(|pod| (&pod.namespace, &pod.backend, pod.endpoints));
        for (namespace, backend, pods) in pods.backends().chain(others) {
            if outdated.contains(namespace) {
                self.count(namespace, backend, pods, Move::Join);
            }
        }
        self.other_pods = other_pods;
        for (
            uid,
            CountedService {
                service, selected, ..
            },
        ) in &self.services
        {
            if selected.active == 0
                && outdated.contains(&service.namespace)
                && let Some(namespace) = self.namespaces.get_mut(&service.namespace)
            {
                namespace.idle.push(*uid);
            }
        }
        outdated
    }

    /// The Services whose endpoints have changed since the last call.
    pub fn take_changed(&mut self) -> HashSet<Uid> {
        std::mem::take(&mut self.changed)
    }
}
