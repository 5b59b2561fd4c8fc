//! Requests and limits: a template's, and those that LimitRanges and RuntimeClasses add.

use compact_str::format_compact;
use serde::Deserialize;

use super::item::Item;
use super::meta::{BareMetadata, Str, StringMap};
use crate::model::{self, AddedBy, Addition, Object, Quantity};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Resources<'a> {
    #[serde(borrow)]
    pub limits: StringMap<'a>,
    requests: StringMap<'a>,
}

impl Resources<'_> {
    pub fn to_model(&self) -> model::Resources {
        both_sides(&self.limits, &self.requests)
    }
}

fn both_sides(limits: &StringMap, requests: &StringMap) -> model::Resources {
    let mut amounts = Vec::with_capacity(limits.len() + requests.len());
    for (side, quantities) in [("limits", limits), ("requests", requests)] {
        for (resource, quantity) in quantities {
            let millis = quantity.parse().map_or(0, |it: Quantity| it.millis);
            amounts.push((format_compact!("{side}.{}", &**resource), millis));
        }
    }
    amounts.into()
}

#[derive(Deserialize)]
pub struct LimitRange<'a> {
    #[serde(borrow)]
    metadata: BareMetadata<'a>,
    #[serde(default)]
    spec: LimitRangeSpec<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct LimitRangeSpec<'a> {
    #[serde(borrow)]
    limits: Option<Vec<Limit<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Limit<'a> {
    #[serde(borrow, rename = "type")]
    of: Str<'a>,
    default: StringMap<'a>,
    default_request: StringMap<'a>,
}

impl From<LimitRange<'_>> for Item {
    fn from(LimitRange { metadata, spec }: LimitRange) -> Self {
        let limits = spec.limits.iter().flatten();
        let of_containers = limits.filter(|limit| &*limit.of == "Container");
        let defaults = of_containers.flat_map(|it| both_sides(&it.default, &it.default_request));
        let namespace = metadata.namespace.text();
        let addition = Addition {
            uid: metadata.uid(),
            source: AddedBy::LimitRange { namespace },
            resources: defaults.collect(),
        };
        Self::new(&metadata, Some(Object::Addition(Box::new(addition))))
    }
}

#[derive(Deserialize)]
pub struct RuntimeClass<'a> {
    #[serde(borrow)]
    metadata: BareMetadata<'a>,
    #[serde(default)]
    overhead: Overhead<'a>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Overhead<'a> {
    #[serde(borrow)]
    pod_fixed: StringMap<'a>,
}

impl From<RuntimeClass<'_>> for Item {
    fn from(RuntimeClass { metadata, overhead }: RuntimeClass) -> Self {
        let name = metadata.name.text();
        let addition = Addition {
            uid: metadata.uid(),
            source: AddedBy::RuntimeClass { name },
            resources: both_sides(&overhead.pod_fixed, &overhead.pod_fixed),
        };
        Self::new(&metadata, Some(Object::Addition(Box::new(addition))))
    }
}
