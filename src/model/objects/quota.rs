//! ResourceQuotas.

use super::demand::Demand;
use super::quantity::Quantity;
use super::text::Text;
use super::time::Time;
use super::uid::Uid;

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
