//! One file for each change, and what those of the template share.

pub mod annotate;
mod await_pacer;
pub mod bounds;
pub mod cordon;
pub mod cost;
pub mod daemon_limits;
pub mod job_policy;
pub mod left_out;
mod new_revision;
pub mod nudge;
pub mod pace;
pub mod pause;
pub mod remove;
pub mod replace;
pub mod restart;
mod restore;
pub mod revert;
pub mod scale;
pub mod set_containers;
pub mod undo;
