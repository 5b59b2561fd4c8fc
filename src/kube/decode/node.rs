//! Nodes, and what a pod template requires of them.

use serde::Deserialize;
use std::cell::RefCell;
use std::rc::Rc;

use super::interner::Interner;
use super::item::Item;
use super::meta::{Expression, LabelSelector, Metadata, Str, StringMap, labels};
use super::template_parts::hash_of;
use crate::model::{
    self, AntiAffinity, ClusterNode, HOSTNAME_LABEL, NodeRules, NodeSpec, Object, Quantity, Text,
};

/// Clusters of these have the nodes that someone has set up by hand.
const FIXED_PROVIDERS: [&str; 3] = ["kind:", "k3s:", "rke2:"];

#[derive(Deserialize)]
pub struct Node<'a> {
    #[serde(borrow)]
    metadata: Metadata<'a, StringMap<'a>, serde::de::IgnoredAny, serde::de::IgnoredAny>,
    #[serde(default)]
    spec: Spec<'a>,
    #[serde(default)]
    status: Status<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec<'a> {
    unschedulable: bool,
    #[serde(borrow)]
    taints: Vec<Taint<'a>>,
    #[serde(rename = "providerID")]
    provider_id: Str<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status<'a> {
    #[serde(borrow)]
    allocatable: StringMap<'a>,
}

/// Or a toleration, which adds the operator.
#[derive(Default, Deserialize, Hash)]
#[serde(default)]
struct Taint<'a> {
    #[serde(borrow)]
    key: Str<'a>,
    value: Str<'a>,
    effect: Str<'a>,
    operator: Str<'a>,
}

thread_local! {
    static LABELS: RefCell<Interner<(Text, Text)>> = RefCell::default();
    static SPECS: RefCell<Interner<NodeSpec>> = RefCell::default();
}

impl From<Node<'_>> for Item {
    fn from(node: Node) -> Self {
        let metadata = &node.metadata;
        let shared = |label: (&Str, &Str)| {
            let make = || (label.0.text(), label.1.text());
            LABELS.with_borrow_mut(|known| known.get_or_insert(hash_of(label), make))
        };
        let is_its_name =
            |(key, value): &(&Str, &Str)| &***key == HOSTNAME_LABEL && **value == metadata.name;
        let labels = metadata.labels.iter().filter(|it| !is_its_name(it));
        let record = ClusterNode {
            uid: metadata.uid(),
            name: metadata.name.text(),
            labels: labels.map(shared).collect(),
            spec: node.shared_spec(),
        };
        Self::new(metadata, Some(Object::Node(Box::new(record))))
    }
}

impl Node<'_> {
    fn shared_spec(&self) -> Rc<NodeSpec> {
        let Self { spec, status, .. } = self;
        let provider = &spec.provider_id;
        let is_in_a_cloud =
            !provider.is_empty() && !FIXED_PROVIDERS.iter().any(|it| provider.starts_with(it));
        let make = || {
            let binding = spec.taints.iter();
            let binding = binding.filter(|taint| &*taint.effect != "PreferNoSchedule");
            let taints = binding.map(|taint| model::Taint {
                key: taint.key.text(),
                value: taint.value.text(),
                effect: taint.effect.text(),
            });
            let amounts = status.allocatable.iter().filter_map(|(name, amount)| {
                let millis = amount.parse::<Quantity>().ok()?.millis;
                (millis > 0).then(|| (name.text(), millis))
            });
            NodeSpec {
                is_cordoned: spec.unschedulable,
                taints: taints.collect(),
                allocatable: amounts.collect(),
                is_in_a_cloud,
            }
        };
        let identity = hash_of((
            spec.unschedulable,
            &spec.taints,
            &status.allocatable,
            is_in_a_cloud,
        ));
        SPECS.with_borrow_mut(|known| known.get_or_insert(identity, make))
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct PodSpec<'a> {
    #[serde(borrow)]
    node_name: Str<'a>,
    node_selector: StringMap<'a>,
    tolerations: Vec<Taint<'a>>,
    affinity: Affinity<'a>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Affinity<'a> {
    #[serde(borrow)]
    node_affinity: Required<NodeSelector<'a>>,
    pod_anti_affinity: Required<Vec<PodTerm<'a>>>,
}

#[derive(Default, Deserialize)]
struct Required<Terms: Default> {
    #[serde(default, rename = "requiredDuringSchedulingIgnoredDuringExecution")]
    terms: Terms,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct NodeSelector<'a> {
    #[serde(borrow)]
    node_selector_terms: Vec<NodeTerm<'a>>,
}

/// What it leaves out, such as `Gt`, is taken to match.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct NodeTerm<'a> {
    #[serde(borrow)]
    match_expressions: Vec<Expression<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct PodTerm<'a> {
    #[serde(borrow)]
    label_selector: Option<LabelSelector<'a>>,
    match_label_keys: Vec<Str<'a>>,
    topology_key: Str<'a>,
}

pub fn rules(spec: &str) -> Option<Box<NodeRules>> {
    // That saves a pass over a template that has none.
    let keys = [r#""node"#, r#""tolerations""#, r#""affinity""#];
    keys.iter().find(|key| spec.contains(*key))?;
    // A recording holds masks in place of some of these fields.
    let spec: PodSpec = serde_json::from_str(spec).ok()?;
    let node_terms = spec.affinity.node_affinity.terms.node_selector_terms;
    let affinity = node_terms.into_iter().map(|term| {
        let selector = LabelSelector {
            match_expressions: term.match_expressions,
            ..LabelSelector::default()
        };
        selector.to_model()
    });
    let tolerations = spec.tolerations.iter().map(|it| model::Toleration {
        key: it.key.text(),
        value: matches!(&*it.operator, "" | "Equal").then(|| it.value.text()),
        effect: it.effect.text(),
    });
    let pod_terms = spec.affinity.pod_anti_affinity.terms.iter();
    let of_every_revision =
        pod_terms.filter(|term| !term.match_label_keys.iter().any(|it| it.ends_with("-hash")));
    let anti_affinity = of_every_revision.filter_map(|term| {
        Some(AntiAffinity {
            pods: term.label_selector.as_ref()?.to_model(),
            topology_key: term.topology_key.text(),
        })
    });
    Some(Box::new(NodeRules {
        node_name: spec.node_name.text(),
        node_selector: labels(&spec.node_selector),
        affinity: affinity.collect(),
        tolerations: tolerations.collect(),
        anti_affinity: anti_affinity.collect(),
    }))
}
