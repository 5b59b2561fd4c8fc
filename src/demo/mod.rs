//! A small simulated API server for `rollout-top demo`. It shows the product, and is no evidence
//! about Kubernetes.

mod controller;
mod kubelet;
mod other_kinds;
mod scenario;
mod server;
mod start;
mod store;
pub mod story;

pub use start::start;
pub use store::NAMESPACE;
