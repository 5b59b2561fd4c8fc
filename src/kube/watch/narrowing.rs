//! For chosen workloads, the server filters pods by their selectors, which are known only once
//! those workloads are listed. The selectors of their Services widen the filter.

use std::collections::{BTreeMap, BTreeSet};

use super::services_in_scope::ServicesInScope;
use crate::model::{Event, Kind, Object, Resource, Selector, Service};

/// No pod has this label. It stands in for the selector of a target that does not exist yet.
const NOTHING: &str = "rollout-top/nothing";
/// A longer one may not fit in a URL.
const SELECTOR_LIMIT: usize = 4_000;

pub struct Narrowing {
    /// The field selector for a lone target.
    by_name: String,
    unlisted: BTreeSet<Resource>,
    dependents: Vec<Resource>,
    /// Every selector seen, by its text and whether it matches revisions as well as pods.
    selectors: BTreeMap<(String, bool), Selector>,
    services: ServicesInScope,
    has_news: bool,
}

impl Narrowing {
    pub fn new(by_name: String, unlisted: BTreeSet<Resource>, dependents: Vec<Resource>) -> Self {
        Self {
            by_name,
            unlisted,
            dependents,
            selectors: BTreeMap::new(),
            services: ServicesInScope::default(),
            has_news: true,
        }
    }

    /// Each dependent resource with its label and field selectors, if they may have changed.
    pub fn observe(&mut self, batch: &[Event]) -> Vec<(Resource, String, String)> {
        for event in batch {
            if let Event::Applied(_, object) = event
                && self.services.observe(object)
            {
                for selector in self.services.shared().map(Service::label_selector) {
                    let key = (selector.to_string(), false);
                    self.has_news |= self.selectors.insert(key, selector).is_none();
                }
            }
            match event {
                Event::Applied(
                    _,
                    Object::Workload(workload) | Object::Standalone { workload, .. },
                ) => {
                    let key = (
                        workload.selector.to_string(),
                        !workload.kind.is_standalone(),
                    );
                    self.has_news |= self
                        .selectors
                        .insert(key, workload.selector.clone())
                        .is_none();
                }
                Event::ListFinished(resource) | Event::Link(resource, _) => {
                    self.unlisted.remove(resource);
                }
                _ => {}
            }
        }
        if !self.unlisted.is_empty() || !std::mem::take(&mut self.has_news) {
            return Vec::new();
        }
        let with_filter = |resource: &Resource| {
            let (labels, fields) = self.filter(*resource);
            (*resource, labels, fields.to_owned())
        };
        self.dependents.iter().map(with_filter).collect()
    }

    fn filter(&self, resource: Resource) -> (String, &str) {
        let applicable = self
            .selectors
            .iter()
            .filter(|((_, of_revisions), _)| *of_revisions || resource == Resource::Pods);
        let selectors: Vec<&Selector> = applicable.map(|(_, selector)| selector).collect();
        match (resource, &*selectors) {
            // A DeploymentConfig's revisions do not carry the labels that it selects by.
            (Resource::Of(Kind::ReplicationController), _) => (String::new(), ""),
            // The target may be a ReplicaSet itself.
            (Resource::Of(Kind::ReplicaSet), []) => (String::new(), &self.by_name),
            (_, []) => (NOTHING.into(), ""),
            (_, several) => {
                let covering = Selector::covering(several).to_string();
                (
                    if covering.len() > SELECTOR_LIMIT {
                        String::new()
                    } else {
                        covering
                    },
                    "",
                )
            }
        }
    }
}
