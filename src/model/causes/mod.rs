//! Why a workload is stuck. Each cause has a rule of its own in `rules/`.

pub mod cause;
pub mod cause_id;
mod confine;
mod diagnose;
pub mod diagnosis;
pub mod evidence;
pub mod find;
mod prescribe;
pub mod remedy;
mod rule;
mod rules;
pub mod situation;
