//! The kinds of workload, a file for each.

mod argo_rollout;
mod daemon_set;
mod deployment;
mod deployment_config;
mod job;
mod kind;
mod replica_set;
mod replication_controller;
mod resource;
mod spec;
mod specifics;
mod stateful_set;
pub use argo_rollout::ArgoProgress;
pub use deployment::DEPLOYMENT_REVISION;
pub use job::{CREATED_BY_HAND, Job};
pub use kind::{Kind, Lacking};
pub use resource::{NormalReason, ObjectRef, Resource};
pub use spec::{Ability, ApiPath, Controller, CurrentRevision, HeldBy, Lack, PodLabel};
pub use specifics::Specifics;
pub use stateful_set::Ordinals;
