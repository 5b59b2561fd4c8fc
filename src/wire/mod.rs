//! API answers to model events. Objects are decoded as their bytes arrive, into borrowed structs,
//! and then dropped.

mod decode;
mod demand;
mod encoding;
mod error;
mod fetched;
#[cfg(test)]
mod fuzz_tests;
mod interned;
mod item;
mod json;
mod kinds;
mod lines;
mod list;
mod managed_fields;
mod meta;
mod neighbours;
mod placement;
mod pod;
mod pod_fields;
mod protobuf;
mod pruning;
mod quota;
mod revision;
mod standing_change;
mod status;
mod template;
mod template_parts;
#[cfg(test)]
mod tests;
mod watch;
mod workload;

pub use decode::decode_object;
pub use encoding::{Encoding, ListReader, WatchReader, refusal};
pub use error::{DecodeError, OBJECT_LIMIT};
pub use fetched::{
    annotations, container_choice, deployment, events, namespace_names, revision_history,
    schedulable_node, server_version, serves, template_state, user_name,
};
pub use lines::LogDecoder;
pub use pruning::pruner::Pruner;
pub use status::Status;
