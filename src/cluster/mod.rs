//! Connecting, watching, fetching, and the only code that sends writes.

pub mod api;
mod bodies;
mod client;
mod clock;
pub mod endpoint;
pub mod error;
pub mod feed;
pub mod fetch;
pub mod flags;
mod issuer;
mod kubeconfig;
mod kuberc;
mod list;
mod login;
mod narrowing;
mod oidc;
mod overrides;
mod patch;
pub mod producer;
mod proxy;
pub mod token_in_flight;
mod trust;
pub mod watch;
pub mod write;
pub mod yaml;
