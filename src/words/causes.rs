//! Each cause in a line, and what to do about it.

use super::phrases::count_of;
use crate::model::{Cause, CauseId, Confinement, Detail, Diagnosis, Gist, Remedy};
use std::fmt;
use std::fmt::{Display, Formatter};

impl Cause {
    /// `OOMKilled ×14 in app, limit 512Mi`.
    pub fn message(&self) -> String {
        match &self.gist {
            Gist::Quoted(why) if self.id == CauseId::CreateDenied => {
                format!("creation denied: {why}")
            }
            Gist::Quoted(why) => why.to_string(),
            Gist::Deadline { seconds } => format!("no progress within the deadline of {seconds}s"),
            Gist::Pods {
                reason,
                container,
                detail,
                other_details,
            } => {
                let mut message = match reason.as_str() {
                    "" => self.id.name().replace('-', " "),
                    reason => reason.to_owned(),
                };
                message += &format!(" ×{}", self.pod_count);
                if !container.is_empty() {
                    message += &format!(" in {container}");
                }
                match (detail, self.evidence.first(), other_details) {
                    (Detail::None, None, _) => message,
                    (Detail::None, Some(evidence), _) => format!("{message}: {evidence}"),
                    (_, _, 0) => format!("{message}, {detail}"),
                    (_, _, others) => {
                        format!("{message}, {detail} and {}", count_of(*others, "other"))
                    }
                }
            }
        }
    }

    /// The message with what it is confined to.
    pub fn sentence(&self) -> String {
        let mut sentence = self.message();
        for confinement in &self.confined_to {
            sentence += "; only on ";
            sentence += match confinement {
                Confinement::NewRevision => "the new revision".to_owned(),
                Confinement::OldRevision => "an old revision".to_owned(),
                Confinement::Node(node) => format!("node {node}"),
            }
            .as_str();
        }
        sentence
    }

    /// The first few, and how many more there are.
    pub fn pod_names(&self) -> String {
        match self.pod_count - self.pods.len() {
            0 => self.pods.join(", "),
            more => format!("{} and {more} more", self.pods.join(", ")),
        }
    }

    pub fn next_step(&self) -> String {
        match self.remedy {
            Remedy::Undo => format!("{}, or undo.", advice(self.id)),
            Remedy::Elsewhere => format!("{}.", advice(self.id)),
            Remedy::DeletePods(kind) => {
                format!(
                    "Delete {}. The {} does not replace a broken pod by itself.",
                    self.pod_names(),
                    kind.name()
                )
            }
        }
    }
}

/// Without its full stop.
fn advice(id: CauseId) -> &'static str {
    match id {
        CauseId::Quota => {
            "Raise the ResourceQuota or free some of it. Terminating pods count against it. \
             The controller can then take minutes to retry: any new annotation on the workload \
             wakes it"
        }
        CauseId::CreateDenied => "Mend what admission refused in the template",
        CauseId::SchedulingGated => "Check the controller that is meant to remove the gate",
        CauseId::Unschedulable => "Add capacity, or relax the requests, affinity or tolerations",
        CauseId::ImagePull => "Check the image name and the pull secret",
        CauseId::ConfigError => "Create what the pod refers to or mend the template",
        CauseId::InitFailing => "Read the init container's logs",
        CauseId::OomKilled => "Raise the memory limit",
        CauseId::CrashLoop => "Read the previous container's logs",
        CauseId::NodeNotReady => "Check the node. These pods are replaced once it is given up",
        CauseId::ProbeFailing => "Read the logs, and check the probe's path, port and timing",
        CauseId::ReadinessGate => "Check the controller that sets this condition",
        CauseId::Overdue => "Check the finalizer's controller, or the node's kubelet",
        CauseId::Deadline => "Kubernetes does not roll back by itself. Mend the cause",
        CauseId::Failed => "Its controller has given up. Read its events and its pods' logs",
    }
}

impl Display for Detail {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::None => Ok(()),
            Self::Names(names) => out.write_str(names),
            Self::ExitCode(code) => write!(out, "exit code {code}"),
            Self::MemoryLimit(Some(limit)) => write!(out, "limit {limit}"),
            Self::MemoryLimit(None) => write!(out, "no memory limit"),
            Self::Finalizers(names) => write!(out, "held by finalizer {names}"),
            Self::Unconfirmed(node) => write!(out, "not confirmed gone by node {node}"),
        }
    }
}

impl Diagnosis {
    /// `OOMKilled in app`.
    pub fn headline(&self) -> String {
        match self.container.as_str() {
            "" => self.reason.to_string(),
            container => format!("{} in {container}", self.reason),
        }
    }
}
