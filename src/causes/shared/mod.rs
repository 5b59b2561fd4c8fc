//! What the causes have in common, and the code that runs their rules.

pub mod cause;
pub mod cause_id;
pub mod context;
pub mod crash;
pub mod creation;
pub mod diagnose;
pub mod diagnosis;
pub mod evidence;
pub mod find;
pub mod remedy;
pub mod rule;
pub mod setup;
pub mod situation;
