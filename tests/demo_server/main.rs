//! The terminal, the keyboard and logging in, with the built binary on the demo's server. Nothing
//! here is a claim about Kubernetes, so it needs no control plane.
#![allow(clippy::unwrap_used)]

#[path = "../harness/mod.rs"]
mod harness;

mod demo;
mod keys;
mod logins;
mod oidc;
mod terminal;
