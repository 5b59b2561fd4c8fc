//! The dashboard's state, and how each message changes it. Whatever needs the
//! outside world is returned as an effect.

mod batches;
mod commands;
mod cursor;
pub mod dialog;
pub mod event_log;
mod fix;
pub mod history_browser;
mod input;
pub mod keymap;
pub mod logs;
pub mod message;
pub mod namespaces;
pub mod panel;
mod paste;
pub mod picked;
mod playback;
pub mod pod_list;
pub mod state;
#[cfg(test)]
pub mod tests;
pub mod why;
pub mod workload_list;
mod writes;
