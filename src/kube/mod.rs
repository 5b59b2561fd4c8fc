//! The API server: connecting, watching, decoding its answers, and the only code that sends writes.

pub mod api;
mod bodies;
mod clock;
pub mod connect;
pub mod decode;
pub mod error;
pub mod fetch;
pub mod read;
pub mod watch;
pub mod write;
pub mod yaml;
