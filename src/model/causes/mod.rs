//! Why a workload is stuck. Each cause has a rule of its own in `rules/`.

mod cause;
mod cause_id;
mod confine;
mod diagnose;
mod diagnosis;
mod evidence;
mod find;
mod prescribe;
mod remedy;
mod rule;
mod rules;
mod situation;
pub use cause::{Cause, Confinement, Gist};
pub use cause_id::CauseId;
pub use diagnosis::{Detail, Diagnosis, Symptom};
pub use evidence::{
    Condition, ContainerEvidence, ContainerExit, ContainerRole, ContainerState, Evidence, Waiting,
};
pub use find::{Findings, find_causes};
pub use remedy::{Remedy, Trouble};
pub use rule::{Finding, Inquiry, Reports, Rule, WorkloadFinding};
#[cfg(test)]
pub use situation::Patience;
pub use situation::Situation;
