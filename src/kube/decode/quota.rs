//! ResourceQuotas, and the requests and limits that they count: a template's, and those that
//! LimitRanges and RuntimeClasses add.

use compact_str::format_compact;
use serde::Deserialize;

use super::item::Item;
use super::managed_fields::ManagedFields;
use super::meta::{BareMetadata, Str, StringMap};
use crate::model::{self, AddedBy, Addition, Object, Quantity, QuotaLimit, QuotaScope};

#[derive(Deserialize)]
pub struct Quota<'a> {
    #[serde(borrow)]
    metadata: BareMetadata<'a>,
    #[serde(default)]
    spec: Spec<'a>,
    #[serde(default)]
    status: Status<'a>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Spec<'a> {
    #[serde(borrow)]
    scopes: Vec<Str<'a>>,
    scope_selector: ScopeSelector<'a>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct ScopeSelector<'a> {
    #[serde(borrow)]
    match_expressions: Vec<ScopeExpression<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct ScopeExpression<'a> {
    #[serde(borrow)]
    scope_name: Str<'a>,
    operator: Str<'a>,
    values: Vec<Str<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status<'a> {
    #[serde(borrow)]
    hard: StringMap<'a>,
    used: StringMap<'a>,
}

fn scope(name: &str, operator: &str, values: &[Str]) -> QuotaScope {
    let classes = || values.iter().map(Str::text).collect();
    match (name, operator) {
        ("Terminating", _) => QuotaScope::Terminating(true),
        ("NotTerminating", _) => QuotaScope::Terminating(false),
        ("BestEffort", _) => QuotaScope::BestEffort(true),
        ("NotBestEffort", _) => QuotaScope::BestEffort(false),
        ("PriorityClass", "Exists") => QuotaScope::HasPriorityClass(true),
        ("PriorityClass", "DoesNotExist") => QuotaScope::HasPriorityClass(false),
        ("PriorityClass", "In") => QuotaScope::PriorityClassIn(classes()),
        ("PriorityClass", "NotIn") => QuotaScope::PriorityClassNotIn(classes()),
        _ => QuotaScope::Other,
    }
}

impl From<Quota<'_>> for Item {
    fn from(quota: Quota) -> Self {
        let Quota {
            metadata,
            spec,
            status,
        } = quota;
        let limits = status.hard.iter().filter_map(|(resource, hard)| {
            Some(QuotaLimit {
                resource: resource.text(),
                hard: hard.parse().ok()?,
                used: status.used.get(resource)?.parse().ok()?,
            })
        });
        let named = spec.scopes.iter().map(|name| scope(name, "Exists", &[]));
        let expressions = spec.scope_selector.match_expressions.iter();
        let selected = expressions.map(|it| scope(&it.scope_name, &it.operator, &it.values));
        let updated = ManagedFields::read(metadata.managed_fields).last_written();
        let quota = model::Quota {
            uid: metadata.uid(),
            namespace: metadata.namespace.text(),
            name: metadata.name.text(),
            limits: limits.collect(),
            scopes: named.chain(selected).collect(),
            updated: updated.unwrap_or(metadata.created()),
        };
        Self::new(&metadata, Some(Object::Quota(Box::new(quota))))
    }
}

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

pub fn both_sides(limits: &StringMap, requests: &StringMap) -> model::Resources {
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
