//! A pod's deletion: when, why, and how its containers ended.

use std::time::Duration;

use super::text::Text;
use super::time::Time;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Deletion {
    pub deadline: Time,
    pub finalizers: Text,
    /// This and the next two are as first seen. A later delete, such as the kubelet's last one,
    /// rewrites the times.
    pub began: Time,
    pub grace: Duration,
    pub was_ready: bool,
    /// Empty until every container has ended. Sidecars come last.
    pub exits: Box<[ContainerEnd]>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ContainerEnd {
    pub container: Text,
    pub is_sidecar: bool,
    pub was_killed: bool,
    pub ran_out_of_memory: bool,
    /// `None` if the kubelet could not find the container, and made its status up.
    pub finished: Option<Time>,
}

impl Deletion {
    pub fn carry_on_from(&mut self, earlier: &Self) {
        (self.began, self.grace) = (earlier.began, earlier.grace);
        self.was_ready = earlier.was_ready;
    }
}

/// From the DisruptionTarget condition: something other than its controller is ending the pod.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Disruption {
    Eviction,
    Preemption,
    Taint,
    NodeGone,
    NodeShutdown,
    NodePressure,
    Other,
}

impl Disruption {
    /// The kubelet has one reason for all that it does, and only its message says which.
    pub const SHUTDOWN_PHRASE: &str = "node shutdown";

    pub fn of(reason: &str, message: &str) -> Self {
        match reason {
            "EvictionByEvictionAPI" => Self::Eviction,
            "PreemptionByScheduler" | "PreemptionByKubeScheduler" => Self::Preemption,
            "DeletionByTaintManager" => Self::Taint,
            "DeletionByPodGC" => Self::NodeGone,
            "TerminationByKubelet" if message.contains(Self::SHUTDOWN_PHRASE) => Self::NodeShutdown,
            "TerminationByKubelet" => Self::NodePressure,
            _ => Self::Other,
        }
    }

    /// To follow "a pod".
    pub fn words(self) -> &'static str {
        match self {
            Self::Eviction => "evicted",
            Self::Preemption => "preempted",
            Self::Taint => "evicted by a node taint",
            Self::NodeGone => "lost with its node",
            Self::NodeShutdown => "stopped by a node shutdown",
            Self::NodePressure => "evicted by its node",
            Self::Other => "disrupted",
        }
    }
}
