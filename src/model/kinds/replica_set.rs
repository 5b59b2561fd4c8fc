//! ReplicaSets with no controller that we know.

use super::spec::{Abilities, ApiPath, Controller, CurrentRevision, KindSpec, Lack, Revisions, Served};

pub const SPEC: KindSpec = KindSpec {
    name: "ReplicaSet",
    short_name: "rs",
    api: ApiPath::new("apps", "v1", "replicasets"),
    served: Served::Required,
    revisions: Revisions::Itself,
    current: CurrentRevision::NamedInStatus,
    controller: Controller::Other,
    abilities: Abilities {
        scale: Ok(()),
        cost: Ok(()),
        remove: Ok(()),
        policy: Err(Lack::NoRollouts),
        history: Err(Lack::NoRollouts),
        restart: Err(Lack::NoRollouts),
        pause: Err(Lack::NoRollouts),
    },
};
