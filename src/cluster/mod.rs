//! Connecting, watching, fetching, and the only code that sends writes.

mod api;
mod bodies;
mod clock;
mod error;
mod feed;
mod fetch;
mod flags;
mod kubeconfig;
mod list;
mod login;
mod narrowing;
mod overrides;
mod patch;
mod producer;
mod proxy;
mod watch;
mod write;

pub use api::Api;
pub use error::ApiError;
pub use feed::Feed;
pub use fetch::LogRequest;
pub use flags::{ConnectionFlags, parse_duration};
pub use kubeconfig::Endpoint;
pub use producer::produced;
pub use watch::Following;
pub use write::Writer;
