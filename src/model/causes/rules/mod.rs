//! One small rule for each cause.

mod backoff;
mod collisions;
mod config_error;
pub mod crash;
mod crash_loop;
mod create_denied;
mod creation;
mod deadline;
mod failed;
mod finalizer;
mod hpa_capped;
mod image_pull;
mod init_failing;
mod node_not_ready;
mod oom_killed;
mod overdue;
pub mod probe_failing;
mod quota;
mod readiness_gate;
mod rejected;
mod sandbox;
mod scheduling_gated;
mod setup;
mod unschedulable;
mod volume;
mod waiting;

use super::cause_id::CauseId;
use super::rule::Rule;

pub fn rule_of(id: CauseId) -> &'static dyn Rule {
    match id {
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
