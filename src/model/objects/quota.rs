//! ResourceQuotas, and what one pod of a template takes of them.

use std::collections::BTreeMap;

use super::quantity::Quantity;
use super::template::{ContainerSummary, Resources, Template};
use super::text::Text;
use super::time::Time;
use super::uid::Uid;
use crate::causes::ContainerRole;

#[derive(Clone, Debug, PartialEq)]
pub struct Quota {
    pub uid: Uid,
    pub namespace: Text,
    pub name: Text,
    /// From its status, which is what admission enforces.
    pub limits: Vec<QuotaLimit>,
    /// It counts the pods that are in all of these.
    pub scopes: Vec<QuotaScope>,
    pub updated: Time,
}

#[derive(Clone, Debug, PartialEq)]
pub struct QuotaLimit {
    pub resource: Text,
    pub hard: Quantity,
    pub used: Quantity,
}

#[derive(Clone, Debug, PartialEq)]
pub enum QuotaScope {
    /// Pods with an `activeDeadlineSeconds`, or without.
    Terminating(bool),
    BestEffort(bool),
    HasPriorityClass(bool),
    PriorityClassIn(Vec<Text>),
    PriorityClassNotIn(Vec<Text>),
    /// We cannot tell which pods are in it.
    Other,
}

impl Quota {
    pub fn covers(&self, pod: &Demand) -> bool {
        let class = &pod.priority_class;
        self.scopes.iter().all(|scope| match scope {
            QuotaScope::Terminating(wanted) => pod.has_deadline == *wanted,
            QuotaScope::BestEffort(wanted) => pod.is_best_effort == *wanted,
            QuotaScope::HasPriorityClass(wanted) => class.is_empty() != *wanted,
            QuotaScope::PriorityClassIn(classes) => classes.contains(class),
            QuotaScope::PriorityClassNotIn(classes) => !classes.contains(class),
            QuotaScope::Other => false,
        })
    }
}

/// One, in thousandths.
const ONE_POD: u64 = 1_000;

/// A quota on one of these refuses a pod with a container that does not state it.
const MUST_BE_STATED: [&str; 4] = [
    "requests.cpu",
    "requests.memory",
    "limits.cpu",
    "limits.memory",
];

type Sums = BTreeMap<Text, u64>;

/// What admission adds to a pod: a LimitRange's defaults, or a RuntimeClass's overhead.
#[derive(Clone, Debug, PartialEq)]
pub struct Addition {
    pub uid: Uid,
    pub source: AddedBy,
    pub resources: Resources,
}

#[derive(Clone, Debug, PartialEq)]
pub enum AddedBy {
    LimitRange { namespace: Text },
    RuntimeClass { name: Text },
}

#[derive(Clone, Debug)]
pub struct Demand {
    sums: Sums,
    unstated: Vec<&'static str>,
    pub is_best_effort: bool,
    pub priority_class: Text,
    pub has_deadline: bool,
}

impl Demand {
    pub fn new(template: &Template, defaults: &[(Text, u64)], overhead: &[(Text, u64)]) -> Self {
        let with_defaults = |container: &ContainerSummary| {
            let mut all = Sums::from_iter(defaults.iter().cloned());
            all.extend(as_stated(&container.resources));
            all
        };
        let mut sums = sum(template, with_defaults);

        // A request that the pod leaves out is its containers', or else as large as its limit.
        let of_containers = sum(template, |container| as_stated(&container.resources));
        let mut of_the_pod = as_stated(&template.resources);
        of_the_pod.retain(|name, _| {
            !of_containers.contains_key(name) || states(&template.resources, name)
        });
        sums.extend(of_the_pod);

        let amount = |name: &str| sums.get(name).copied().unwrap_or(0);
        let is_best_effort = MUST_BE_STATED.iter().all(|name| amount(name) == 0);
        for (name, amount) in overhead {
            if name.starts_with("requests.") || sums.contains_key(name) {
                let sum = sums.entry(name.clone()).or_default();
                *sum = sum.saturating_add(*amount);
            }
        }
        let is_unstated = |name: &&str| {
            let mut containers = template.containers.iter();
            template.resources.is_empty()
                && containers.any(|container| !with_defaults(container).contains_key(*name))
        };
        Self {
            sums,
            unstated: MUST_BE_STATED.into_iter().filter(is_unstated).collect(),
            is_best_effort,
            priority_class: template.priority_class.clone(),
            has_deadline: template.has_deadline,
        }
    }

    /// By any of the names that a quota can give the resource.
    pub fn of(&self, resource: &str) -> u64 {
        if ["pods", "count/pods"].contains(&resource) {
            return ONE_POD;
        }
        let found = self.sums.iter().find(|(name, _)| means(name, resource));
        found.map_or(0, |(_, amount)| *amount)
    }

    /// What it needs of a node, by such names as `cpu`.
    pub fn requests(&self) -> impl Iterator<Item = (&str, u64)> {
        let sums = self.sums.iter().filter(|(_, amount)| **amount > 0);
        sums.filter_map(|(name, amount)| Some((name.strip_prefix("requests.")?, *amount)))
    }

    pub fn leaves_unstated(&self, resource: &str) -> bool {
        self.unstated.iter().any(|name| means(name, resource))
    }
}

fn means(name: &str, resource: &str) -> bool {
    name == resource || name.strip_prefix("requests.") == Some(resource)
}

fn states(resources: &Resources, name: &str) -> bool {
    resources.iter().any(|(stated, _)| stated == name)
}

/// A request that is left out is as large as its limit.
fn as_stated(resources: &Resources) -> Sums {
    let implied = resources.iter().filter_map(|(name, amount)| {
        let resource = name.strip_prefix("limits.")?;
        Some((Text::from("requests.") + resource, *amount))
    });
    implied.chain(resources.iter().cloned()).collect()
}

fn sum(template: &Template, amounts: impl Fn(&ContainerSummary) -> Sums) -> Sums {
    let is_regular = |container: &&ContainerSummary| container.role == ContainerRole::Regular;
    let (regular, init): (Vec<_>, Vec<_>) = template.containers.iter().partition(is_regular);
    // An init container runs beside the sidecars before it, and no others.
    let (mut running, mut peak) = (Sums::new(), Sums::new());
    for container in init {
        let mut with_it = amounts(container);
        merge(&mut with_it, &running, u64::saturating_add);
        merge(&mut peak, &with_it, u64::max);
        if container.role == ContainerRole::Sidecar {
            running = with_it;
        }
    }
    for container in regular {
        merge(&mut running, &amounts(container), u64::saturating_add);
    }
    merge(&mut peak, &running, u64::max);
    peak
}

fn merge(into: &mut Sums, from: &Sums, by: fn(u64, u64) -> u64) {
    for (name, amount) in from {
        let merged = into.entry(name.clone()).or_default();
        *merged = by(*merged, *amount);
    }
}
