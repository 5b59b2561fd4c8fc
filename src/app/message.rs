//! What the dashboard is told, and what it asks for.

use crossterm::event::KeyEvent;

use crate::change::changes::cordon::Cordoning;
use crate::change::dossier::{Histories, Witness};
use crate::change::pace_fields::NativeSupport;
use crate::change::runner::delivery::Errand;
use crate::change::runner::queue::OperationId;
use crate::model::{
    Annotated, ContainerChoice, Event, HistoryQuery, Kind, LogTail, ObjectRef, RevisionHistory,
    TemplateState, Text, Workload,
};
use crate::session::Update;

#[derive(Debug)]
pub enum Message {
    Cluster(Update),
    /// Keys that arrived together.
    Keys(Vec<KeyEvent>),
    Paste(String),
    Fetched(Fetched),
    LoginFailed(Text),
    /// The file's name, or why there is none.
    ReportSaved(Result<String, String>),
}

#[derive(Debug, PartialEq)]
pub enum Effect {
    Dispatch(Vec<(OperationId, Errand)>),
    /// Replaces the fetch before it, whose answers are then never delivered.
    Fetch(Fetch),
    /// The same, for several at once.
    FetchAll(Vec<Fetch>),
    StopFetching,
    /// The scope has changed.
    Watch,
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

#[derive(Debug, PartialEq)]
pub enum Fetch {
    Namespaces,
    History(HistoryQuery),
    Histories(Vec<HistoryQuery>),
    NativeSupport(ObjectRef),
    Template(ObjectRef, Kind),
    Annotations(Vec<ObjectRef>),
    Cordoning(Text),
    LogTail(Witness),
    Events {
        namespace: Text,
    },
    /// Without a container, the pod is read first to choose one.
    Log {
        pod: ObjectRef,
        container: Option<Text>,
        previous: bool,
    },
}

impl Fetch {
    pub fn history(workload: &Workload) -> Self {
        Self::History(HistoryQuery::of(workload))
    }

    pub fn events(workload: &Workload) -> Self {
        Self::Events {
            namespace: workload.namespace.clone(),
        }
    }
}

#[derive(Debug)]
pub enum Fetched {
    Namespaces(Vec<Text>),
    History(RevisionHistory),
    Histories(Histories),
    NativeSupport(NativeSupport),
    Template(TemplateState),
    Annotations(Vec<Annotated>),
    Cordoning(Cordoning),
    LogTail(Result<LogTail, Text>),
    Events(Vec<Event>),
    Containers(ContainerChoice),
    LogLines(Vec<Text>),
    LogEnded,
    Failed(Text),
}

#[derive(Debug, Default)]
pub enum Loadable<T> {
    #[default]
    Loading,
    Loaded(T),
    Failed(Text),
}
