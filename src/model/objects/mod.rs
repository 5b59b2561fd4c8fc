//! The slim records that we keep of the cluster's objects, and their parts.

pub mod change_cause;
pub mod demand;
pub mod edits;
pub mod input;
pub mod manager;
pub mod neighbours;
pub mod pacer_pause;
pub mod pacing;
pub mod pod;
pub mod quantity;
pub mod quota;
pub mod revision;
pub mod revision_history;
pub mod safe_text;
pub mod scope;
pub mod selector;
pub mod standing_change;
pub mod template;
pub mod template_diff;
pub mod text;
pub mod time;
pub mod uid;
pub mod workload;
