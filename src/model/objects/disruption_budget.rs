//! A PodDisruptionBudget, and what the eviction API makes of it.

use super::backend::Labels;
use super::pod::{Phase, Pod};
use super::selector::Selector;
use super::strategy::Amount;
use super::text::{Text, count_of};
use super::uid::Uid;

#[derive(Clone, Debug, PartialEq)]
pub struct DisruptionBudget {
    pub uid: Uid,
    pub namespace: Text,
    pub name: Text,
    /// A budget with no selector covers nothing, and one with an empty selector everything.
    pub selector: Option<Selector>,
    pub limit: Option<BudgetLimit>,
    /// `unhealthyPodEvictionPolicy: AlwaysAllow`.
    pub lets_unready_pods_go: bool,
    /// Until its status has caught up with its spec, it refuses every eviction.
    pub is_observed: bool,
    pub disruptions_allowed: u32,
    pub current_healthy: u32,
    pub desired_healthy: u32,
    pub expected_pods: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BudgetLimit {
    MinAvailable(Amount),
    MaxUnavailable(Amount),
}

impl DisruptionBudget {
    pub fn covers(&self, namespace: &str, labels: &Labels) -> bool {
        self.namespace == namespace && self.selector.as_ref().is_some_and(|it| it.matches(labels))
    }

    /// Whether the eviction API would refuse this pod, for which it is the only budget.
    pub fn protects(&self, pod: &Pod) -> bool {
        let is_met = self.desired_healthy > 0 && self.current_healthy >= self.desired_healthy;
        let is_let_go = !pod.ready && (self.lets_unready_pods_go || is_met);
        pod.is_subject_to_budgets() && !is_let_go && !self.has_room()
    }

    pub fn has_room(&self) -> bool {
        self.is_observed && self.disruptions_allowed > 0
    }

    /// Once so many more of its pods are ready, `added` of which are further replicas.
    pub fn would_have_room(&self, more_ready: u32, added: u32) -> bool {
        let expected = self.expected_pods + added;
        let wanted = match self.limit {
            Some(BudgetLimit::MinAvailable(least)) => least.rounded_up(expected),
            Some(BudgetLimit::MaxUnavailable(most)) => {
                expected.saturating_sub(most.rounded_up(expected))
            }
            None => return false,
        };
        self.current_healthy + more_ready > wanted
    }

    pub fn describe(&self) -> String {
        let room = match self.disruptions_allowed {
            _ if !self.is_observed => {
                return format!("PodDisruptionBudget {} has just changed", self.name);
            }
            0 => "no eviction".into(),
            allowed => count_of(allowed, "eviction"),
        };
        format!(
            "PodDisruptionBudget {} allows {room}: {} ready, {} needed",
            self.name, self.current_healthy, self.desired_healthy
        )
    }
}

impl Pod {
    /// The eviction API lets any other pod go without looking.
    pub fn is_subject_to_budgets(&self) -> bool {
        self.is_active() && self.phase != Phase::Pending
    }
}
