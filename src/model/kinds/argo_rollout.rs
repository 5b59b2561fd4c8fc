//! Argo Rollouts' own kind.

use super::spec::{
    Abilities, ApiPath, Controller, CurrentRevision, HeldBy, KindSpec, Lack, Served,
};
use crate::model::objects::text::Text;

pub const SPEC: KindSpec = KindSpec {
    name: "Rollout",
    short_name: "ro",
    api: ApiPath::new("argoproj.io", "v1alpha1", "rollouts"),
    served: Served::AddOn,
    revisions: HeldBy::ReplicaSets {
        numbered_by: "rollout.argoproj.io/revision",
    },
    current: CurrentRevision::NamedInStatus,
    controller: Controller::Other,
    abilities: Abilities {
        scale: Ok(()),
        cost: Ok(()),
        remove: Err(ITS_OWN_TOOL),
        replace: Err(ITS_OWN_TOOL),
        nudge: Err(ITS_OWN_TOOL),
        policy: Err(ITS_OWN_TOOL),
        history: Err(ITS_OWN_TOOL),
        restart: Err(ITS_OWN_TOOL),
        pause: Err(ITS_OWN_TOOL),
    },
};

const ITS_OWN_TOOL: Lack = Lack::LeftTo("Argo's kubectl plugin");

#[derive(Clone, Debug, PartialEq)]
pub struct ArgoProgress {
    pub blue_green: bool,
    /// The name of the stable ReplicaSet.
    pub stable: Text,
    /// `step 2/5: pause 10m`.
    pub step: Option<Text>,
    pub pause_reason: Option<Text>,
    /// Its controller's words for what it is waiting for.
    pub message: Text,
}
