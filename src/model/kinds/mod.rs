//! The kinds of workload, a file for each.

pub mod kind;
pub mod spec;
pub mod specifics;
pub mod specs;
