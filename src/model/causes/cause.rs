//! One cause of a workload's trouble, with its evidence.

use super::cause_id::CauseId;
use super::diagnosis::Detail;
use crate::model::kinds::Kind;
use crate::model::objects::Text;

#[derive(Clone, Debug, PartialEq)]
pub struct Cause {
    pub id: CauseId,
    pub gist: Gist,
    /// Whether it keeps the workload from finishing. A failing pod that is
    /// about to be replaced does not.
    pub blocking: bool,
    pub pod_count: usize,
    /// The first few, by name.
    pub pods: Vec<Text>,
    /// What Kubernetes said, in its own words.
    pub evidence: Vec<Text>,
    pub confined_to: Vec<Confinement>,
    pub remedy: Remedy,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Gist {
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
}

/// What the pods in trouble have in common, and those that are well do not.
#[derive(Clone, Debug, PartialEq)]
pub enum Confinement {
    NewRevision,
    OldRevision,
    Node(Text),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Remedy {
    /// The fault lies in the template, and the change that cures it is an undo.
    Undo,
    /// This kind waits for the broken pods, and never replaces them.
    DeletePods(Kind),
    /// No change of ours cures it.
    Elsewhere,
}

impl Cause {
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
            (_, all) => all,
        }
    }
}
