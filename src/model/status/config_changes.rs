//! ConfigMaps that were written after a workload's pods started. Such a write starts no rollout,
//! and breaks only the pods that start after it.

use std::time::Duration;

use super::rollout::Rollout;
use super::rollout_starts::RolloutStarts;
use crate::model::objects::pod::{Class, Pod};
use crate::model::objects::reading::{ConfigMap, ObjectName, Reading};
use crate::model::objects::revision::Revision;
use crate::model::objects::template::Template;
use crate::model::objects::text::Text;
use crate::model::objects::time::Time;
use crate::model::objects::workload::Workload;
use crate::model::store::Store;

/// A pipeline applies one manifest after another.
const ONE_RELEASE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug)]
pub struct ConfigChange<'a> {
    pub name: &'a Text,
    pub config_map: &'a ConfigMap,
}

/// The ConfigMaps of one workload.
#[derive(Clone, Copy)]
pub struct Configuration<'a> {
    pub workload: &'a Workload,
    pub rollout: &'a Rollout,
    pub store: &'a Store,
    pub now: Time,
}

impl ConfigChange<'_> {
    pub fn at(self) -> Time {
        self.config_map.written
    }

    /// `ConfigMap web was written at 14:02:11Z by helm`.
    pub fn sentence(self, now: Time) -> String {
        let by = self.config_map.by.as_ref().map(|by| format!(" by {by}"));
        let (name, at) = (self.name, self.at().day_and_time(now));
        format!(
            "ConfigMap {name} was written at {at}{}",
            by.unwrap_or_default()
        )
    }

    fn is_an_edit(self) -> bool {
        self.config_map.written > self.config_map.created
    }
}

impl<'a> Configuration<'a> {
    /// Each with whether the pod can start without it.
    fn readings(
        self,
        template: &'a Template,
    ) -> impl Iterator<Item = (&'a Text, bool, Option<&'a Reading>)> {
        template.config_maps.iter().map(move |used| {
            let name = ObjectName::config_map(&self.workload.namespace, &used.name);
            (&used.name, used.is_optional, self.store.reading(&name))
        })
    }

    fn last_writes(self, template: &'a Template) -> impl Iterator<Item = ConfigChange<'a>> {
        self.readings(template)
            .filter_map(|(name, _, reading)| match reading? {
                Reading::ConfigMap(config_map) => Some(ConfigChange { name, config_map }),
                _ => None,
            })
    }

    pub fn is_unread(self, template: &'a Template) -> bool {
        self.readings(template)
            .any(|(.., reading)| reading.is_none())
    }

    /// If one could not be read.
    pub fn unchecked(self, template: &'a Template) -> Option<String> {
        let why = self
            .readings(template)
            .find_map(|(.., reading)| match reading? {
                Reading::Failed(why) => Some(why),
                _ => None,
            })?;
        Some(format!(
            "Not checked: whether ConfigMaps have changed ({why})."
        ))
    }

    /// Not those that are ready between crashes.
    fn serving_pods(self) -> impl Iterator<Item = &'a Pod> {
        let pods = self.rollout.all_pods(self.store);
        pods.filter(|pod| pod.class() == Class::Ready && pod.proven_at().is_none())
    }

    fn oldest_serving_pod(self) -> Option<&'a Pod> {
        self.serving_pods().min_by_key(|pod| started(pod))
    }

    /// Written after a pod that still serves had started, or edited at all if no pod serves.
    pub fn changes(self) -> Vec<ConfigChange<'a>> {
        let mut changes = Vec::from_iter(self.last_writes(&self.workload.template));
        if changes.is_empty() {
            return changes;
        }
        match self.oldest_serving_pod() {
            Some(pod) => changes.retain(|change| change.at() > started(pod)),
            None if self.workload.desired == 0 => changes.clear(),
            None => {
                let starts = RolloutStarts::of(self.workload, self.store, self.now);
                let since = starts.all.iter().rev().take(2).map(|it| it.earliest).min();
                changes.retain(|change| change.is_an_edit() && Some(change.at()) > since);
            }
        }
        changes
    }

    pub fn has_serving_pods(self) -> bool {
        self.oldest_serving_pod().is_some()
    }

    /// For a history, which has those that every pod has since taken in too.
    pub fn changes_since(self, since: Time) -> impl Iterator<Item = ConfigChange<'a>> {
        let changes = self.last_writes(&self.workload.template);
        changes.filter(move |change| {
            let predates_a_pod = self
                .oldest_serving_pod()
                .is_some_and(|it| started(it) < change.at());
            change.at() >= since.max(self.workload.created)
                && (change.is_an_edit() || predates_a_pod)
        })
    }

    /// Those of an earlier revision that were written after it last started a serving pod, or began.
    pub fn changes_after(self, number: i64, template: &'a Template) -> Vec<ConfigChange<'a>> {
        let starts = RolloutStarts::of(self.workload, self.store, self.now);
        let Some(start) = starts.numbered(number) else {
            return Vec::new();
        };
        let its_pods = self
            .serving_pods()
            .filter(|pod| pod.owner == start.revision.uid);
        let oldest = its_pods.map(started).min();
        let is_later = |change: &ConfigChange| match oldest {
            Some(started) => change.at() > started,
            None => change.at() > start.earliest && change.is_an_edit(),
        };
        self.last_writes(template).filter(is_later).collect()
    }

    /// If the pods that worked differ from the new ones in nothing else, and none has come up since.
    pub fn only_change(self) -> Option<ConfigChange<'a>> {
        let change = self
            .changes()
            .into_iter()
            .max_by_key(|change| change.at())?;
        if self.serving_pods().any(|pod| started(pod) > change.at()) {
            return None;
        }
        let before = &self.revision_that_worked(change.at())?.template;
        let now = &self.store.revision(self.rollout.current()?.uid)?.template;
        // A restart or a checksum is only an annotation.
        ((before.spec_hash, before.labels_hash) == (now.spec_hash, now.labels_hash))
            .then_some(change)
    }

    fn revision_that_worked(self, until: Time) -> Option<&'a Revision> {
        if let Some(pod) = self.oldest_serving_pod() {
            return self.store.revision(pod.owner);
        }
        let starts = RolloutStarts::of(self.workload, self.store, self.now);
        let settled = starts
            .all
            .iter()
            .rfind(|it| it.latest + ONE_RELEASE < until);
        let latest = starts.latest()?;
        let earlier = settled.map(|start| start.revision).or(latest.replaced);
        Some(earlier.unwrap_or(latest.revision))
    }
}

/// Its containers started no later than this.
fn started(pod: &Pod) -> Time {
    pod.ready_changed.unwrap_or(pod.created)
}
