//! DaemonSets.

use super::spec::{
    Abilities, ApiPath, Controller, CurrentRevision, HeldBy, KindSpec, Lack, PodLabel, Served,
};

pub const SPEC: KindSpec = KindSpec {
    name: "DaemonSet",
    short_name: "ds",
    api: ApiPath::new("apps", "v1", "daemonsets"),
    served: Served::BuiltIn,
    revisions: HeldBy::ControllerRevisions {
        pod_label: PodLabel::Hash,
    },
    current: CurrentRevision::HighestNumber,
    controller: Controller::Other,
    abilities: Abilities {
        scale: Err(Lack::OnePerNode),
        cost: Err(Lack::OnePerNode),
        remove: Err(Lack::OnePerNode),
        replace: Ok(()),
        nudge: Ok(()),
        policy: Err(Lack::NoPolicy),
        history: Ok(()),
        restart: Ok(()),
        pause: Err(Lack::NoPause),
    },
};
