//! The command line. Its commands and flags are a promise: add to them, and never rename or remove
//! one.

mod arguments;
mod batch;
mod chosen;
mod commands;
mod exit;
mod flags;
mod intents;
mod manifests;
mod manual;
mod policy;
mod scope;
mod set;
mod switches;
mod targets;
mod writes;

pub use arguments::Cli;
pub use chosen::only_workload;
pub use commands::{Command, PaceArgs, WaitArgs};
pub use exit::{Exit, Failure};
pub use flags::{DryRun, Style};
pub use intents::{LookedUp, Lookup};
pub use manual::manual_page;
pub use scope::ScopeRequest;
pub use writes::WriteCommand;
