//! The dashboard's state, and how each message changes it. Whatever needs the
//! outside world is returned as an effect.

mod batches;
mod commands;
mod cursor;
mod dialog;
mod event_log;
mod field;
mod fix;
mod form;
mod forms;
mod history_browser;
mod input;
mod keymap;
mod logs;
mod message;
mod namespaces;
mod panel;
mod paste;
mod picked;
mod playback;
mod pod_list;
mod state;
#[cfg(test)]
pub mod tests;
mod why;
mod workload_list;
mod writes;
pub use dialog::{Dialog, OnEnter, Sight, Stage};
pub use event_log::EventLog;
pub use field::{Field, FieldValue};
pub use form::{Comparison, Hold};
pub use history_browser::HistoryBrowser;
pub use keymap::{Command, Group, KEYMAP, Movement, WriteKey, binding};
pub use logs::{LogState, Logs};
pub use message::{Effect, Fetch, Fetched, Jump, Loadable, Message};
pub use namespaces::NamespacePicker;
pub use panel::{Panel, PanelKind, ReleaseKey, Revertible};
pub use picked::key_of;
pub use pod_list::{PodList, PodRow};
pub use state::{App, Keyboard, Playback};
pub use why::Why;
pub use workload_list::WorkloadOrder;
