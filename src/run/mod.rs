//! The loops, and all else that touches the terminal, the clock or signals.

pub mod connection;
pub mod dispatch;
pub mod live;
mod log_file;
pub mod output;
pub mod pace;
pub mod panic;
mod read;
pub mod recorded;
pub mod resume;
pub mod signals;
pub mod source;
mod tap;
mod wait;
#[cfg(test)]
mod wait_tests;
mod write;
