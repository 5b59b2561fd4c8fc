//! Each kind of workload: where it is served, what holds its revisions, and which changes it takes.

use super::spec::{
    Abilities, ApiPath, Controller, CurrentRevision, HeldBy, KindSpec, Lack, PodLabel, Served,
};

pub const DEPLOYMENT: KindSpec = KindSpec {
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

pub const STATEFUL_SET: KindSpec = KindSpec {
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

pub const DAEMON_SET: KindSpec = KindSpec {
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

pub const JOB: KindSpec = KindSpec {
    name: "Job",
    short_name: "job",
    api: ApiPath::new("batch", "v1", "jobs"),
    served: Served::BuiltIn,
    revisions: HeldBy::Itself,
    current: CurrentRevision::NamedInStatus,
    controller: Controller::Other,
    abilities: Abilities {
        scale: Err(Lack::RunsToCompletion),
        cost: Err(Lack::RunsToCompletion),
        remove: Err(Lack::RunsToCompletion),
        replace: Err(Lack::CountsEvictions),
        nudge: Ok(()),
        policy: Ok(()),
        history: Err(Lack::NoRollouts),
        restart: Err(Lack::NoRollouts),
        pause: Err(Lack::NoRollouts),
    },
};

pub const REPLICA_SET: KindSpec = KindSpec {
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

pub const REPLICATION_CONTROLLER: KindSpec = KindSpec {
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

pub const DEPLOYMENT_CONFIG: KindSpec = KindSpec {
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
        remove: Err(LEFT_TO_OC),
        replace: Err(LEFT_TO_OC),
        nudge: Err(LEFT_TO_OC),
        policy: Err(LEFT_TO_OC),
        history: Err(LEFT_TO_OC),
        restart: Err(LEFT_TO_OC),
        pause: Err(LEFT_TO_OC),
    },
};

const LEFT_TO_OC: Lack = Lack::LeftTo("oc");

pub const ARGO_ROLLOUT: KindSpec = KindSpec {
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
        remove: Err(LEFT_TO_ARGO),
        replace: Err(LEFT_TO_ARGO),
        nudge: Err(LEFT_TO_ARGO),
        policy: Err(LEFT_TO_ARGO),
        history: Err(LEFT_TO_ARGO),
        restart: Err(LEFT_TO_ARGO),
        pause: Err(LEFT_TO_ARGO),
    },
};

const LEFT_TO_ARGO: Lack = Lack::LeftTo("Argo's kubectl plugin");
