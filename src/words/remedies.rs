//! What to do about each cause.

use std::fmt::{self, Display, Formatter};

use super::phrases::count_of;
use crate::change::subject::Subject;
use crate::model::{BadNode, Cause, CauseId, Remedy, Situation, TrackRecord, TrackRecords};

impl Cause {
    pub fn next_step(&self, subject: Subject) -> String {
        let Subject {
            workload,
            rollout,
            model,
            ..
        } = subject;
        let can_undo = || TrackRecords::of(rollout, model).way_back().is_some();
        match subject.remedy_for(self) {
            Some(Remedy::Undo { .. } | Remedy::SetImage { .. } | Remedy::SetMemory { .. })
                if can_undo() =>
            {
                format!("{}, or undo.", self.advice())
            }
            Some(Remedy::Recreate) => "An old pod holds the volume until a new one is ready. \
                                       Switch the strategy to Recreate."
                .into(),
            Some(Remedy::StopOneFirst) => "Its own old pods are in the way, and stay until a new \
                                           one is ready. Let one go first."
                .into(),
            Some(Remedy::Unblock) => format!(
                "Delete {}. The {} does not replace a broken pod by itself.",
                self.pod_names(),
                workload.kind.name()
            ),
            Some(Remedy::LeaveNode(node)) => {
                format!("Check node {node}, or move its pods elsewhere.")
            }
            Some(Remedy::AwaitTermination) => "Make replacements wait for terminating pods, \
                                               which count against the quota."
                .into(),
            _ => format!("{}.", self.advice()),
        }
    }

    /// Without its full stop.
    fn advice(&self) -> &'static str {
        match self.situation {
            Situation::OldPodsInTheWay => "Its own old pods are in the way. Let one go first",
            Situation::NoScheduler => "Check the schedulerName, and that the scheduler runs",
            Situation::ClaimMissing => "Create the claim or mend the template",
            Situation::ClaimUnbound => "Check the claim's events and its storage class",
            Situation::InitRunning => "See in the init container's log what it waits for",
            Situation::NotStarted => "Check the node, and whether the image is still being pulled",
            Situation::Unexplained => "Read the pod's events, and mend what they name",
            _ => advice(self.id),
        }
    }
}

fn advice(id: CauseId) -> &'static str {
    match id {
        CauseId::Collisions => {
            "Pause it, and exempt ReplicaSets from the mutating webhook or policy"
        }
        CauseId::Rejected => "Mend what the node refuses, or cordon that node",
        CauseId::Volume => "Check the claim, who else has its volume, and the storage driver",
        CauseId::Sandbox => {
            "Check the node's network plugin, and that the subnet has addresses left"
        }
        CauseId::Finalizer => {
            "Check the finalizer's controller, or remove the finalizer from the pod"
        }
        CauseId::Quota => {
            "Raise the ResourceQuota or free some of it. Terminating pods count against it"
        }
        CauseId::Backoff => "Nudge it, or it can take minutes to try again",
        CauseId::HpaCapped => "Raise the maximum, or find what drives the load",
        CauseId::CreateDenied => "Mend what admission refused in the template",
        CauseId::SchedulingGated => "Check the controller that is meant to remove the gate",
        CauseId::Unschedulable => "Add capacity, or relax the requests, affinity or tolerations",
        CauseId::ImagePull => "Check the image name and the pull secret",
        CauseId::ConfigError => "Create what the pod refers to or mend the template",
        CauseId::InitFailing => "Mend what the init container's log shows",
        CauseId::OomKilled => "Raise the memory limit",
        CauseId::CrashLoop => "Mend what the container's log shows",
        CauseId::NodeNotReady => "Check the node. These pods are replaced once it is given up",
        CauseId::ProbeFailing => "Check the log, and the probe's path, port and timing",
        CauseId::ReadinessGate => "Check the controller that sets this condition",
        CauseId::Waiting => "Read its events, and mend what its controller warns of",
        CauseId::Overdue => "Check the finalizer's controller, or the node's kubelet",
        CauseId::Deadline => "Kubernetes does not roll back by itself. Mend the cause",
        CauseId::Failed => "Its controller has given up. Read its events and its pods' logs",
    }
}

/// To follow "F" or "Remedy:".
impl Display for Remedy {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Undo { revision } => write!(out, "undo to revision {revision}"),
            Self::SetImage {
                container,
                image: Some(image),
            } => write!(out, "set the image of {container} to {image}"),
            Self::SetImage {
                container,
                image: None,
            } => write!(out, "set another image for {container}"),
            Self::SetMemory { container, limit } => write!(
                out,
                "raise the memory limit of {container} to {}",
                limit.text
            ),
            Self::ReplacePods | Self::Unblock => write!(out, "replace these pods"),
            Self::LeaveNode(node) => write!(out, "cordon {node} and replace its pods"),
            Self::Recreate => write!(out, "switch to Recreate"),
            Self::StopOneFirst => write!(out, "stop an old pod before each new one starts"),
            Self::AwaitTermination => write!(out, "switch to TerminationComplete"),
            Self::Nudge => write!(out, "nudge the controller"),
            Self::RaiseMaximum(max) => write!(out, "raise the autoscaler's maximum to {max}"),
        }
    }
}

impl Display for BadNode {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let (pods, workloads) = (
            count_of(self.pods, "failing or overdue pod"),
            self.workloads,
        );
        write!(
            out,
            "Node {} has {pods}, of {workloads} workloads.",
            self.name
        )
    }
}

impl TrackRecord {
    /// Empty where the cluster shows nothing.
    pub fn name(self) -> &'static str {
        match self {
            Self::Serving => "serving",
            Self::Failing => "failing",
            Self::NeverTookOver => "never took over",
            Self::RolledBackFrom => "rolled back from",
            Self::Unknown => "",
        }
    }
}
