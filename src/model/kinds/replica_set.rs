//! ReplicaSets with no controller that we know.

use super::spec::{
    Abilities, ApiPath, Controller, CurrentRevision, HeldBy, KindSpec, Lack, Served,
};

pub const SPEC: KindSpec = KindSpec {
    name: "ReplicaSet",
    short_name: "rs",
    api: ApiPath::new("apps", "v1", "replicasets"),
    served: Served::Required,
    revisions: HeldBy::Itself,
    current: CurrentRevision::NamedInStatus,
    controller: Controller::Other,
    abilities: Abilities {
        scale: Ok(()),
        cost: Ok(()),
        remove: Ok(()),
        replace: Ok(()),
        nudge: Ok(()),
        policy: Err(Lack::NoRollouts),
        history: Err(Lack::NoRollouts),
        restart: Err(Lack::NoRollouts),
        pause: Err(Lack::NoRollouts),
    },
};
