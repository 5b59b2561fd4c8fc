//! Every watch that a scope needs, as one stream of event batches.

use std::collections::{BTreeMap, BTreeSet};

use tokio::sync::mpsc::{Receiver, Sender, channel};
use tokio::task::{AbortHandle, JoinSet};

use super::Api;
use super::watch::{Query, follow};
use crate::model::{Event, Kind, Link, Object, Resource, Scope, Target};

const BACKLOG: usize = 32;
/// No pod has this label. It stands in for the selector of a target that does not exist yet.
const NOTHING: &str = "rollout-top/nothing";

/// Dropping it closes the watches.
pub struct Feed {
    api: Api,
    scope: Scope,
    /// Each batch with the number of the watch that it came from.
    sender: Sender<(usize, Vec<Event>)>,
    receiver: Receiver<(usize, Vec<Event>)>,
    tasks: JoinSet<()>,
    watches: BTreeMap<Resource, Watch>,
    opened: usize,
    /// To be handed out before anything else.
    announcements: Vec<Event>,
    narrowing: Option<Narrowing>,
}

struct Watch {
    number: usize,
    query: Query,
    task: AbortHandle,
}

/// With one target, the server filters pods and revisions by its selector, which is known only once it is listed.
struct Narrowing {
    by_name: String,
    unlisted: BTreeSet<Resource>,
    dependents: Vec<Resource>,
    /// Every selector seen, and whether it matches revisions as well as pods.
    selectors: BTreeSet<(String, bool)>,
}

impl Feed {
    /// `optional` names the watches that this run needs beyond workloads, revisions and pods.
    pub fn open(api: &Api, scope: &Scope, optional: &[Resource]) -> Self {
        let (sender, receiver) = channel(BACKLOG);
        let (tasks, watches, announcements) = Default::default();
        let mut feed = Self {
            api: api.clone(),
            scope: scope.clone(),
            sender,
            receiver,
            tasks,
            watches,
            opened: 0,
            announcements,
            narrowing: None,
        };
        let kinds = || Kind::ALL.into_iter().filter(|kind| scope.includes_kind(*kind));
        let workloads: BTreeSet<Resource> =
            kinds().filter(|kind| !kind.holds_revisions()).map(Kind::resource).collect();
        let dependents: BTreeSet<Resource> = kinds().map(Kind::revision_resource).chain([Resource::Pods]).collect();
        let dependents: Vec<Resource> = dependents.difference(&workloads).copied().collect();
        let labels = scope.selector.as_ref().map(ToString::to_string).unwrap_or_default();
        if let [Target { name: Some(name), .. }] = &*scope.targets {
            let by_name = format!("metadata.name={name}");
            workloads.iter().for_each(|resource| feed.watch(*resource, &labels, &by_name));
            feed.announcements.extend(dependents.iter().map(|resource| Event::Link(*resource, Link::Loading)));
            feed.narrowing = Some(Narrowing { by_name, unlisted: workloads, dependents, selectors: BTreeSet::new() });
            feed.narrow(&[]);
        } else {
            // Pods take longest, so they start first.
            dependents.iter().rev().for_each(|resource| feed.watch(*resource, "", ""));
            workloads.iter().for_each(|resource| feed.watch(*resource, &labels, ""));
        }
        for resource in optional {
            feed.watch(*resource, "", if *resource == Resource::Events { "type=Warning" } else { "" });
        }
        feed
    }

    /// Replaces the resource's watch, unless it is this one already.
    fn watch(&mut self, resource: Resource, labels: &str, fields: &str) {
        let query =
            Query { resource, namespace: self.scope.namespace.clone(), labels: labels.into(), fields: fields.into() };
        if self.watches.get(&resource).is_some_and(|watch| watch.query == query) {
            return;
        }
        self.opened += 1;
        let (api, number, sender, followed) = (self.api.clone(), self.opened, self.sender.clone(), query.clone());
        // The channel is bounded, so a slow screen slows the reading and nothing is dropped.
        let task = self
            .tasks
            .spawn_local(follow(api, followed, async move |events| drop(sender.send((number, events)).await)));
        self.watches
            .insert(resource, Watch { number, query, task })
            .into_iter()
            .for_each(|replaced| replaced.task.abort());
        self.announcements.push(Event::Link(resource, Link::Loading));
    }

    pub fn close(&mut self) {
        self.tasks.abort_all();
    }

    /// Nothing is lost if this is cancelled.
    pub async fn next(&mut self) -> Vec<Event> {
        while self.announcements.is_empty() {
            tokio::select! {
                Some(batch) = self.receiver.recv() => return self.admit(batch),
                // A watch that died would leave its last data looking live.
                Some(Err(error)) = self.tasks.join_next() => if error.is_panic() {
                    std::panic::resume_unwind(error.into_panic());
                },
            }
        }
        std::mem::take(&mut self.announcements)
    }

    /// A batch that has already arrived.
    pub fn ready(&mut self) -> Option<Vec<Event>> {
        let batch = self.receiver.try_recv().ok()?;
        Some(self.admit(batch))
    }

    fn admit(&mut self, (number, mut batch): (usize, Vec<Event>)) -> Vec<Event> {
        if !self.watches.values().any(|watch| watch.number == number) {
            return Vec::new();
        }
        for event in &mut batch {
            if let Event::Applied(resource, object) = event
                && !self.is_wanted(object)
            {
                *event = Event::Deleted(*resource, object.uid());
            }
        }
        self.narrow(&batch);
        batch.append(&mut self.announcements);
        batch
    }

    fn is_wanted(&self, object: &Object) -> bool {
        match object {
            Object::Workload(workload) => self.scope.includes(workload),
            // Their watch carries other workloads' revisions too, so the server cannot apply the selector.
            Object::Standalone { workload, labels, .. } => {
                self.scope.includes(workload)
                    && self.scope.selector.as_ref().is_none_or(|selector| selector.matches(labels))
            }
            Object::ClusterEvent(event) => event.can_explain_a_cause(),
            _ => true,
        }
    }

    fn narrow(&mut self, batch: &[Event]) {
        let Some(mut narrowing) = self.narrowing.take() else { return };
        narrowing.observe(batch);
        for resource in narrowing.dependents.iter().filter(|_| narrowing.unlisted.is_empty()) {
            let (labels, fields) = narrowing.filter(*resource);
            self.watch(*resource, labels, fields);
        }
        self.narrowing = Some(narrowing);
    }
}

impl Narrowing {
    fn observe(&mut self, batch: &[Event]) {
        for event in batch {
            match event {
                Event::Applied(_, Object::Workload(workload) | Object::Standalone { workload, .. }) => {
                    self.selectors.insert((workload.selector.to_string(), !workload.kind.is_standalone()));
                }
                Event::ListFinished(resource) | Event::Link(resource, _) => {
                    self.unlisted.remove(resource);
                }
                _ => {}
            }
        }
    }

    /// The label and field selectors for a dependent resource.
    fn filter(&self, resource: Resource) -> (&str, &str) {
        let applicable = self.selectors.iter().filter(|(_, of_revisions)| *of_revisions || resource == Resource::Pods);
        match (resource, &*applicable.collect::<Vec<_>>()) {
            // A DeploymentConfig's revisions do not carry the labels that it selects by.
            (Resource::Of(Kind::ReplicationController), _) => ("", ""),
            // The target may be a ReplicaSet itself.
            (Resource::Of(Kind::ReplicaSet), []) => ("", &self.by_name),
            (_, []) => (NOTHING, ""),
            (_, [(only, _)]) => (only, ""),
            _ => ("", ""),
        }
    }
}
