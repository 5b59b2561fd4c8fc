//! Connecting, watching, fetching, and the only code that sends writes.

mod api;
mod bodies;
mod client;
mod clock;
mod endpoint;
mod error;
mod feed;
mod fetch;
mod flags;
mod issuer;
mod kubeconfig;
mod kuberc;
mod list;
mod login;
mod narrowing;
mod oidc;
mod overrides;
mod patch;
mod producer;
mod proxy;
mod token_in_flight;
mod trust;
mod watch;
mod write;
pub mod yaml;

pub use api::Api;
pub use endpoint::Endpoint;
pub use error::ApiError;
pub use feed::Feed;
pub use fetch::LogRequest;
pub use flags::{ConnectionFlags, parse_duration};
pub use producer::produced;
pub use token_in_flight::{leave_signals_to_the_run, tokens_are_saved};
pub use watch::Following;
pub use write::Writer;
