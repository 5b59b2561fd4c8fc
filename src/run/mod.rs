//! What every command and the dashboard run on: the connection, the watches and signals.

pub mod config;
pub mod connection;
pub mod contexts;
pub mod document;
pub mod guard;
pub mod live;
pub mod log_file;
pub mod manifests;
pub mod options;
pub mod panic;
pub mod recorded;
pub mod resume;
pub mod runtime;
pub mod scope;
pub mod signals;
pub mod source;
