//! The pieces that commands share: flags, targets, output and exit codes.

pub mod exit;
pub mod flags;
pub mod names;
pub mod output;
pub mod switches;
pub mod targets;
