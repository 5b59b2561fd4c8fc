//! Every ResourceQuota, by namespace, and what admission adds to the pods that they count.

use foldhash::HashMap;
use std::collections::BTreeMap;

use crate::model::kinds::kind::Resource;
use crate::model::objects::quota::{AddedBy, Addition, Demand, Quota};
use crate::model::objects::template::Template;
use crate::model::objects::text::Text;
use crate::model::objects::time::Time;
use crate::model::objects::uid::Uid;

#[derive(Debug, Default)]
pub struct QuotaTable {
    by_namespace: BTreeMap<(Text, Uid), Quota>,
    namespaces: HashMap<Uid, Text>,
    additions: BTreeMap<Uid, Addition>,
    pub last_deletion: Time,
    has_changed: bool,
}

impl QuotaTable {
    pub fn in_namespace<'a>(&'a self, namespace: &'a Text) -> impl Iterator<Item = &'a Quota> {
        let from_the_first = self
            .by_namespace
            .range((namespace.clone(), Uid::default())..);
        let quotas = from_the_first.map(|(_, quota)| quota);
        quotas.take_while(move |quota| quota.namespace == *namespace)
    }

    pub(super) fn uids(&self) -> impl Iterator<Item = Uid> {
        self.namespaces.keys().copied()
    }

    pub(super) fn insert(&mut self, quota: Quota) {
        self.has_changed = true;
        self.namespaces.insert(quota.uid, quota.namespace.clone());
        self.by_namespace
            .insert((quota.namespace.clone(), quota.uid), quota);
    }

    pub(super) fn remove(&mut self, uid: Uid, now: Time) {
        if let Some(namespace) = self.namespaces.remove(&uid) {
            self.by_namespace.remove(&(namespace, uid));
            (self.has_changed, self.last_deletion) = (true, now);
        }
    }

    pub fn demand(&self, template: &Template, namespace: &Text) -> Demand {
        let added = |source: AddedBy| {
            let additions = self.additions.values().filter(|it| it.source == source);
            Vec::from_iter(additions.flat_map(|it| it.resources.iter().cloned()))
        };
        let (namespace, name) = (namespace.clone(), template.runtime_class.clone());
        let defaults = added(AddedBy::LimitRange { namespace });
        match &*template.overhead {
            [] => Demand::new(template, &defaults, &added(AddedBy::RuntimeClass { name })),
            overhead => Demand::new(template, &defaults, overhead),
        }
    }

    pub(super) fn additions_of(&self, resource: Resource) -> impl Iterator<Item = Uid> {
        let is_of_it = move |addition: &&Addition| match addition.source {
            AddedBy::LimitRange { .. } => resource == Resource::LimitRanges,
            AddedBy::RuntimeClass { .. } => resource == Resource::RuntimeClasses,
        };
        self.additions.values().filter(is_of_it).map(|it| it.uid)
    }

    pub(super) fn insert_addition(&mut self, addition: Addition) {
        self.has_changed = true;
        self.additions.insert(addition.uid, addition);
    }

    pub(super) fn remove_addition(&mut self, uid: Uid) {
        self.has_changed |= self.additions.remove(&uid).is_some();
    }

    /// Since the last call.
    pub fn take_changed(&mut self) -> bool {
        std::mem::take(&mut self.has_changed)
    }
}
