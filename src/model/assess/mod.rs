//! What follows from the objects: each workload's standing, and its timeline.

pub mod assessed;
pub mod bad_nodes;
pub mod clock;
pub mod headroom;
pub mod intervention;
pub mod judge;
pub mod measures;
pub mod omissions;
pub mod onset;
mod pod_times;
pub mod policy;
pub mod reconstruct;
pub mod releases;
pub mod revisions;
pub mod rollout;
pub mod summary;
pub mod time_left;
pub mod timeline;
pub mod track_record;
pub mod urgency;
