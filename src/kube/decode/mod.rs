//! API answers to model events. Objects are decoded as their bytes arrive, into borrowed structs,
//! and then dropped.

mod backend;
mod config_maps;
mod encoding;
mod error;
mod fetched;
#[cfg(test)]
mod fuzz_tests;
mod gitops;
mod interner;
mod item;
mod kinds;
mod lines;
mod list;
mod managed_fields;
mod meta;
mod neighbours;
mod node;
mod object;
mod placement;
mod pod;
mod protobuf;
mod quota;
mod revision;
mod service;
mod template;
mod template_parts;
#[cfg(test)]
mod tests;
mod unreverted_change;
mod watch;
mod workload;

pub use config_maps::config_map;
pub use encoding::{Encoding, ListReader, WatchReader, refusal};
pub use error::{DecodeError, OBJECT_LIMIT, Status};
pub use fetched::{
    access_to_a_claim, annotations, container_choice, deployment, events, namespace_names, node,
    pod_template, pods_as_templates, revision_history, server_version, serves, template_state,
    user_name,
};
pub use gitops::{
    gitops_object, ignores_applications, namespaces_of_applications, overwrites_sync_policy,
};
pub use lines::LogDecoder;
pub use managed_fields::ManagedFields;
pub use meta::{Condition, Str, Timestamp};
pub use object::{decode_object, whole_object};
pub use pod::{Container, ContainerStatus, Pod, Probe, Spec, State};
pub use protobuf::pod::with_pod;

#[cfg(test)]
pub use protobuf::list::PodList;
