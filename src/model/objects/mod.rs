//! The slim records that we keep of the cluster's objects, and their parts.

pub mod backend;
pub mod deletion;
pub mod input;
pub mod invalid_input;
pub mod manager;
pub mod neighbours;
pub mod pacer_pause;
pub mod pod;
pub mod quantity;
pub mod quota;
pub mod revision;
pub mod revision_history;
pub mod scope;
pub mod secrets;
pub mod selector;
pub mod service;
pub mod strategy;
pub mod template;
pub mod template_diff;
pub mod text;
pub mod time;
pub mod uid;
pub mod unreverted_change;
pub mod workload;
