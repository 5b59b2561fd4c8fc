//! From what the operator wants to what will be sent, and through it step by
//! step. Nothing here sends anything, and what it has to say is typed facts.

pub mod changes;
pub mod dossier;
pub mod fact;
pub mod forecast;
mod hold;
mod impact;
pub mod intent;
pub mod kubectl;
mod moved;
mod narrowing;
mod next_apply;
pub mod opposition;
pub mod pace_fields;
pub mod pacer_rule;
pub mod pacer_step;
pub mod plan;
#[cfg(test)]
mod policy_tests;
mod quota_fit;
pub mod remedy_command;
pub mod runner;
mod sequel;
pub mod step;
pub mod subject;
mod tally;
#[cfg(test)]
mod tests;
pub mod warnings;
pub mod write;
mod young_pods;
