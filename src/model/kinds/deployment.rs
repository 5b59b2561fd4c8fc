//! Deployments.

use super::spec::{Abilities, ApiPath, Controller, CurrentRevision, HeldBy, KindSpec, Served};

pub const SPEC: KindSpec = KindSpec {
    name: "Deployment",
    short_name: "deploy",
    api: ApiPath::new("apps", "v1", "deployments"),
    served: Served::Required,
    revisions: HeldBy::ReplicaSets {
        numbered_by: DEPLOYMENT_REVISION,
    },
    current: CurrentRevision::SameTemplate,
    controller: Controller::Deployment,
    abilities: Abilities {
        scale: Ok(()),
        cost: Ok(()),
        remove: Ok(()),
        replace: Ok(()),
        nudge: Ok(()),
        policy: Ok(()),
        history: Ok(()),
        restart: Ok(()),
        pause: Ok(()),
    },
};

pub const DEPLOYMENT_REVISION: &str = "deployment.kubernetes.io/revision";
