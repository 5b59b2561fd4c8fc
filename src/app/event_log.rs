//! The Events of one workload, its revisions and its pods.

use std::collections::{BTreeMap, HashMap};

use crate::model::{ClusterEvent, Event, Link, Model, Object, Uid, concerns};

const EVENT_LIMIT: usize = 2_000;

#[derive(Debug, Default)]
pub struct EventLog {
    pub link: Option<Link>,
    events: HashMap<Uid, ClusterEvent>,
}

/// Events that differ only in which pod they are about or name.
pub struct FoldedEvent<'a> {
    pub latest: &'a ClusterEvent,
    pub count: u32,
    pub objects: usize,
}

impl EventLog {
    pub(super) fn apply(&mut self, event: Event, workload: Uid, model: &Model) {
        match event {
            Event::Applied(_, Object::ClusterEvent(event)) if concerns(&event, workload, model) => {
                self.events.insert(event.uid, *event);
                if self.events.len() > EVENT_LIMIT {
                    let oldest = self
                        .events
                        .values()
                        .min_by_key(|event| event.last_seen)
                        .map(|event| event.uid);
                    self.events.remove(&oldest.unwrap_or_default());
                }
            }
            Event::Link(_, link) => self.link = Some(link),
            _ => {}
        }
    }

    pub fn events(&self) -> impl Iterator<Item = &ClusterEvent> {
        self.events.values()
    }

    /// Newest first.
    pub fn folded(&self) -> Vec<FoldedEvent<'_>> {
        let mut groups: BTreeMap<_, Vec<&ClusterEvent>> = BTreeMap::new();
        for event in self.events.values() {
            let names_a_pod = |word: &&str| word.contains(event.about_name.as_str());
            let gist: Vec<&str> = event
                .in_full()
                .split(' ')
                .filter(|word| !names_a_pod(word) || event.reason == "ScalingReplicaSet")
                .collect();
            let object = (event.about_kind != "Pod").then_some(event.about);
            groups
                .entry((object, &event.reason, gist))
                .or_default()
                .push(event);
        }
        let folded = groups.into_values().filter_map(|events| {
            let objects: std::collections::BTreeSet<Uid> =
                events.iter().map(|event| event.about).collect();
            let count = events
                .iter()
                .fold(0, |count: u32, event| count.saturating_add(event.count));
            Some(FoldedEvent {
                latest: events
                    .into_iter()
                    .max_by_key(|event| (event.last_seen, event.uid))?,
                count,
                objects: objects.len(),
            })
        });
        let mut folded: Vec<_> = folded.collect();
        folded.sort_by_key(|fold| std::cmp::Reverse(fold.latest.last_seen));
        folded
    }
}
