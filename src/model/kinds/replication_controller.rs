//! ReplicationControllers with no controller that we know.

use super::spec::{
    Abilities, ApiPath, Controller, CurrentRevision, HeldBy, KindSpec, Lack, Served,
};

pub const SPEC: KindSpec = KindSpec {
    name: "ReplicationController",
    short_name: "rc",
    api: ApiPath::new("", "v1", "replicationcontrollers"),
    served: Served::BuiltIn,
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
