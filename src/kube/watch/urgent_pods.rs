//! In a large cluster, the pods of the workloads that are rolling or in trouble are asked for
//! apart, so that those rows are whole long before the list of all pods is.

use futures::future::join_all;
use http::header::ACCEPT;
use std::collections::{BTreeMap, BTreeSet};

use super::list::Query;
use crate::kube::api::{Api, Request};
use crate::kube::decode::{Encoding, ListReader};
use crate::kube::error::ApiError;
use crate::model::{Event, Object, Resource, Selector, Text, Uid, Workload};

/// With fewer pods than this, the whole list is as quick.
const MANY_PODS: u64 = 1_000;
/// So much is asked for at most, since it all comes twice.
const PODS_LIMIT: u64 = 1_500;
const WORKLOADS_LIMIT: usize = 50;
const REQUESTS_LIMIT: usize = 8;

pub struct UrgentPods {
    unlisted: BTreeSet<Resource>,
    pods: u64,
    urgent_pods: u64,
    urgent: Vec<(Uid, Selector)>,
}

impl UrgentPods {
    /// `unlisted` are the workloads and their revisions.
    pub fn new(unlisted: BTreeSet<Resource>) -> Self {
        Self {
            unlisted,
            pods: 0,
            urgent_pods: 0,
            urgent: Vec::new(),
        }
    }

    /// Returns whether every workload is known.
    pub fn observe(&mut self, batch: &[Event]) -> bool {
        for event in batch {
            match event {
                Event::Applied(_, Object::Workload(workload)) => self.consider(workload),
                Event::ListFinished(resource) => drop(self.unlisted.remove(resource)),
                _ => {}
            }
        }
        self.unlisted.is_empty()
    }

    fn consider(&mut self, workload: &Workload) {
        let pods = u64::from(workload.desired);
        self.pods += pods;
        let has_room = self.urgent.len() < WORKLOADS_LIMIT && self.urgent_pods + pods <= PODS_LIMIT;
        if has_room && !workload.is_rolled_out() && workload.job().is_none() {
            self.urgent_pods += pods;
            self.urgent.push((workload.uid, workload.selector.clone()));
        }
    }

    /// What cannot be read now comes with the whole list.
    pub async fn read(self, api: Api, namespace: Option<Text>) -> Vec<Event> {
        // Selectors with the same keys have one that covers them closely.
        let mut by_keys: BTreeMap<Vec<&Text>, Vec<&(Uid, Selector)>> = BTreeMap::new();
        for entry in self.urgent.iter().filter(|_| self.pods > MANY_PODS) {
            let keys = entry.1.0.iter().map(|(key, _)| key);
            by_keys.entry(keys.collect()).or_default().push(entry);
        }
        let reads = by_keys.values().take(REQUESTS_LIMIT).map(async |group| {
            let selectors = Vec::from_iter(group.iter().map(|(_, selector)| selector));
            let query = Query {
                resource: Resource::Pods,
                namespace: namespace.clone(),
                labels: Some(Selector::covering(&selectors).to_string())
                    .filter(|it| !it.is_empty())?,
                fields: String::new(),
                is_recorded: false,
            };
            Some(Event::EarlyPods {
                workloads: group.iter().map(|(uid, _)| *uid).collect(),
                pods: from_the_cache(&api, &query).await.ok()?,
            })
        });
        join_all(reads).await.into_iter().flatten().collect()
    }
}

/// Any other list would have etcd go through every pod again.
async fn from_the_cache(api: &Api, query: &Query) -> Result<Vec<Object>, ApiError> {
    let mut request = Request::get(query.path(&[("resourceVersion", "0")]));
    request
        .headers
        .push((ACCEPT, Encoding::to_accept(Resource::Pods)));
    let mut answer = api.send(&request, api.timeout()).await?;
    let (mut reader, mut events) = (
        ListReader::new(Resource::Pods, answer.encoding, false),
        Vec::new(),
    );
    while let Some(chunk) = answer.chunk().await? {
        reader.push(&chunk, &mut events)?;
    }
    reader.finish(&mut events)?;
    let pods = events.into_iter().filter_map(|event| match event {
        Event::Applied(_, pod @ Object::Pod(..)) => Some(pod),
        _ => None,
    });
    Ok(pods.collect())
}
