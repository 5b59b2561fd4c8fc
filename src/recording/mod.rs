//! Recordings: a session's updates written to a file, and fed from it to another session.

mod format;
mod moment;
mod player;
mod reader;
mod recorder;

pub use format::HEARTBEAT;
pub use moment::Moment;
pub use player::Player;
pub use recorder::Recorder;
