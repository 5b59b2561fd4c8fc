//! The loops that feed the dashboard, from a cluster or a recording, and carry out its effects.

mod cluster;
pub mod dashboard;
mod fetching;
mod keys;
pub mod replay;
mod report_file;
pub mod terminal;
mod when_woken;
