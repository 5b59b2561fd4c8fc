//! OpenShift's DeploymentConfigs.

use super::spec::{
    Abilities, ApiPath, Controller, CurrentRevision, HeldBy, KindSpec, Lack, Served,
};

pub const SPEC: KindSpec = KindSpec {
    name: "DeploymentConfig",
    short_name: "dc",
    api: ApiPath::new("apps.openshift.io", "v1", "deploymentconfigs"),
    served: Served::AddOn,
    revisions: HeldBy::ReplicationControllers {
        numbered_by: "openshift.io/deployment-config.latest-version",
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

const ITS_OWN_TOOL: Lack = Lack::LeftTo("oc");
