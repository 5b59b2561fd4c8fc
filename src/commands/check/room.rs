//! How much the nodes have left beside the pods that they run. It is an estimate: pods come and
//! go, and the scheduler may preempt some.

use std::collections::HashMap;
use std::rc::Rc;

use crate::causes::NO_NODE_FITS;
use crate::kube::api::Api;
use crate::kube::fetch;
use crate::model::{ClusterNode, Demand, Kind, Model, Template, Text, Uid, count_of};
use crate::plan::new_pods::NewPods;
use crate::plan::new_pods::finding::{Certainty, FindingId, Findings};
use crate::plan::quota_fit::demand_of_revision;

/// A cluster with more is not read whole for an estimate.
const POD_LIMIT: usize = 3_000;
const NODE_LIMIT: usize = 100;

/// By workload, what the nodes lack for it. The error is why that is not known.
pub struct Room(Result<HashMap<Uid, String>, Text>);

/// What the pods on each node request.
struct Taken<'a> {
    model: &'a Model,
    by_node: HashMap<Text, Vec<Demand>>,
}

pub fn needs_room(new: NewPods) -> bool {
    let old = demand(new, &new.subject.workload.template);
    let pod = demand(new, &new.after.template);
    let grows = pod.requests().any(|(name, amount)| amount > old.of(name));
    new.after.kind != Kind::DaemonSet && (beside_the_old(new) > 0 || (grows && new.to_create() > 0))
}

/// How many new pods need room that no old one gives up.
fn beside_the_old(new: NewPods) -> u32 {
    let active = new.subject.rollout.pods.active();
    new.after.desired.saturating_sub(active) + u32::from(new.must_stand_beside_old_pods())
}

fn demand(new: NewPods, template: &Template) -> Demand {
    new.subject
        .model
        .quotas
        .demand(template, &new.after.namespace)
}

impl Room {
    /// The workloads take their room one after another.
    pub async fn read(api: &Api, model: &Model, all: &[NewPods<'_>]) -> Self {
        let too_large = || Text::from("the cluster is too large to read whole");
        if model.nodes.iter().count() > NODE_LIMIT {
            return Self(Err(too_large()));
        }
        let pods = fetch::running_pods(api, POD_LIMIT).await;
        let pods = pods
            .map_err(|it| it.in_brief())
            .and_then(|it| it.ok_or_else(too_large));
        Self(pods.map(|pods| {
            let mut taken = Taken::by(pods, model);
            let in_need = all.iter().filter(|new| needs_room(**new));
            let lacks = in_need.filter_map(|new| Some((new.after.uid, taken.roll_out(*new)?)));
            lacks.collect()
        }))
    }

    pub fn check(&self, new: NewPods, findings: &mut Findings) {
        // What the nodes are has said more already, or they are not known.
        let is_told = findings
            .found
            .iter()
            .any(|it| it.id == FindingId::Cause(NO_NODE_FITS.cause));
        if !needs_room(new) || is_told || new.subject.model.nodes.iter().next().is_none() {
            return;
        }
        match self.0.as_ref().map(|lacks| lacks.get(&new.after.uid)) {
            Ok(None) => {}
            Ok(Some(lack)) => findings.add(NO_NODE_FITS, Certainty::Warns, lack),
            Err(why) => findings.skip("the room that other pods leave on the nodes", why),
        }
    }
}

impl<'a> Taken<'a> {
    fn by(pods: Vec<Rc<Template>>, model: &'a Model) -> Self {
        let mut by_node: HashMap<Text, Vec<Demand>> = HashMap::new();
        for pod in pods {
            let node = by_node.entry(pod.node_rules().node_name.clone());
            node.or_default()
                .push(Demand::new(&pod, &[], &pod.overhead));
        }
        Self { model, by_node }
    }

    /// Puts its new pods in place of its old ones. Returns what is lacking, if anything is.
    fn roll_out(&mut self, new: NewPods) -> Option<String> {
        let (pod, rules) = (
            demand(new, &new.after.template),
            new.after.template.node_rules(),
        );
        let nodes = self.model.nodes.iter();
        let nodes = Vec::from_iter(nodes.filter(|it| rules.allows(it) && !it.is_closed()));
        let room = |taken: &Self| nodes.iter().map(|it| taken.room_on(it, &pod)).sum::<u64>();
        let (at_first, wanted) = (room(self), beside_the_old(new));
        if at_first < wanted.into() {
            return Some(format!(
                "The nodes have room for {}, and the rollout needs room for {wanted}.",
                count_of(at_first, "more pod")
            ));
        } else if new.replaces_old_pods() {
            self.free_the_old_pods(new);
        }
        let (in_all, wanted) = (room(self), new.to_create());
        if in_all < wanted.into() {
            return Some(format!(
                "Once the old pods have gone, the nodes have room for {in_all} of the {wanted} new ones."
            ));
        }
        let mut rooms = Vec::from_iter(nodes.iter().map(|it| self.room_on(it, &pod)));
        for _ in 0..wanted {
            let (room, emptiest) = rooms
                .iter_mut()
                .zip(&nodes)
                .max_by_key(|(room, _)| **room)?;
            *room -= 1;
            self.by_node
                .entry(emptiest.name.clone())
                .or_default()
                .push(pod.clone());
        }
        None
    }

    fn free_the_old_pods(&mut self, new: NewPods) {
        let is_kept = |uid| new.kept.is_some_and(|kept| kept.uid == uid);
        for revision in new
            .subject
            .rollout
            .revisions
            .iter()
            .filter(|it| !is_kept(it.uid))
        {
            let old = demand_of_revision(new.subject, revision, &new.after.template);
            for pod in self
                .model
                .pods_of_revision(revision.uid)
                .filter(|it| it.is_active())
            {
                let there = self.by_node.entry(Text::clone(&pod.node)).or_default();
                if let Some(index) = there.iter().position(|it| it.requests().eq(old.requests())) {
                    there.swap_remove(index);
                }
            }
        }
    }

    fn room_on(&self, node: &ClusterNode, pod: &Demand) -> u64 {
        let others = self.by_node.get(&node.name).map_or(&[][..], |it| it);
        let resources = pod.requests().map(|(name, _)| name).chain(["pods"]);
        let each = resources.map(|resource| {
            let taken: u64 = others.iter().map(|it| it.of(resource)).sum();
            node.allocatable(resource).saturating_sub(taken) / pod.of(resource).max(1)
        });
        each.min().unwrap_or(0)
    }
}
