//! One cause of a workload's trouble, with its evidence.

use super::cause_id::CauseId;
use super::diagnosis::Detail;
use super::remedy::Remedy;
use super::situation::Situation;
use crate::model::assess::headroom::Headroom;
use crate::model::objects::neighbours::Autoscaler;
use crate::model::objects::template::Alteration;
use crate::model::objects::text::{Text, count_of};
use crate::model::objects::time::{Time, countdown};

#[derive(Clone, Debug, PartialEq)]
pub struct Cause {
    pub id: CauseId,
    /// The first pod's.
    pub situation: Situation,
    pub gist: Gist,
    /// Whether it keeps the workload from finishing. A failing pod that is
    /// about to be replaced does not.
    pub blocking: bool,
    /// Set while it is expected to heal. It does not block meanwhile.
    pub wait: Option<Waited>,
    pub pod_count: usize,
    /// The first few, by name.
    pub pods: Vec<Text>,
    /// What Kubernetes said, in its own words.
    pub evidence: Vec<Text>,
    pub confined_to: Vec<Confinement>,
    /// Where the fault may lie with the node, and how many of its pods are on each.
    pub suspect_nodes: Vec<(Text, u32)>,
    /// Ask the model, which also knows about other workloads.
    pub remedy: Option<Remedy>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Waited {
    pub situation: Situation,
    /// Of the pod that has waited longest.
    pub since: Option<Time>,
    pub blocks_at: Option<Time>,
    /// Whether the workload cannot finish before it has healed.
    pub holds_up: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Gist {
    Collisions {
        count: u32,
        altered: Alteration,
    },
    Pods {
        /// Kubernetes' word for it. Empty where it has none.
        reason: Text,
        container: Text,
        /// The first pod's, and how many different ones the others have.
        detail: Detail,
        other_details: usize,
    },
    /// In a controller's or the API server's words.
    Quoted(Text),
    Deadline {
        seconds: u32,
    },
    Quota {
        headroom: Box<Headroom>,
        /// By so many of its own terminating pods, until then at most.
        held: Option<(u32, Time)>,
    },
    Backoff,
    Capped(Box<Autoscaler>),
}

/// What the pods in trouble have in common, and those that are well do not.
#[derive(Clone, Debug, PartialEq)]
pub enum Confinement {
    NewRevision,
    OldRevision,
    Node(Text),
}

impl Cause {
    /// When it will block, unless it heals first.
    pub fn blocks_at(&self) -> Option<Time> {
        self.wait.filter(|wait| wait.holds_up)?.blocks_at
    }

    /// Whether the workload cannot finish while it lasts, blocking or not.
    pub fn holds_up(&self) -> bool {
        self.blocking || self.wait.is_some_and(|wait| wait.holds_up)
    }

    /// The evidence that the gist has no room for.
    pub fn further_evidence(&self) -> &[Text] {
        match (&self.gist, &*self.evidence) {
            (
                Gist::Pods {
                    detail: Detail::None,
                    ..
                },
                [_, further @ ..],
            ) => further,
            (Gist::Quoted(quoted), [first, further @ ..]) if quoted == first => further,
            // Its figures are out of date.
            (Gist::Quota { .. }, _) => &[],
            (_, all) => all,
        }
    }

    /// `OOMKilled in 14 pods (container app), limit 512Mi`.
    pub fn message(&self) -> String {
        match &self.gist {
            Gist::Quoted(why) if self.id == CauseId::CreateDenied => {
                format!("creation denied: {why}")
            }
            Gist::Quoted(why) => why.to_string(),
            Gist::Collisions { count, altered } => format!(
                "admission alters each new ReplicaSet, and {count} have collided: {altered}"
            ),
            Gist::Quota {
                headroom,
                held: None,
            } => format!("exceeded quota: {headroom}"),
            Gist::Quota {
                headroom,
                held: Some((pods, _)),
            } => {
                let hold = if *pods == 1 { "holds" } else { "hold" };
                format!("exceeded quota: {headroom}; {pods} of your terminating pods {hold} it")
            }
            Gist::Backoff => "the quota has room and the controller is backing off".into(),
            Gist::Capped(autoscaler) => {
                let wants = match autoscaler.called_for {
                    Some(count) if count > autoscaler.max => format!("about {count}"),
                    _ => "more".into(),
                };
                let (max, metrics) = (autoscaler.max, autoscaler.metrics.join(", "));
                let message =
                    format!("the HPA is at its maximum of {max} and wants {wants}: {metrics}");
                message.trim_end_matches([':', ' ']).into()
            }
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
                message += &format!(" in {}", count_of(self.pod_count, "pod"));
                if !container.is_empty() {
                    message += &format!(" (container {container})");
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
        let places = self
            .confined_to
            .iter()
            .map(|confinement| match confinement {
                Confinement::NewRevision => "the new revision".to_owned(),
                Confinement::OldRevision => "an old revision".to_owned(),
                Confinement::Node(node) => format!("node {node}"),
            });
        sentence.extend(places.map(|place| format!("; only on {place}")));
        sentence
    }

    /// The sentence, with a countdown where it has one.
    pub fn sentence_at(&self, now: Time) -> String {
        match self.gist {
            Gist::Quota {
                held: Some((_, until)),
                ..
            } => {
                format!(
                    "{}, free within {}",
                    self.sentence(),
                    countdown(until.since(now))
                )
            }
            _ => self.sentence(),
        }
    }

    /// `waiting for a new node`, if the workload is and the message does not say so.
    pub fn awaited(&self) -> Option<String> {
        if let Gist::Backoff | Gist::Quota { held: Some(_), .. } = self.gist {
            return None;
        }
        let wait = self.wait.filter(|wait| wait.holds_up)?;
        Some(format!("waiting for {}", wait.situation.awaits()?))
    }

    /// The first few, and how many more there are.
    pub fn pod_names(&self) -> String {
        self.and_the_rest(self.pods.join(", "))
    }

    pub fn and_the_rest(&self, named: String) -> String {
        match self.pod_count - self.pods.len() {
            0 => named,
            more => format!("{named} and {more} more"),
        }
    }

    /// Without its full stop.
    pub fn advice(&self) -> &'static str {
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
