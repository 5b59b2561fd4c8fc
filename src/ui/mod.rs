//! The dashboard. `event_loop/` touches the terminal and the cluster. The rest is state and
//! drawing, and returns whatever needs the outside world as an effect.

mod app;
mod availability;
mod contexts;
mod dialog;
pub mod event_loop;
mod fix;
mod input;
mod keymap;
mod message;
mod news;
mod panels;
mod paste;
mod playback;
mod pods;
#[cfg(test)]
mod safety_tests;
mod screen;
#[cfg(test)]
mod tests;
pub mod theme;
mod widgets;
mod workloads;
