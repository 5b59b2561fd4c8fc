//! The command line. Its commands and flags are a promise: add to them, and never rename or remove
//! one.

pub mod arguments;
mod batch;
pub mod chosen;
pub mod commands;
pub mod exit;
pub mod flags;
pub mod intents;
mod manifests;
pub mod manual;
mod policy;
pub mod scope;
mod set;
mod switches;
mod targets;
pub mod writes;
