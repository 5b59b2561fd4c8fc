//! ResourceQuotas.

use serde::Deserialize;

use super::item::Item;
use super::managed_fields::ManagedFields;
use super::meta::{BareMetadata, Str, StringMap};
use crate::model::{self, Object, QuotaLimit, QuotaScope};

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
