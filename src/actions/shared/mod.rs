//! What the actions have in common.

pub mod args;
pub mod config_warnings;
pub mod cordoning;
pub mod drain_blocks;
pub mod eviction;
pub mod failing_revision;
pub mod field;
pub mod form;
pub mod left_out;
pub mod new_revision;
pub mod remedies;
pub mod request_warnings;
pub mod restore;
pub mod workload_warnings;
