//! From a kubeconfig and flags to a client that is logged in, as kubectl does it.

pub mod client;
pub mod endpoint;
pub mod flags;
mod issuer;
pub mod kubeconfig;
mod kuberc;
pub mod login;
pub mod oidc;
mod overrides;
mod proxy;
