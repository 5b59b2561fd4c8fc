//! The writes to ConfigMaps that belong in a history, each once.

use std::collections::BTreeMap;

use super::Session;
use crate::model::{ConfigChange, Text, Time, name_list};

pub struct ConfigWrite<'a> {
    pub change: ConfigChange<'a>,
    pub namespace: &'a Text,
    /// Those that use it.
    pub workloads: Vec<String>,
}

impl ConfigWrite<'_> {
    pub fn sentence(&self, now: Time) -> String {
        format!(
            "{}. Used by {}.",
            self.change.sentence(now),
            name_list(&self.workloads, 4)
        )
    }
}

/// Newest first.
pub fn config_writes(session: &Session, since: Time) -> Vec<ConfigWrite<'_>> {
    let mut writes: BTreeMap<_, ConfigWrite> = BTreeMap::new();
    for subject in session.shown() {
        let namespace = &subject.workload.namespace;
        for change in subject.configuration().changes_since(since) {
            let write = writes.entry((change.at(), namespace, change.name));
            let write = write.or_insert(ConfigWrite {
                change,
                namespace,
                workloads: Vec::new(),
            });
            write.workloads.push(session.scope.label(subject.workload));
        }
    }
    writes.into_values().rev().collect()
}

/// What that list may lack.
pub fn config_unread(session: &Session) -> Option<String> {
    session.shown().find_map(|subject| {
        let (configuration, template) = (subject.configuration(), &subject.workload.template);
        let unread = || "Not checked: whether ConfigMaps have changed (not all were read).".into();
        configuration
            .unchecked(template)
            .or(configuration.is_unread(template).then(unread))
    })
}
