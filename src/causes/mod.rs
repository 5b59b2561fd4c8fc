//! Why a workload is stuck. Each cause has a file, with its evidence, timeouts and remedy.
//!
//! A pod counts as failing at once if its status shows what cannot heal (`Pod::class`). Otherwise
//! it does once its cause's timeout has passed (`shared/find.rs`, then `Rollout::class_of`).

mod backoff;
mod collisions;
mod config_error;
mod crash_loop;
mod create_denied;
mod deadline;
mod failed;
mod finalizer;
mod hpa_capped;
mod image_pull;
mod init_failing;
mod node_not_ready;
mod oom_killed;
mod overdue;
mod probe_failing;
mod quota;
mod readiness_gate;
mod rejected;
mod sandbox;
mod scheduling_gated;
mod shared;
mod unschedulable;
mod unserved;
mod volume;
mod waiting;

use shared::rule::Rule;

pub use config_error::MISCONFIGURED;
pub use create_denied::CREATION_DENIED;
pub use quota::QUOTA_FULL;
pub use shared::cause::{Cause, Summary};
pub use shared::cause_id::CauseId;
pub use shared::creation::is_a_quotas_refusal;
pub use shared::diagnose::{can_explain_a_cause, diagnose};
pub use shared::diagnosis::{Detail, Diagnosis, Symptom};
pub use shared::evidence::{
    Condition, ContainerEvidence, ContainerExit, ContainerRole, ContainerState, Evidence,
};
pub use shared::find::{Findings, find_causes};
pub use shared::remedy::Remedy;
pub use shared::situation::Situation;
pub use unschedulable::{NO_NODE_FITS, OLD_PODS_IN_THE_WAY};
pub use unserved::{LEFT_BY_A_RELEASE, disagreement};
pub use volume::{CLAIM_MISSING, VOLUME_DEADLOCK};
pub use waiting::INIT_RUNNING;

pub fn rule_of(id: CauseId) -> &'static dyn Rule {
    match id {
        CauseId::Unserved => &unserved::Unserved,
        CauseId::Quota => &quota::Quota,
        CauseId::CreateDenied => &create_denied::CreateDenied,
        CauseId::SchedulingGated => &scheduling_gated::SchedulingGated,
        CauseId::Unschedulable => &unschedulable::Unschedulable,
        CauseId::ImagePull => &image_pull::ImagePull,
        CauseId::ConfigError => &config_error::ConfigError,
        CauseId::InitFailing => &init_failing::InitFailing,
        CauseId::OomKilled => &oom_killed::OomKilled,
        CauseId::CrashLoop => &crash_loop::CrashLoop,
        CauseId::NodeNotReady => &node_not_ready::NodeNotReady,
        CauseId::ProbeFailing => &probe_failing::ProbeFailing,
        CauseId::ReadinessGate => &readiness_gate::ReadinessGate,
        CauseId::Overdue => &overdue::Overdue,
        CauseId::Deadline => &deadline::Deadline,
        CauseId::Collisions => &collisions::Collisions,
        CauseId::Rejected => &rejected::Rejected,
        CauseId::Volume => &volume::Volume,
        CauseId::Sandbox => &sandbox::Sandbox,
        CauseId::Waiting => &waiting::Waiting,
        CauseId::Finalizer => &finalizer::Finalizer,
        CauseId::Backoff => &backoff::Backoff,
        CauseId::HpaCapped => &hpa_capped::HpaCapped,
        CauseId::Failed => &failed::Failed,
    }
}
