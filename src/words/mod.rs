//! The one layer that turns typed facts into sentences, for screen and report.

pub mod ascii;
mod causes;
mod changes;
mod input;
mod objects;
pub mod phrases;
mod release;
mod remedies;
mod scale_down;
mod scope;
mod situations;
mod standing;
pub mod time;
mod timeline;
