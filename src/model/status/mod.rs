//! What follows from the objects: each workload's status, and its timeline.

pub mod assess;
pub mod bad_nodes;
pub mod headroom;
pub mod intervention;
pub mod measures;
pub mod model;
pub mod omissions;
mod pod_times;
pub mod policy;
pub mod reconstruct;
pub mod releases;
pub mod revisions;
pub mod rollout;
pub mod rollout_start;
pub mod summary;
pub mod time_left;
pub mod timeline;
pub mod track_record;
pub mod urgency;
