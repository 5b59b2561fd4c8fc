//! Text and JSON for pipes and people, from the same model and plans as the screen.

pub mod awaited;
pub mod change_json;
pub mod changes;
pub mod evidence;
pub mod format;
pub mod gone_job;
pub mod handover;
pub mod history;
pub mod json;
mod markdown;
pub mod pacing;
pub mod plan;
pub mod recorded;
pub mod restyled;
pub mod status;
pub mod wait;
