//! ResourceQuotas, and what a pod takes of them.

use super::clean::Text;
use super::quantity::Quantity;
use super::time::Time;
use super::uid::Uid;

/// One, in thousandths.
const ONE_POD: u64 = 1_000;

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

/// What one pod of a template takes. Admission can add to it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Demand {
    /// In thousandths, by such names as `requests.cpu` and `limits.memory`.
    pub amounts: Box<[(Text, u64)]>,
    pub priority_class: Text,
    pub has_deadline: bool,
}

impl Demand {
    /// By any of the names that a quota can give the resource.
    pub fn of(&self, resource: &str) -> u64 {
        if ["pods", "count/pods"].contains(&resource) {
            return ONE_POD;
        }
        let is_it =
            |name: &str| name == resource || name.strip_prefix("requests.") == Some(resource);
        let found = self.amounts.iter().find(|(name, _)| is_it(name));
        found.map_or(0, |(_, amount)| *amount)
    }

    fn is_best_effort(&self) -> bool {
        let decisive = ["cpu", "memory", "limits.cpu", "limits.memory"];
        decisive.iter().all(|resource| self.of(resource) == 0)
    }
}

impl Quota {
    pub fn covers(&self, pod: &Demand) -> bool {
        let class = &pod.priority_class;
        self.scopes.iter().all(|scope| match scope {
            QuotaScope::Terminating(wanted) => pod.has_deadline == *wanted,
            QuotaScope::BestEffort(wanted) => pod.is_best_effort() == *wanted,
            QuotaScope::HasPriorityClass(wanted) => class.is_empty() != *wanted,
            QuotaScope::PriorityClassIn(classes) => classes.contains(class),
            QuotaScope::PriorityClassNotIn(classes) => !classes.contains(class),
            QuotaScope::Other => false,
        })
    }
}
