//! StatefulSets.

use super::spec::{
    Abilities, ApiPath, Controller, CurrentRevision, HeldBy, KindSpec, Lack, PodLabel, Served,
};
use crate::model::objects::text::Text;

pub const SPEC: KindSpec = KindSpec {
    name: "StatefulSet",
    short_name: "sts",
    api: ApiPath::new("apps", "v1", "statefulsets"),
    served: Served::BuiltIn,
    revisions: HeldBy::ControllerRevisions {
        pod_label: PodLabel::Name,
    },
    current: CurrentRevision::NamedInStatus,
    controller: Controller::AwaitsOldPods,
    abilities: Abilities {
        scale: Ok(()),
        cost: Err(Lack::ScalesByOrdinal),
        remove: Err(Lack::ScalesByOrdinal),
        replace: Ok(()),
        nudge: Ok(()),
        policy: Err(Lack::AlwaysWaits),
        history: Ok(()),
        restart: Ok(()),
        pause: Err(Lack::NoPause),
    },
};

#[derive(Clone, Debug, PartialEq)]
pub struct Ordinals {
    pub first: u32,
    /// So many pods, from the first, stay on the old revision.
    pub partition: u32,
    /// `OrderedReady`: one pod at a time, and none while another is not ready.
    pub ordered: bool,
    /// Its controller has yet to see every pod ready on the latest revision.
    pub updating: bool,
    /// A scale-down deletes the pods' volume claims too.
    pub deletes_claims: bool,
    /// Each pod has a claim for each, named after it and the pod.
    pub claim_templates: Box<[Text]>,
}
