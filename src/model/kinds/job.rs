//! Jobs.

use super::spec::{
    Abilities, ApiPath, Controller, CurrentRevision, HeldBy, KindSpec, Lack, Served,
};

pub const SPEC: KindSpec = KindSpec {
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

/// `kubectl create job --from` sets this annotation.
pub const CREATED_BY_HAND: &str = "cronjob.kubernetes.io/instantiate";

#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    pub parallelism: u32,
    pub completions: Option<u32>,
    pub succeeded: u32,
    pub failed: u32,
    pub finished: bool,
    /// A CronJob made it, and no person or pipeline asked for it.
    pub is_scheduled: bool,
    /// A `podFailurePolicy` allows only one replacement policy.
    pub has_failure_policy: bool,
}
