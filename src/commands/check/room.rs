//! How much the nodes have left beside the pods that they run. It is an estimate: pods come and
//! go, and the scheduler may preempt some.

use std::collections::HashMap;
use std::rc::Rc;

use crate::causes::NO_NODE_FITS;
use crate::kube::api::Api;
use crate::kube::fetch;
use crate::model::{ClusterNode, Demand, Kind, Model, Template, Text, count_of};
use crate::plan::new_pods::NewPods;
use crate::plan::new_pods::finding::{Certainty, FindingId, Findings};

/// A cluster with more is not read whole for an estimate.
const POD_LIMIT: usize = 3_000;
const NODE_LIMIT: usize = 100;

/// What the pods on each node request. The error is why that is not known.
pub struct Room(Result<HashMap<Text, Vec<Demand>>, Text>);

/// How many new pods need room that no old one gives up.
pub fn pods_in_need(new: NewPods) -> u32 {
    let added = new
        .after
        .desired
        .saturating_sub(new.subject.rollout.pods.active());
    match new.after.kind {
        Kind::DaemonSet => 0,
        _ => added + u32::from(new.must_stand_beside_old_pods()),
    }
}

impl Room {
    pub async fn read(api: &Api, model: &Model) -> Self {
        let too_large = || Text::from("the cluster is too large to read whole");
        if model.nodes.iter().count() > NODE_LIMIT {
            return Self(Err(too_large()));
        }
        let pods = fetch::running_pods(api, POD_LIMIT).await;
        let pods = pods
            .map_err(|it| it.in_brief())
            .and_then(|it| it.ok_or_else(too_large));
        Self(pods.map(by_node))
    }

    pub fn check(&self, new: NewPods, findings: &mut Findings) {
        let (model, template) = (new.subject.model, &new.after.template);
        let (wanted, pod) = (
            pods_in_need(new),
            model.quotas.demand(template, &new.after.namespace),
        );
        // What the nodes are has said more already, or they are not known.
        let is_told = findings
            .found
            .iter()
            .any(|it| it.id == FindingId::Cause(NO_NODE_FITS.cause));
        if wanted == 0 || is_told || model.nodes.iter().next().is_none() {
            return;
        }
        let taken = match &self.0 {
            Ok(taken) => taken,
            Err(why) => return findings.skip("the room that other pods leave on the nodes", why),
        };
        let rules = template.node_rules();
        let nodes = model
            .nodes
            .iter()
            .filter(|it| rules.allows(it) && !it.is_closed());
        let others = |node: &ClusterNode| taken.get(&node.name).map_or(&[][..], |it| it);
        let room: u64 = nodes.map(|node| room_on(node, others(node), &pod)).sum();
        if room < wanted.into() {
            let message = format!(
                "The nodes have room for {}, and the rollout needs room for {wanted}.",
                count_of(room, "more pod")
            );
            findings.add(NO_NODE_FITS, Certainty::Warns, message);
        }
    }
}

fn by_node(pods: Vec<Rc<Template>>) -> HashMap<Text, Vec<Demand>> {
    let mut nodes: HashMap<Text, Vec<Demand>> = HashMap::new();
    for pod in pods {
        let node = nodes.entry(pod.node_rules().node_name.clone());
        node.or_default()
            .push(Demand::new(&pod, &[], &pod.overhead));
    }
    nodes
}

fn room_on(node: &ClusterNode, others: &[Demand], pod: &Demand) -> u64 {
    let resources = pod.requests().map(|(name, _)| name).chain(["pods"]);
    let each = resources.map(|resource| {
        let taken: u64 = others.iter().map(|it| it.of(resource)).sum();
        node.allocatable(resource).saturating_sub(taken) / pod.of(resource).max(1)
    });
    each.min().unwrap_or(0)
}
