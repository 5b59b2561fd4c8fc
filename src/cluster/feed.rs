//! Every watch that a scope needs, as one stream of event batches.

use std::collections::{BTreeMap, BTreeSet};
use std::pin::Pin;
use std::task::{Context, Poll};

use futures::stream::{AbortHandle, Abortable, LocalBoxStream, SelectAll, abortable};
use futures::{Stream, StreamExt};

use super::api::Api;
use super::producer::produced;
use super::watch::{Query, follow};
use crate::model::{
    Event, Kind, Link, NormalReason, Object, Pod, Resource, Scope, Situation, Target,
};

const BACKLOG: usize = 32;
/// No pod has this label. It stands in for the selector of a target that does not exist yet.
const NOTHING: &str = "rollout-top/nothing";

/// Dropping it closes the watches.
pub struct Feed {
    api: Api,
    scope: Scope,
    batches: SelectAll<Abortable<LocalBoxStream<'static, Vec<Event>>>>,
    watches: BTreeMap<Resource, Watch>,
    /// To be handed out before anything else.
    announcements: Vec<Event>,
    narrowing: Option<Narrowing>,
}

struct Watch {
    query: Query,
    handle: AbortHandle,
}

/// With one target, the server filters pods and revisions by its selector, which is known only once
/// it is listed.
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
        let mut feed = Self {
            api: api.clone(),
            scope: scope.clone(),
            batches: SelectAll::new(),
            watches: BTreeMap::new(),
            announcements: Vec::new(),
            narrowing: None,
        };
        let kinds = || {
            Kind::ALL
                .into_iter()
                .filter(|kind| scope.includes_kind(*kind))
        };
        let workloads: BTreeSet<Resource> = kinds()
            .filter(|kind| !kind.holds_revisions())
            .map(Kind::resource)
            .collect();
        let dependents: BTreeSet<Resource> = kinds()
            .map(Kind::revision_resource)
            .chain([Resource::Pods])
            .collect();
        let dependents: Vec<Resource> = dependents.difference(&workloads).copied().collect();
        let labels = scope
            .selector
            .as_ref()
            .map(ToString::to_string)
            .unwrap_or_default();
        if let [
            Target {
                name: Some(name), ..
            },
        ] = &*scope.targets
        {
            let by_name = format!("metadata.name={name}");
            workloads
                .iter()
                .for_each(|resource| feed.watch(*resource, &labels, &by_name));
            feed.announcements.extend(
                dependents
                    .iter()
                    .map(|resource| Event::Link(*resource, Link::Loading)),
            );
            feed.narrowing = Some(Narrowing {
                by_name,
                unlisted: workloads,
                dependents,
                selectors: BTreeSet::new(),
            });
            feed.narrow(&[]);
        } else {
            // Pods take longest, so they start first.
            dependents
                .iter()
                .rev()
                .for_each(|resource| feed.watch(*resource, "", ""));
            workloads
                .iter()
                .for_each(|resource| feed.watch(*resource, &labels, ""));
        }
        for resource in optional {
            feed.watch(
                *resource,
                "",
                if *resource == Resource::Events {
                    "type=Warning"
                } else {
                    ""
                },
            );
        }
        feed
    }

    /// Replaces the resource's watch, unless it is this one already.
    fn watch(&mut self, resource: Resource, labels: &str, fields: &str) {
        let query = Query {
            resource,
            namespace: self.scope.namespace.clone(),
            labels: labels.into(),
            fields: fields.into(),
        };
        if self
            .watches
            .get(&resource)
            .is_some_and(|watch| watch.query == query)
        {
            return;
        }
        let (api, followed) = (self.api.clone(), query.clone());
        let (batches, handle) = abortable(produced(BACKLOG, async move |sender| {
            follow(api, followed, async |events| {
                drop(sender.send(events).await)
            })
            .await;
        }));
        self.batches.push(batches);
        if let Some(replaced) = self.watches.insert(resource, Watch { query, handle }) {
            replaced.handle.abort();
        }
        self.announcements
            .push(Event::Link(resource, Link::Loading));
    }

    fn admit(&mut self, mut batch: Vec<Event>) -> Vec<Event> {
        for event in &mut batch {
            if let Event::Applied(resource, object) = event
                && !self.is_wanted(object)
            {
                *event = Event::Deleted(*resource, object.uid());
            }
        }
        self.narrow(&batch);
        self.watch_for_help(&batch);
        batch.append(&mut self.announcements);
        batch
    }

    /// Opens the watches for Normal Events that a pod in this batch makes worth reading.
    fn watch_for_help(&mut self, batch: &[Event]) {
        if !self.watches.contains_key(&Resource::Events) {
            return;
        }
        let is_unschedulable = |pod: &Pod| {
            pod.diagnosis
                .as_ref()
                .is_some_and(|diagnosis| diagnosis.situation() == Some(Situation::NoNodeFits))
        };
        for event in batch {
            let reasons: &[NormalReason] = match event {
                Event::Applied(_, Object::Pod(pod, _)) if is_unschedulable(pod) => {
                    &NormalReason::ABOUT_NODES
                }
                Event::Applied(_, Object::ClusterEvent(event))
                    if event.reason == "FailedAttachVolume" =>
                {
                    &[NormalReason::SuccessfulAttachVolume]
                }
                _ => &[],
            };
            for reason in reasons {
                let resource = Resource::NormalEvents(*reason);
                if !self.watches.contains_key(&resource) {
                    self.watch(resource, "", &format!("reason={}", reason.name()));
                }
            }
        }
    }

    fn is_wanted(&self, object: &Object) -> bool {
        match object {
            Object::Workload(workload) => self.scope.includes(workload),
            // Their watch carries other workloads' revisions too, so the server cannot apply the
            // selector.
            Object::Standalone {
                workload, labels, ..
            } => {
                self.scope.includes(workload)
                    && self
                        .scope
                        .selector
                        .as_ref()
                        .is_none_or(|selector| selector.matches(labels))
            }
            Object::ClusterEvent(event) => event.can_explain_a_cause(),
            _ => true,
        }
    }

    fn narrow(&mut self, batch: &[Event]) {
        let Some(mut narrowing) = self.narrowing.take() else {
            return;
        };
        narrowing.observe(batch);
        if narrowing.unlisted.is_empty() {
            for resource in &narrowing.dependents {
                let (labels, fields) = narrowing.filter(*resource);
                self.watch(*resource, labels, fields);
            }
        }
        self.narrowing = Some(narrowing);
    }
}

/// It never ends.
impl Stream for Feed {
    type Item = Vec<Event>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<Vec<Event>>> {
        if !self.announcements.is_empty() {
            return Poll::Ready(Some(std::mem::take(&mut self.announcements)));
        }
        match self.batches.poll_next_unpin(context) {
            Poll::Ready(Some(batch)) => Poll::Ready(Some(self.admit(batch))),
            Poll::Ready(None) | Poll::Pending => Poll::Pending,
        }
    }
}

impl Narrowing {
    fn observe(&mut self, batch: &[Event]) {
        for event in batch {
            match event {
                Event::Applied(
                    _,
                    Object::Workload(workload) | Object::Standalone { workload, .. },
                ) => {
                    self.selectors.insert((
                        workload.selector.to_string(),
                        !workload.kind.is_standalone(),
                    ));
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
        let applicable = self
            .selectors
            .iter()
            .filter(|(_, of_revisions)| *of_revisions || resource == Resource::Pods);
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
