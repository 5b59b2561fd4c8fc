//! The sentences for what changes and the runner have to say.

mod bounds;
mod cost;
mod forecast;
mod moved;
mod opposition;
mod pause;
mod plan;
mod policy;
mod remove;
mod running;
mod scale;
mod template;
