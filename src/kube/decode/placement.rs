//! What in a pod template can keep its pods from a node.

use serde::Deserialize;

use super::meta::{LabelSelector, Str};
use crate::model::{DEFAULT_SCHEDULER, Placement, Text};

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct PodSpec<'a> {
    #[serde(borrow)]
    scheduler_name: Option<Str<'a>>,
    host_network: bool,
    containers: Vec<Container>,
    volumes: Vec<Volume<'a>>,
    affinity: Affinity<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Container {
    ports: Vec<Port>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Port {
    container_port: u16,
    host_port: Option<u16>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Volume<'a> {
    #[serde(borrow)]
    name: Str<'a>,
    persistent_volume_claim: Option<Claim<'a>>,
    ephemeral: Option<serde::de::IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Claim<'a> {
    #[serde(borrow)]
    claim_name: Str<'a>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Affinity<'a> {
    #[serde(borrow)]
    pod_anti_affinity: AntiAffinity<'a>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct AntiAffinity<'a> {
    #[serde(borrow)]
    required_during_scheduling_ignored_during_execution: Vec<Term<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Term<'a> {
    #[serde(borrow)]
    label_selector: Option<LabelSelector<'a>>,
    match_label_keys: Vec<Str<'a>>,
}

impl Term<'_> {
    fn matches_every_revision(&self, labels: &[(Text, Text)]) -> bool {
        let tells_revisions_apart = self
            .match_label_keys
            .iter()
            .any(|key| key.ends_with("-hash"));
        let selector = self.label_selector.as_ref().map(LabelSelector::to_model);
        !tells_revisions_apart && selector.is_some_and(|selector| selector.matches(labels))
    }
}

pub fn read(spec: &str, labels: &[(Text, Text)]) -> Placement {
    // The first recordings hold masks in place of these fields.
    let spec: PodSpec = serde_json::from_str(spec).unwrap_or_default();
    let ports = spec.containers.iter().flat_map(|it| &it.ports);
    let on_the_host = |port: &Port| {
        let shared = spec.host_network.then_some(port.container_port);
        port.host_port.or(shared)
    };
    let volumes = || spec.volumes.iter();
    let claims = volumes().filter_map(|it| it.persistent_volume_claim.as_ref());
    let ephemeral = volumes().filter(|volume| volume.ephemeral.is_some());
    let anti_affinity = &spec.affinity.pod_anti_affinity;
    let terms = &anti_affinity.required_during_scheduling_ignored_during_execution;
    let scheduler = spec.scheduler_name.as_ref().map(Str::text);
    Placement {
        scheduler: scheduler.unwrap_or(DEFAULT_SCHEDULER.into()),
        claims: claims.map(|claim| claim.claim_name.text()).collect(),
        ephemeral_volumes: ephemeral.map(|volume| volume.name.text()).collect(),
        host_ports: ports.filter_map(on_the_host).collect(),
        repels_its_own: terms.iter().any(|term| term.matches_every_revision(labels)),
    }
}
