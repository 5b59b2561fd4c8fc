//! Every ResourceQuota, by namespace.

use crate::model::objects::{Quota, Text, Time, Uid};
use foldhash::HashMap;
use std::collections::BTreeMap;

#[derive(Debug, Default)]
pub struct QuotaTable {
    by_namespace: BTreeMap<(Text, Uid), Quota>,
    namespaces: HashMap<Uid, Text>,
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

    /// Since the last call.
    pub fn take_changed(&mut self) -> bool {
        std::mem::take(&mut self.has_changed)
    }
}
