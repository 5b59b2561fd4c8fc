//! The command line. Its commands and flags are a promise: add to them, and never rename or remove
//! one.

pub mod arguments;
pub mod commands;
pub mod exit;
pub mod flags;
mod manifests;
pub mod manual;
pub mod scope;
mod switches;
pub mod targets;
