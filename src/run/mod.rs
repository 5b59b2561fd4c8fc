//! The loops, and all else that touches the terminal, the clock or signals.

mod connection;
mod dashboard;
pub mod dispatch;
mod fetching;
mod keys;
mod live;
mod log_file;
mod output;
mod pace;
mod panic;
mod read;
mod recorded;
mod replay;
mod report_file;
mod resume;
mod signals;
mod source;
mod tap;
mod terminal;
mod wait;
#[cfg(test)]
mod wait_tests;
mod write;
