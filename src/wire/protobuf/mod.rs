//! Pods in Kubernetes' protobuf encoding. They become the same structs as in JSON, so all that is
//! made of them is shared.

mod envelope;
mod list;
mod messages;
mod pod;
#[cfg(test)]
mod tests;
mod watch;

pub use envelope::read_status;
pub use list::PodList;
pub use pod::with_pod;
pub use watch::PodWatch;
