//! Recordings: a session's updates written to a file, and fed from it to another session.

mod filter;
mod format;
mod moment;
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
