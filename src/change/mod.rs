//! From what the operator wants to what will be sent, and through it step by
//! step. Nothing here sends anything, and what it has to say is typed facts.

pub mod changes;
pub mod diff;
pub mod dossier;
pub mod fact;
pub mod field_diff;
pub mod forecast;
pub mod hold;
pub mod impact;
pub mod intent;
pub mod kubectl;
pub mod moved;
mod narrowing;
mod next_apply;
pub mod opposition;
pub mod pace_fields;
pub mod pacer_rule;
pub mod pacer_step;
pub mod plan;
#[cfg(test)]
mod policy_tests;
pub mod quota_fit;
mod remedy_command;
pub mod runner;
pub mod sequel;
pub mod step;
pub mod subject;
pub mod tally;
#[cfg(test)]
mod tests;
pub mod warnings;
pub mod write;
pub mod young_pods;
