//! The one layer that turns typed facts into sentences, for screen and report.

mod ascii;
mod causes;
mod changes;
mod input;
mod objects;
mod phrases;
mod release;
mod remedies;
mod scale_down;
mod scope;
mod situations;
mod standing;
mod time;
mod timeline;
pub use ascii::to_ascii;
pub use phrases::{count_of, name_list};
pub use time::{age, countdown, span, stopwatch};
