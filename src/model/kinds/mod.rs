//! The kinds of workload, a file for each.

pub mod argo_rollout;
mod daemon_set;
pub mod deployment;
mod deployment_config;
pub mod job;
pub mod kind;
mod replica_set;
mod replication_controller;
pub mod resource;
pub mod spec;
pub mod specifics;
pub mod stateful_set;
