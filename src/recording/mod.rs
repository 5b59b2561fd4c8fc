//! Recordings: a session's updates written to a file, and fed from it to another session.
//! `pruning/` decides which fields are left out, and `other_workloads.rs` which objects.

mod format;
mod moment;
mod other_workloads;
mod player;
pub mod private_file;
mod pruning;
mod reader;
mod recorder;

pub use format::HEARTBEAT;
pub use moment::Moment;
pub use player::Player;
pub use private_file::private_file;
pub use recorder::Recorder;
