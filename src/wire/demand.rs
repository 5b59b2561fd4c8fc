//! What one pod of a template takes of a quota, summed as the scheduler and admission sum it.

use serde::Deserialize;

use super::meta::{Str, StringMap};
use crate::model::{Demand, Quantity, Text};
use compact_str::format_compact;
use std::collections::BTreeMap;

type Amounts = BTreeMap<Text, u64>;

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct PodSpec<'a> {
    #[serde(borrow)]
    containers: Vec<Container<'a>>,
    init_containers: Vec<Container<'a>>,
    resources: Resources<'a>,
    priority_class_name: Str<'a>,
    active_deadline_seconds: Option<i64>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Container<'a> {
    #[serde(borrow)]
    restart_policy: Str<'a>,
    resources: Resources<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Resources<'a> {
    #[serde(borrow)]
    pub limits: StringMap<'a>,
    requests: StringMap<'a>,
}

impl Resources<'_> {
    /// A request that is left out is as large as its limit.
    fn amounts(&self) -> Amounts {
        let sides = [
            ("limits", &self.limits),
            ("requests", &self.limits),
            ("requests", &self.requests),
        ];
        let mut amounts = Amounts::new();
        for (side, quantities) in sides {
            for (resource, quantity) in quantities {
                let millis = quantity.parse().map_or(0, |it: Quantity| it.millis);
                amounts.insert(format_compact!("{side}.{}", &**resource), millis);
            }
        }
        amounts
    }
}

fn merge(into: &mut Amounts, from: &Amounts, by: fn(u64, u64) -> u64) {
    for (name, amount) in from {
        let merged = into.entry(name.clone()).or_default();
        *merged = by(*merged, *amount);
    }
}

impl PodSpec<'_> {
    pub fn demand(&self) -> Demand {
        // An init container runs beside the sidecars before it, and no others.
        let (mut running, mut peak) = (Amounts::new(), Amounts::new());
        for container in &self.init_containers {
            let mut with_it = container.resources.amounts();
            merge(&mut with_it, &running, u64::saturating_add);
            merge(&mut peak, &with_it, u64::max);
            if &*container.restart_policy == "Always" {
                running = with_it;
            }
        }
        for container in &self.containers {
            merge(
                &mut running,
                &container.resources.amounts(),
                u64::saturating_add,
            );
        }
        merge(&mut peak, &running, u64::max);
        peak.extend(self.resources.amounts());
        Demand {
            amounts: peak.into_iter().collect(),
            priority_class: self.priority_class_name.text(),
            has_deadline: self.active_deadline_seconds.is_some(),
        }
    }
}
