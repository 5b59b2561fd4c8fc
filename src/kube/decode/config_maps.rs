//! The ConfigMaps that a pod template uses, and what the metadata of one says.

use serde::Deserialize;

use super::error::DecodeError;
use super::managed_fields::ManagedFields;
use super::meta::{BareMetadata, Str};
use crate::model::{ConfigMap, ConfigMapUse};

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct PodSpec<'a> {
    #[serde(borrow)]
    containers: Vec<Container<'a>>,
    init_containers: Vec<Container<'a>>,
    volumes: Vec<Source<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Container<'a> {
    #[serde(borrow)]
    env: Vec<Source<'a>>,
    env_from: Vec<Source<'a>>,
}

/// A volume, a variable, or a part of either.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Source<'a> {
    #[serde(borrow, alias = "configMapRef", alias = "configMapKeyRef")]
    config_map: Option<Reference<'a>>,
    #[serde(alias = "valueFrom")]
    projected: Option<Box<Source<'a>>>,
    sources: Vec<Source<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Reference<'a> {
    #[serde(borrow)]
    name: Str<'a>,
    optional: bool,
}

impl Source<'_> {
    fn add_to(&self, uses: &mut Vec<ConfigMapUse>) {
        let named = self.config_map.iter().filter(|it| !it.name.is_empty());
        uses.extend(named.map(|reference| ConfigMapUse {
            name: reference.name.text(),
            is_optional: reference.optional,
        }));
        for inner in self.projected.as_deref().into_iter().chain(&self.sources) {
            inner.add_to(uses);
        }
    }
}

pub fn used_by(spec: &str) -> Box<[ConfigMapUse]> {
    // That saves a pass over a template that has none.
    if !spec.contains(r#""configMap"#) {
        return Box::default();
    }
    // A recording holds masks in place of these fields.
    let spec: PodSpec = serde_json::from_str(spec).unwrap_or_default();
    let containers = spec.containers.iter().chain(&spec.init_containers);
    let variables = containers.flat_map(|it| it.env.iter().chain(&it.env_from));
    let mut uses = Vec::new();
    for source in variables.chain(&spec.volumes) {
        source.add_to(&mut uses);
    }
    uses.sort();
    uses.dedup_by(|later, first| later.name == first.name);
    uses.into()
}

pub fn config_map(body: &[u8]) -> Result<ConfigMap, DecodeError> {
    #[derive(Deserialize)]
    struct Object<'a> {
        #[serde(borrow)]
        metadata: BareMetadata<'a>,
    }
    let Object { metadata } = serde_json::from_slice(body)?;
    let writer = ManagedFields::read(metadata.managed_fields).of_data();
    let written = writer.as_ref().and_then(|writer| writer.at);
    Ok(ConfigMap {
        created: metadata.created(),
        written: written.unwrap_or(metadata.created()),
        by: writer.map(|writer| writer.name),
    })
}

#[test]
fn each_way_to_use_one_is_found_once() {
    let spec = r#"{"initContainers": [{"envFrom": [{"configMapRef": {"name": "a"}}]}],
        "containers": [{"env": [{"valueFrom": {"configMapKeyRef": {"name": "a", "optional": true}}},
            {"valueFrom": {"secretKeyRef": {"name": "secret"}}}]}],
        "volumes": [{"name": "x", "configMap": {"name": "b", "optional": true}},
            {"projected": {"sources": [{"configMap": {"name": "c"}}]}}]}"#;
    let uses = used_by(spec);
    let uses = Vec::from_iter(uses.iter().map(|it| (it.name.as_str(), it.is_optional)));
    assert_eq!(uses, [("a", false), ("b", true), ("c", false)]);
}
