//! Every watch that a scope needs, as one stream of event batches.

use futures::stream::{self, AbortHandle, Abortable, LocalBoxStream, SelectAll, abortable};
use futures::{Stream, StreamExt};
use std::collections::BTreeMap;
use std::pin::Pin;
use std::task::{Context, Poll};

use super::follow::{Following, follow, produced};
use super::list::Query;
use super::narrowing::Narrowing;
use super::resources::{Required, Watcher, required};
use super::urgent_pods::UrgentPods;
use crate::causes;
use crate::kube::api::Api;
use crate::model::{Event, Link, NormalReason, Object, Pod, Resource, Scope, Target};

const BACKLOG: usize = 32;

/// Dropping it closes the watches.
pub struct Feed {
    api: Api,
    scope: Scope,
    following: Following,
    is_recorded: bool,
    batches: SelectAll<Abortable<LocalBoxStream<'static, Vec<Event>>>>,
    watches: BTreeMap<Resource, Watch>,
    /// To be handed out before anything else.
    announcements: Vec<Event>,
    narrowing: Option<Narrowing>,
    has_seen_a_runtime_class: bool,
    watches_nodes_later: bool,
    urgent_pods: Option<UrgentPods>,
}

struct Watch {
    query: Query,
    handle: AbortHandle,
}

impl Feed {
    pub fn open(
        api: &Api,
        scope: &Scope,
        watcher: Watcher,
        following: Following,
        is_recorded: bool,
    ) -> Self {
        let mut feed = Self {
            api: api.clone(),
            scope: scope.clone(),
            following,
            is_recorded,
            batches: SelectAll::new(),
            watches: BTreeMap::new(),
            announcements: Vec::new(),
            narrowing: None,
            has_seen_a_runtime_class: false,
            watches_nodes_later: watcher.has_a_screen(),
            urgent_pods: None,
        };
        let Required {
            workloads,
            dependents,
        } = required(scope);
        let labels = scope
            .selector
            .as_ref()
            .map(ToString::to_string)
            .unwrap_or_default();
        let by_name = match &*scope.targets {
            [
                Target {
                    name: Some(name), ..
                },
            ] => format!("metadata.name={name}"),
            _ => String::new(),
        };
        let is_all = scope.targets.is_empty() && scope.selector.is_none();
        // Of several targets, any may be a ReplicaSet, so those are listed whole.
        let is_narrowed =
            |resource: &Resource| !is_all && (!by_name.is_empty() || *resource == Resource::Pods);
        let (narrowed, whole): (Vec<Resource>, Vec<Resource>) =
            dependents.into_iter().partition(is_narrowed);
        if is_all && watcher.has_a_screen() && !is_recorded {
            let revisions = whole.iter().filter(|it| **it != Resource::Pods);
            // Discovery must not hold these up.
            let first = workloads
                .iter()
                .chain(revisions)
                .filter(|it| !it.is_add_on());
            feed.urgent_pods = Some(UrgentPods::new(first.copied().collect()));
        }
        // Pods take longest, so they start first.
        for resource in whole.iter().rev() {
            feed.watch(*resource, "", "");
        }
        for resource in &workloads {
            feed.watch(*resource, &labels, &by_name);
        }
        if !is_all {
            let loading = narrowed
                .iter()
                .map(|resource| Event::Link(*resource, Link::Loading));
            feed.announcements.extend(loading);
            let unlisted = workloads.into_iter().chain(whole).collect();
            feed.narrowing = Some(Narrowing::new(by_name, unlisted, narrowed));
            feed.narrow(&[]);
        }
        for resource in watcher.optional(is_recorded) {
            let fields = match resource {
                Resource::Events => "type=Warning",
                _ => "",
            };
            feed.watch(*resource, "", fields);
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
            is_recorded: self.is_recorded && resource != Resource::Nodes,
        };
        if self
            .watches
            .get(&resource)
            .is_some_and(|watch| watch.query == query)
        {
            return;
        }
        let (api, followed, following) = (self.api.clone(), query.clone(), self.following);
        let (batches, handle) = abortable(produced(BACKLOG, async move |sender| {
            follow(api, followed, following, async |events| {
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

    pub fn watch_nodes(&mut self) {
        self.watch(Resource::Nodes, "", "");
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
        self.watch_for_additions(&batch);
        let has_the_pods = |it: &Event| matches!(it, Event::Link(Resource::Pods, Link::Live));
        if self.watches_nodes_later && batch.iter().any(has_the_pods) {
            self.watch_nodes();
        }
        if batch.iter().any(has_the_pods) {
            self.urgent_pods = None;
        }
        if let Some(urgent) = self.urgent_pods.take_if(|it| it.observe(&batch)) {
            let reading = urgent.read(self.api.clone(), self.scope.namespace.clone());
            self.batches
                .push(abortable(stream::once(reading).boxed_local()).0);
        }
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
                .is_some_and(|diagnosis| diagnosis.situation() == Some(causes::NO_NODE_FITS))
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

    /// What admission adds to a pod matters only under a quota.
    fn watch_for_additions(&mut self, batch: &[Event]) {
        for event in batch {
            let template = match event {
                Event::Applied(_, Object::Quota(_)) => {
                    self.watch(Resource::LimitRanges, "", "");
                    continue;
                }
                Event::Applied(_, Object::Workload(workload)) => &workload.template,
                Event::Applied(
                    _,
                    Object::Standalone { revision, .. } | Object::Revision(revision),
                ) => &revision.template,
                _ => continue,
            };
            self.has_seen_a_runtime_class |= !template.runtime_class.is_empty();
        }
        if self.has_seen_a_runtime_class && self.watches.contains_key(&Resource::LimitRanges) {
            self.watch(Resource::RuntimeClasses, "", "");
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
            Object::ClusterEvent(event) => causes::can_explain_a_cause(event),
            _ => true,
        }
    }

    fn narrow(&mut self, batch: &[Event]) {
        let filters = self
            .narrowing
            .as_mut()
            .map(|narrowing| narrowing.observe(batch));
        for (resource, labels, fields) in filters.unwrap_or_default() {
            self.watch(resource, &labels, &fields);
        }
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
