//! The sentences for what changes and the runner have to say.

mod annotate;
mod bounds;
mod cost;
mod forecast;
mod handover;
mod impact;
mod moved;
mod opposition;
mod pacer;
mod pause;
pub mod plan;
mod policy;
mod remove;
mod replace;
mod running;
mod scale;
mod set_containers;
mod template;
