//! Text and JSON for pipes and people, from the same model and plans as the screen.

mod awaited;
mod change_json;
mod changes;
mod evidence;
mod format;
mod gone_job;
mod handover;
mod history;
mod json;
mod markdown;
mod pacing;
mod plan;
mod recorded;
mod restyled;
mod status;
mod wait;

pub use awaited::{Goal, Terms};
pub use change_json::change_json;
pub use changes::changes;
pub use evidence::Dossier;
pub use format::Format;
pub use gone_job::GoneJob;
pub use handover::Handover;
pub use history::{history_diff, history_list, history_revision};
pub use json::status_json;
pub use pacing::PacerLog;
pub use plan::{journal_text, plan_text, results_text};
pub use recorded::Recorded;
pub use restyled::{as_names, as_yaml};
pub use status::{standing_line, status_text};
pub use wait::{Verdict, Wait};
