//! One cause of a workload's trouble, with its evidence.

use super::cause_id::CauseId;
use super::diagnosis::Detail;
use super::remedy::Remedy;
use super::situation::Situation;
use crate::model::{Text, Time, count_of, countdown};

#[derive(Clone, Debug, PartialEq)]
pub struct Cause {
    pub id: CauseId,
    /// The first pod's.
    pub situation: Situation,
    pub summary: Summary,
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
    pub common_factor: Vec<CommonFactor>,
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
pub enum Summary {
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
    /// In the rule's own words.
    Sentence(String),
    Quota {
        sentence: String,
        /// If its own terminating pods hold it: until when at most.
        held_until: Option<Time>,
    },
}

/// What the pods in trouble have in common, and those that are well do not.
#[derive(Clone, Debug, PartialEq)]
pub enum CommonFactor {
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

    /// The evidence that the summary has no room for.
    pub fn further_evidence(&self) -> &[Text] {
        match (&self.summary, &*self.evidence) {
            (
                Summary::Pods {
                    detail: Detail::None,
                    ..
                },
                [_, further @ ..],
            ) => further,
            (Summary::Quoted(quoted), [first, further @ ..]) if quoted == first => further,
            // Its figures are out of date.
            (Summary::Quota { .. }, _) => &[],
            (_, all) => all,
        }
    }

    /// `OOMKilled in 14 pods (container app), limit 512Mi`.
    pub fn message(&self) -> String {
        match &self.summary {
            Summary::Quoted(why) if self.id == CauseId::CreateDenied => {
                format!("creation denied: {why}")
            }
            Summary::Quoted(why) => why.to_string(),
            Summary::Sentence(sentence) | Summary::Quota { sentence, .. } => sentence.clone(),
            Summary::Pods {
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

    /// The message with its common factor.
    pub fn sentence(&self) -> String {
        let mut sentence = match self.awaited() {
            Some(awaited) => format!("{awaited}: {}", self.message()),
            None => self.message(),
        };
        let places = self.common_factor.iter().map(|factor| match factor {
            CommonFactor::NewRevision => "the new revision".to_owned(),
            CommonFactor::OldRevision => "an old revision".to_owned(),
            CommonFactor::Node(node) => format!("node {node}"),
        });
        sentence.extend(places.map(|place| format!("; only on {place}")));
        sentence
    }

    /// The sentence, with a countdown where it has one.
    pub fn sentence_at(&self, now: Time) -> String {
        match self.summary {
            Summary::Quota {
                held_until: Some(until),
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
        let is_held = matches!(
            self.summary,
            Summary::Quota {
                held_until: Some(_),
                ..
            }
        );
        if is_held || matches!(self.id, CauseId::Backoff | CauseId::Unserved) {
            return None;
        }
        let wait = self.wait.filter(|wait| wait.holds_up)?;
        Some(format!("waiting for {}", wait.situation.waiting_for?))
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
}
