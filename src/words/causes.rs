//! Each cause in a line.

use std::fmt::{self, Display, Formatter};

use super::phrases::{count_of, name_list};
use super::time::countdown;
use crate::change::dossier::Witness;
use crate::change::subject::Subject;
use crate::model::{
    Ability, Alteration, Cause, CauseId, Confinement, Detail, Diagnosis, Gist, Headroom,
    Intervention, LogTail, QuotaLimit, Text, Time,
};

impl Cause {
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

    /// `web-1 on node-a, web-2 on node-b and 3 more`.
    pub fn pods_with_nodes(&self, subject: Subject) -> String {
        let with_node = |name: &Text| {
            let mut pods = subject.model.pods_of(subject.rollout);
            match pods.find(|pod| *name == *pod.name && !pod.node.is_empty()) {
                Some(pod) => format!("{name} on {}", pod.node),
                None => name.to_string(),
            }
        };
        self.and_the_rest(Vec::from_iter(self.pods.iter().map(with_node)).join(", "))
    }

    /// The first few, and how many more there are.
    pub fn pod_names(&self) -> String {
        self.and_the_rest(self.pods.join(", "))
    }

    fn and_the_rest(&self, named: String) -> String {
        match self.pod_count - self.pods.len() {
            0 => named,
            more => format!("{named} and {more} more"),
        }
    }
}

/// `compute (requests.cpu 4/4)`.
impl Display for Headroom {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let QuotaLimit {
            resource,
            hard,
            used,
        } = &self.limit;
        write!(
            out,
            "{} ({resource} {}/{})",
            self.quota, used.text, hard.text
        )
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
            Self::Scheduler(name) => write!(out, "not seen by the scheduler {name}"),
            Self::Claims(names) if names.len() == 1 => write!(out, "claim {}", names.join("")),
            Self::Claims(names) => write!(out, "one of the claims {}", name_list(names, 3)),
            Self::Finalizers(names) => write!(out, "held by finalizer {names}"),
            Self::Unconfirmed(node) => write!(out, "not confirmed gone by node {node}"),
        }
    }
}

impl Diagnosis {
    /// `OOMKilled in container app`.
    pub fn headline(&self) -> String {
        match self.container.as_str() {
            "" => self.reason.to_string(),
            container => format!("{} in container {container}", self.reason),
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
            Self::Resume if rollout.is_left_paused() => format!(
                "a pacer left it paused. To resume it: {}",
                subject.own_command(&["resume", &reference])
            ),
            Self::Resume if workload.kind.can(Ability::Pause) => format!(
                "it is paused. To resume it: {}",
                subject.own_command(&["resume", &reference])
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

/// `container app of web-1 on node-a`.
impl Display for Witness {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(
            out,
            "container {} of {} on {}",
            self.container, self.pod.name, self.node
        )
    }
}

impl LogTail {
    pub fn title(&self) -> &'static str {
        if self.is_of_previous_run {
            "last run's log"
        } else {
            "log"
        }
    }
}
