//! The Services that concern some chosen workloads. Whether such a Service is served depends on
//! every pod that it selects, so those are watched and recorded too.

use foldhash::HashMap;
use std::rc::Rc;

use crate::model::{Backend, Object, Service, Text, Uid, Workload};

#[derive(Default)]
pub struct ServicesInScope {
    workloads: HashMap<Uid, Workload>,
    /// Of their templates, revisions and pods, each with its namespace.
    backends: Vec<(Text, Backend)>,
    /// Those that came before their workload, by that workload.
    early_revisions: HashMap<Uid, Vec<Backend>>,
    /// A Service stays here whatever it comes to select.
    theirs: HashMap<Uid, Rc<Service>>,
    others: HashMap<Uid, Rc<Service>>,
}

impl ServicesInScope {
    /// Returns whether they may now select more.
    pub fn observe(&mut self, object: &Object) -> bool {
        match object {
            Object::Service(service) if self.contains(service.uid) => {
                let before = self.theirs.insert(service.uid, service.clone());
                before.is_none_or(|before| before.selector != service.selector)
            }
            Object::Service(service) => {
                let is_theirs = self
                    .workloads
                    .values()
                    .any(|it| service.seems_meant_for(it))
                    || self
                        .backends
                        .iter()
                        .any(|(place, it)| selects(service, place, it));
                let place = if is_theirs {
                    &mut self.theirs
                } else {
                    &mut self.others
                };
                place.insert(service.uid, service.clone());
                self.others
                    .retain(|uid, _| !(is_theirs && *uid == service.uid));
                is_theirs
            }
            Object::Workload(workload) | Object::Standalone { workload, .. } => {
                let is_new = self
                    .workloads
                    .insert(workload.uid, (**workload).clone())
                    .is_none();
                let mut has_grown = is_new && self.take(|it| it.seems_meant_for(workload));
                let early = self
                    .early_revisions
                    .remove(&workload.uid)
                    .unwrap_or_default();
                for backend in early.iter().chain([&workload.template.backend]) {
                    has_grown |= self.add(&workload.namespace, backend);
                }
                has_grown
            }
            Object::Revision(revision) => match self.workloads.get(&revision.owner) {
                Some(workload) => self.add(&workload.namespace.clone(), &revision.template.backend),
                None => {
                    let early = self.early_revisions.entry(revision.owner).or_default();
                    if !early.contains(&revision.template.backend) {
                        early.push(revision.template.backend.clone());
                    }
                    false
                }
            },
            Object::Pod(pod, owner) => {
                let is_selected_by = |workload: &Workload| {
                    workload.namespace == owner.namespace
                        && workload.selector.matches(&pod.backend.labels)
                };
                let selected = |it: &Service| selects(it, &owner.namespace, &pod.backend);
                self.others.values().any(|it| selected(it))
                    && self.workloads.values().any(is_selected_by)
                    && self.take(selected)
            }
            _ => false,
        }
    }

    fn add(&mut self, namespace: &Text, backend: &Backend) -> bool {
        let mut known = self.backends.iter();
        if known.any(|(place, it)| place == namespace && it.labels == backend.labels) {
            return false;
        }
        self.backends.push((namespace.clone(), backend.clone()));
        self.take(|service| selects(service, namespace, backend))
    }

    fn take(&mut self, is_theirs: impl Fn(&Service) -> bool) -> bool {
        let before = self.theirs.len();
        self.theirs
            .extend(self.others.extract_if(|_, service| is_theirs(service)));
        self.theirs.len() > before
    }

    pub fn contains(&self, service: Uid) -> bool {
        self.theirs.contains_key(&service)
    }

    /// Those that a pod of another workload can serve.
    pub fn shared(&self) -> impl Iterator<Item = &Service> {
        let theirs = self.theirs.values().map(AsRef::as_ref);
        theirs.filter(|service: &&Service| !service.names_a_pod())
    }

    pub fn select(&self, namespace: &Text, backend: &Backend) -> bool {
        self.shared().any(|it| selects(it, namespace, backend))
    }
}

fn selects(service: &Service, namespace: &Text, backend: &Backend) -> bool {
    service.namespace == *namespace && service.selects(backend)
}
