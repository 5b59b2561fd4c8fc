//! Draws the app. A frame costs its visible rows, and any size is safe.

mod activity;
mod bar;
mod changes;
mod chart;
mod comparison;
mod dialog;
mod dialog_text;
mod events;
mod footer;
mod header;
mod help;
mod hints;
mod history;
mod lines;
mod logs;
mod namespaces;
mod node;
mod pacing;
mod page;
mod pod_table;
mod pods;
mod releases;
mod revisions;
#[cfg(test)]
mod safety_tests;
pub mod screen;
mod table;
#[cfg(test)]
mod tests;
pub mod theme;
mod timeline;
mod why;
mod workload_row;
mod workloads;
