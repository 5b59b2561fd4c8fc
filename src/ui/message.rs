//! What the dashboard is told, and what it asks for.

use crossterm::event::KeyEvent;

use crate::actions::shared::form::{Fetch, Fetched};
use crate::model::Text;
use crate::runner::{OperationId, WriteRequest};
use crate::session::Update;

#[derive(Debug)]
pub enum Message {
    Cluster(Update),
    /// Keys that arrived together.
    Keys(Vec<KeyEvent>),
    Paste(String),
    /// Whether the terminal now has the focus.
    Focus(bool),
    Fetched(Fetched),
    LoginFailed(Text),
    /// The file's name, or why there is none.
    ReportSaved(Result<String, String>),
}

#[derive(Debug, PartialEq)]
pub enum Effect {
    Dispatch(Vec<(OperationId, WriteRequest)>),
    /// Replaces the fetch before it, whose answers are then never delivered.
    Fetch(Fetch),
    /// The same, for several at once.
    FetchAll(Vec<Fetch>),
    StopFetching,
    /// The scope has changed.
    Watch,
    SwitchContexts(Vec<String>),
    Copy(String),
    SaveReport,
    Jump(Jump),
    LogIn,
    Suspend,
    Quit,
}

/// To a change of state in a recording.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Jump {
    Next,
    Previous,
}
