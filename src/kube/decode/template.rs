//! A pod template, reduced to what identifies it and what we show of it.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;
use std::time::Duration;

use super::backend;
use super::config_maps;
use super::error::DecodeError;
use super::interner::Interner;
use super::meta::{Str, StringMap, labels};
use super::placement;
use super::quota::{Resources, both_sides};
use super::template_parts::{self, hash_of};
use crate::causes::ContainerRole;
use crate::model::{self, ContainerSummary, HASH_LABEL, Labels};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Template<'a> {
    #[serde(borrow)]
    metadata: TemplateMetadata<'a>,
    spec: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct TemplateMetadata<'a> {
    #[serde(borrow)]
    labels: StringMap<'a>,
    annotations: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct PodSpec<'a> {
    #[serde(borrow)]
    containers: Vec<Container<'a>>,
    init_containers: Vec<Container<'a>>,
    termination_grace_period_seconds: Option<i64>,
    resources: Resources<'a>,
    overhead: StringMap<'a>,
    priority_class_name: Str<'a>,
    runtime_class_name: Str<'a>,
    active_deadline_seconds: Option<i64>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Container<'a> {
    #[serde(borrow)]
    name: Str<'a>,
    image: Str<'a>,
    restart_policy: Str<'a>,
    resources: Resources<'a>,
    env: Vec<Variable<'a>>,
    readiness_probe: Option<&'a RawValue>,
    startup_probe: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Probe {
    initial_delay_seconds: u32,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Variable<'a> {
    #[serde(borrow)]
    name: Str<'a>,
    value: Option<&'a RawValue>,
    value_from: Option<&'a RawValue>,
}

impl Container<'_> {
    fn to_model(&self, role: ContainerRole) -> ContainerSummary {
        let hashes = |variable: &Variable| {
            let value = [variable.value, variable.value_from].map(|raw| raw.map(RawValue::get));
            (hash_of(&variable.name) as u32, hash_of(value) as u32)
        };
        let memory = self.resources.limits.get("memory");
        // A recording can hold a mask in place of a probe.
        let probes = [self.readiness_probe, self.startup_probe]
            .into_iter()
            .flatten();
        let probes = probes.filter_map(|raw| serde_json::from_str::<Probe>(raw.get()).ok());
        ContainerSummary {
            probe_delay: probes.map(|it| it.initial_delay_seconds).max().unwrap_or(0),
            name: self.name.text(),
            image: self.image.text(),
            role,
            resources: self.resources.to_model(),
            memory_limit: memory.and_then(|limit| limit.parse().ok()),
            env: self.env.iter().map(hashes).collect(),
        }
    }
}

impl Template<'_> {
    pub fn to_model(&self) -> Result<Rc<model::Template>, DecodeError> {
        interned(self.identity(false), || self.summarise())
    }

    /// A ControllerRevision holds its template with the keys in another order.
    pub fn to_model_in_any_order(&self) -> Result<Rc<model::Template>, DecodeError> {
        interned(self.identity(true), || self.summarise_in_any_order())
    }

    fn identity(&self, in_any_order: bool) -> u64 {
        let raw = [self.spec, self.metadata.annotations].map(|raw| raw.map(RawValue::get));
        let labels = self.metadata.labels.iter();
        let labels = labels.filter(|(key, _)| in_any_order || &***key != HASH_LABEL);
        hash_of((in_any_order, raw, Vec::from_iter(labels)))
    }

    fn summarise(&self) -> Result<model::Template, DecodeError> {
        // The server writes equal templates as equal bytes, so there is no need to parse them to
        // compare them.
        let raw_spec = self.spec.map_or("{}", RawValue::get);
        let raw_annotations = self.metadata.annotations.map_or("{}", RawValue::get);
        let labels = self.labels();
        let (labels_hash, spec_hash) = (hash_of(&labels), hash_of(raw_spec));
        let annotations: BTreeMap<Str, IgnoredAny> = serde_json::from_str(raw_annotations)?;
        let spec: PodSpec = serde_json::from_str(raw_spec)?;
        let images: Vec<&str> = spec
            .containers
            .iter()
            .map(|container| &*container.image)
            .collect();
        let regular = spec.containers.iter();
        let regular = regular.map(|container| container.to_model(ContainerRole::Regular));
        let init = spec.init_containers.iter().map(|container| {
            container.to_model(match &*container.restart_policy {
                "Always" => ContainerRole::Sidecar,
                _ => ContainerRole::Init,
            })
        });
        Ok(model::Template {
            fingerprint: hash_of((labels_hash, spec_hash, raw_annotations)),
            annotation_keys: annotations.keys().map(Str::text).collect(),
            labels_hash: labels_hash as u32,
            spec_hash: spec_hash as u32,
            parts: template_parts::hashes(raw_spec, raw_annotations, labels_hash)?,
            config_maps: config_maps::used_by(raw_spec),
            placement: placement::read(raw_spec),
            backend: backend::of_template(raw_spec, labels),
            images: images.join(", ").into(),
            containers: regular.chain(init).collect(),
            resources: spec.resources.to_model(),
            overhead: both_sides(&spec.overhead, &spec.overhead),
            priority_class: spec.priority_class_name.text(),
            runtime_class: spec.runtime_class_name.text(),
            has_deadline: spec.active_deadline_seconds.is_some(),
            grace: Duration::from_secs(
                spec.termination_grace_period_seconds
                    .unwrap_or(30)
                    .max(0)
                    .unsigned_abs(),
            ),
        })
    }

    fn summarise_in_any_order(&self) -> Result<model::Template, DecodeError> {
        let mut hasher = DefaultHasher::new();
        for raw in [self.spec, self.metadata.annotations] {
            let sorted: Value = serde_json::from_str(raw.map_or("null", RawValue::get))?;
            sorted.hash(&mut hasher);
        }
        self.metadata.labels.hash(&mut hasher);
        Ok(model::Template {
            fingerprint: hasher.finish(),
            ..self.summarise()?
        })
    }

    fn labels(&self) -> Labels {
        let mut own = self.metadata.labels.clone();
        own.remove(HASH_LABEL);
        labels(&own)
    }
}

thread_local! {
    static KNOWN: RefCell<Interner<model::Template>> = RefCell::default();
}

/// One summary for all that have the same template: a workload, its current revision, and each of
/// their updates. That saves its memory, and several passes over its JSON.
fn interned(
    identity: u64,
    summarise: impl FnOnce() -> Result<model::Template, DecodeError>,
) -> Result<Rc<model::Template>, DecodeError> {
    KNOWN.with_borrow_mut(|known| match known.get(identity) {
        Some(template) => Ok(template),
        None => Ok(known.insert(identity, summarise()?)),
    })
}
