//! Each cause in a line, and what to do about it.

use super::phrases::{count_of, name_list};
use crate::change::Subject;
use crate::model::{
    Ability, Alteration, Cause, CauseId, Confinement, Detail, Diagnosis, Gist, Intervention, Remedy,
};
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
            Gist::Collisions { count, altered } => format!(
                "admission alters each new ReplicaSet, and {count} have collided: {altered}"
            ),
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
        let mut sentence = match self.awaited() {
            Some(awaited) => format!("{awaited}: {}", self.message()),
            None => self.message(),
        };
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

    /// `waiting for a new node`, if the workload is.
    pub fn awaited(&self) -> Option<String> {
        let wait = self.wait.filter(|wait| wait.holds_up)?;
        Some(format!("waiting for {}", wait.situation.awaits()?))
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
            Remedy::Recreate => "An old pod holds the volume until a new one is ready. Switch the strategy to Recreate.".into(),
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

impl Display for Alteration {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::AnnotationsAdded(keys) => {
                write!(out, "it adds the annotation {}", name_list(keys, 3))
            }
            Self::Images(images) => write!(out, "it sets the images to {images}"),
            Self::Spec => write!(out, "it changes the pod's spec"),
            Self::Labels => write!(out, "it changes the pod's labels"),
            Self::Annotations => write!(out, "it changes the pod's annotations"),
        }
    }
}

impl Intervention {
    pub fn advice(self, subject: Subject) -> String {
        let Subject {
            workload, rollout, ..
        } = subject;
        let reference = workload.reference();
        let patch =
            |patch: &str| subject.command(&["patch", &reference, "--type=merge", "-p", patch]);
        match self {
            Self::Resume if workload.job().is_some() => format!(
                "it is suspended. To resume it: {}",
                patch(r#"{"spec":{"suspend":false}}"#)
            ),
            Self::Resume if workload.kind.can(Ability::Pause) => format!(
                "it is paused. To resume it: {}",
                subject.command(&["rollout", "resume", &reference])
            ),
            Self::Resume => format!(
                "it is paused. To resume it: {}",
                patch(r#"{"spec":{"paused":false}}"#)
            ),
            Self::DeleteOldPods | Self::RaiseParallelism => rollout.summary(workload),
            Self::Promote => format!(
                "{}, until it is promoted with Argo's plugin",
                rollout.summary(workload)
            ),
            Self::StartByHand => "it has no trigger, so it waits for oc rollout latest".into(),
        }
    }
}
