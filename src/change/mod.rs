//! From what the operator wants to what will be sent, and through it step by step. Nothing here sends anything.

mod autoscaling;
mod cost;
mod drift;
mod forecast;
mod intent;
mod job;
mod kubectl;
mod operation;
mod plan;
mod policy;
mod removal;
mod revision;
mod scale;
mod tally;
#[cfg(test)]
mod tests;
mod warnings;
mod write;

pub use cost::{GOES_FIRST, PROTECTED};
pub use forecast::Forecast;
pub use intent::{Action, Bounds, CostEdit, Intent};
pub use kubectl::Kubectl;
pub use operation::{Ending, Operation, StepState};
pub use plan::{Plan, Refusal, plan};
pub use policy::{NativeSupport, OnEdit, PaceFields, PolicyRequest, native_probe};
pub use revision::{DiffLine, template_diff};
pub use warnings::{Warning, standing_warnings};
pub use write::{FieldChange, Outcome, Write};
