//! Why a workload is stuck. Each cause has a rule of its own in `rules/`.

mod cause;
mod cause_id;
mod diagnose;
mod diagnosis;
mod evidence;
mod find;
mod rule;
mod rules;
pub use cause::{Cause, Confinement, Gist, Remedy};
pub use cause_id::CauseId;
pub use diagnosis::{Course, Detail, Diagnosis};
pub use evidence::{
    Condition, ContainerEvidence, ContainerExit, ContainerRole, ContainerState, Evidence, Waiting,
};
pub use find::find_causes;
pub use rule::{Finding, Inquiry, Onset, Patience, Rule};
