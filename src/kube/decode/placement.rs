//! What in a pod template can keep its pods from a node.

use serde::Deserialize;

use super::meta::Str;
use super::node;
use crate::model::{DEFAULT_SCHEDULER, Placement};

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct PodSpec<'a> {
    #[serde(borrow)]
    scheduler_name: Option<Str<'a>>,
    host_network: bool,
    containers: Vec<Container>,
    volumes: Vec<Volume<'a>>,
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

pub fn read(spec: &str) -> Placement {
    let node_rules = node::rules(spec);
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
    let scheduler = spec.scheduler_name.as_ref().map(Str::text);
    Placement {
        scheduler: scheduler.unwrap_or(DEFAULT_SCHEDULER.into()),
        claims: claims.map(|claim| claim.claim_name.text()).collect(),
        ephemeral_volumes: ephemeral.map(|volume| volume.name.text()).collect(),
        host_ports: ports.filter_map(on_the_host).collect(),
        node_rules,
    }
}
