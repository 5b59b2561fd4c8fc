//! One cause of a workload's trouble, with its evidence.

use super::cause_id::CauseId;
use super::diagnosis::Detail;
use super::remedy::Remedy;
use super::situation::Situation;
use crate::model::assess::headroom::Headroom;
use crate::model::objects::clean::Text;
use crate::model::objects::neighbours::Autoscaler;
use crate::model::objects::template::Alteration;
use crate::model::objects::time::Time;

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
}
