//! Pods in Kubernetes' protobuf encoding. They become the same structs as in JSON, so all that is
//! made of them is shared.

pub mod envelope;
pub mod list;
mod messages;
pub mod pod;
#[cfg(test)]
mod tests;
pub mod watch;
