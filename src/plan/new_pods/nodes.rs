//! Whether there is a node for each new pod, going by what the nodes are. What other pods have
//! taken of them is not known here.

use std::collections::BTreeSet;

use super::finding::{Certainty, Finding, Findings};
use super::pods::NewPods;
use crate::causes::{NO_NODE_FITS, OLD_PODS_IN_THE_WAY};
use crate::model::{
    ClusterNode, DEFAULT_SCHEDULER, Demand, HOSTNAME_LABEL, Kind, Link, Model, Pod, Quantity,
    Resource, Template, count_of,
};
use crate::plan::subject::Subject;

/// What allows only one pod in each node or zone.
struct Exclusion<'a> {
    topology_key: &'a str,
    /// `host port 80`.
    reason: String,
}

struct Nodes<'a> {
    new: NewPods<'a>,
    /// Those that the template allows.
    allowed: Vec<&'a ClusterNode>,
    /// Whether these are all that there will be, and the usual rules choose among them.
    are_final: bool,
}

pub fn check(new: NewPods, findings: &mut Findings) {
    let (model, template) = (new.subject.model, &new.after.template);
    if new.after.kind == Kind::DaemonSet {
        check_its_own_node(new, findings);
    }
    if let Some(why) = Link::why_unknown(model.link(Resource::Nodes)) {
        return findings.skip("whether the pods fit the nodes", why);
    } else if model.nodes.iter().next().is_none() {
        return findings.skip("whether the pods fit the nodes", "none is listed");
    }
    let rules = template.node_rules();
    let nodes = Nodes {
        new,
        allowed: model.nodes.iter().filter(|it| rules.allows(it)).collect(),
        are_final: are_final(model, template),
    };
    let pod = model.quotas.demand(template, &new.after.namespace);
    match new.after.kind {
        Kind::DaemonSet => nodes.check_each(&pod, findings),
        _ => nodes.check_any(&pod, findings),
    }
}

fn are_final(model: &Model, template: &Template) -> bool {
    template.placement.scheduler == DEFAULT_SCHEDULER
        && model.nodes.iter().all(|node| !node.spec.is_in_a_cloud)
}

/// Whether it is certain that no node but `except` would take one more pod, once `leaving` has gone.
pub fn has_nowhere_to_go(subject: Subject, leaving: Option<&Pod>, except: Option<&str>) -> bool {
    let (model, template) = (subject.model, &subject.workload.template);
    let (rules, exclusions) = (template.node_rules(), exclusions(template, template));
    let staying = subject
        .active_pods()
        .filter(|pod| leaving.is_none_or(|it| it.uid != pod.uid));
    let used = BTreeSet::from_iter(staying.map(|pod| pod.node.as_str()));
    let mut taken = BTreeSet::new();
    for node in model.nodes.iter().filter(|it| used.contains(&*it.name)) {
        taken.extend(exclusions.iter().filter_map(|it| it.place_of(node)));
    }
    let takes_it = |node: &ClusterNode| {
        let mut places = exclusions.iter().filter_map(|it| it.place_of(node));
        Some(&*node.name) != except
            && rules.selects(node)
            && !rules.is_kept_off(node)
            && !places.any(|place| taken.contains(&place))
    };
    subject.workload.kind != Kind::DaemonSet
        && model.link(Resource::Nodes) == Some(&Link::Live)
        && model.nodes.iter().next().is_some()
        && are_final(model, template)
        && !model.nodes.iter().any(takes_it)
}

/// With a surge, a DaemonSet's new pod must start beside its old one.
fn check_its_own_node(new: NewPods, findings: &mut Findings) {
    let mut old = new.old_revisions();
    let clash = old.find_map(|(_, old)| exclusions(&new.after.template, old).pop());
    if let Some(clash) = clash.filter(|_| new.must_stand_beside_old_pods()) {
        let message = format!(
            "A new pod cannot start beside the old one on its node, because of {}.",
            clash.reason
        );
        findings.add(OLD_PODS_IN_THE_WAY, Certainty::Blocks, message);
    }
}

impl<'a> Nodes<'a> {
    fn check_each(&self, pod: &Demand, findings: &mut Findings) {
        let mut nodes = self.allowed.iter();
        if let Some(lack) = nodes.find_map(|node| lack_of(node, pod)) {
            let message = format!("The new pod does not fit every node: {lack}.");
            findings.add(NO_NODE_FITS, Certainty::Blocks, message);
        }
    }

    fn check_any(&self, pod: &Demand, findings: &mut Findings) {
        let is_large_enough = |node: &&ClusterNode| lack_of(node, pod).is_none();
        let fitting = Vec::from_iter(self.allowed.iter().copied().filter(is_large_enough));
        let open = Vec::from_iter(fitting.iter().copied().filter(|it| !it.is_closed()));
        if fitting.is_empty() {
            let message = format!("The new pods fit on no node: {}.", self.why_none_fits(pod));
            return findings.add(NO_NODE_FITS, Certainty::blocks_if(self.are_final), message);
        } else if open.is_empty() {
            let message = "Every node that fits the new pods is cordoned or not ready.";
            return findings.add(NO_NODE_FITS, Certainty::Warns, message);
        }
        let found = self.lack_of_places(&fitting, self.are_final);
        let found = found.or_else(|| self.lack_of_places(&open, false));
        findings.found.extend(found);
    }

    fn why_none_fits(&self, pod: &Demand) -> String {
        let rules = self.new.after.template.node_rules();
        let largest = self.allowed.iter().max_by_key(|node| {
            let amounts = pod.requests().map(|(name, _)| node.allocatable(name));
            (Vec::from_iter(amounts), &node.name)
        });
        if let Some(lack) = largest.and_then(|node| lack_of(node, pod)) {
            return lack;
        }
        let mut selected = self
            .new
            .subject
            .model
            .nodes
            .iter()
            .filter(|it| rules.selects(it));
        match selected.find_map(|node| rules.untolerated(node)) {
            Some(taint) => format!("they do not tolerate the taint {}", taint.key),
            None => "none matches their nodeSelector or node affinity".into(),
        }
    }

    fn lack_of_places(&self, nodes: &[&'a ClusterNode], is_certain: bool) -> Option<Finding> {
        let (new, certainty) = (self.new, Certainty::blocks_if(is_certain));
        let (template, desired) = (&new.after.template, new.after.desired);
        for exclusion in exclusions(template, template) {
            let places = exclusion.places_among(nodes).map(|places| places.len());
            if let Some(places) = places.filter(|places| *places < desired as usize) {
                let message = format!(
                    "Only {} of the {desired} pods can be placed, because of {}.",
                    places, exclusion.reason
                );
                return Some(Finding::of(NO_NODE_FITS, certainty, message));
            }
        }
        if !new.must_stand_beside_old_pods() {
            return None;
        }
        let mut old = new.old_revisions();
        let clash = old.find_map(|(_, old)| {
            let mut each = exclusions(template, old).into_iter();
            each.find(|exclusion| self.are_all_taken(exclusion, nodes))
        })?;
        let message = format!(
            "A new pod cannot start beside any of the {}, because of {}.",
            count_of(desired, "old pod"),
            clash.reason
        );
        Some(Finding::of(OLD_PODS_IN_THE_WAY, certainty, message))
    }

    fn are_all_taken(&self, exclusion: &Exclusion, nodes: &[&'a ClusterNode]) -> bool {
        let subject = self.new.subject;
        let Some(mut free) = exclusion.places_among(nodes) else {
            return false;
        };
        let used = BTreeSet::from_iter(subject.active_pods().map(|pod| pod.node.as_str()));
        for node in subject
            .model
            .nodes
            .iter()
            .filter(|it| used.contains(&*it.name))
        {
            free.remove(node.label(exclusion.topology_key).map_or("", |it| it));
        }
        // A Deployment scales its old pods up first.
        let added = self.new.after.desired - subject.rollout.pods.active();
        free.len() <= added as usize
    }
}

impl Exclusion<'_> {
    /// As the label that the nodes of that place share.
    fn place_of<'a>(&'a self, node: &'a ClusterNode) -> Option<(&'a str, &'a str)> {
        Some((self.topology_key, node.label(self.topology_key)?))
    }

    /// `None` if a node lacks the key, and so takes any number.
    fn places_among<'a>(&self, nodes: &[&'a ClusterNode]) -> Option<BTreeSet<&'a str>> {
        let values = nodes.iter().map(|node| node.label(self.topology_key));
        values.map(|value| Some(value?.as_str())).collect()
    }
}

fn exclusions<'a>(new: &'a Template, other: &'a Template) -> Vec<Exclusion<'a>> {
    let keys = new.repels(other).chain(other.repels(new));
    let by_anti_affinity = keys.map(|key| Exclusion {
        topology_key: key,
        reason: format!("their anti-affinity by {key}"),
    });
    let by_port = new.shared_host_port(other).map(|port| Exclusion {
        topology_key: HOSTNAME_LABEL,
        reason: format!("host port {port}"),
    });
    by_anti_affinity.chain(by_port).collect()
}

/// What the pod asks for that even the empty node does not have.
fn lack_of(node: &ClusterNode, pod: &Demand) -> Option<String> {
    let mut requests = pod.requests();
    let (resource, wanted) = requests.find(|(name, wanted)| *wanted > node.allocatable(name))?;
    let [wanted, has] = [wanted, node.allocatable(resource)].map(|it| Quantity::of(resource, it));
    Some(format!(
        "a pod requests {} of {resource}, and node {} has {}",
        wanted.text, node.name, has.text
    ))
}
