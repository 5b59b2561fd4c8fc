//! What follows from the objects: each workload's status, and its timeline.

pub mod assess;
pub mod bad_nodes;
mod find_ports;
pub mod headroom;
pub mod intervention;
pub mod measures;
pub mod model;
pub mod omissions;
mod pod_times;
pub mod policy;
mod port_loss;
pub mod reconstruct;
pub mod releases;
pub mod revisions;
pub mod rollout;
pub mod rollout_start;
pub mod service_gaps;
pub mod services;
pub mod stop;
pub mod stops;
pub mod summary;
pub mod time_left;
pub mod timeline;
pub mod track_record;
pub mod urgency;
