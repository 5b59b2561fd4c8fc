//! What a dialog needs to know of the change that it prepares.

use std::fmt::Debug;

use super::field::{Field, Values};
use crate::actions::policy::fields::{ForeignEdit, NativeSupport};
use crate::actions::shared::cordoning::Cordoning;
use crate::causes::Remedy;
use crate::model::{
    Ability, Annotated, ContainerChoice, Event, HistoryQuery, Kind, LogSource, LogTail, ObjectRef,
    RevisionHistory, TemplateState, Text, Uid, Workload,
};
use crate::plan::PacerOrder;
use crate::plan::change::{Change, Intent};
use crate::plan::forecast::Forecast;
use crate::plan::refusal::Refusal;
use crate::plan::subject::{Histories, Subject};

/// It holds what the operator saw when the dialog opened, which becomes the
/// write's precondition.
pub trait Form: Debug {
    fn title(&self) -> &'static str;

    /// Asked when the dialog opens, and again for as long as there are none.
    fn fields(&self, subject: Subject) -> Vec<Field>;

    /// Other fields in place of these, if a choice calls for them.
    fn refill(&mut self, _values: &Values) -> Option<Vec<Field>> {
        None
    }

    /// They are carried out in this order.
    fn intents(&mut self, values: &Values, subject: Subject) -> Result<Vec<Intent>, NoPlan>;

    /// What it acts on, if that is not the selected workload.
    fn about(&self) -> Option<String> {
        None
    }

    /// Whether one workload that is refused leaves the others to go ahead.
    fn is_a_batch(&self) -> bool {
        false
    }

    /// The workloads whose earlier ConfigMaps it needs to have read.
    fn rolls_back(&self) -> Vec<Uid> {
        Vec::new()
    }

    /// What must be read from the cluster first.
    fn fetch(&self, _workload: &Workload) -> Option<Fetch> {
        None
    }

    fn receive(&mut self, _fetched: Fetched) {}

    /// For the hints: keys, and what they do.
    fn shortcuts(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    /// A key that cannot be part of the first field's value can replace it.
    fn shortcut(&self, _key: &str, _values: &Values) -> Option<Field> {
        None
    }

    fn comparison(&self) -> Option<&Comparison> {
        None
    }
}

/// Why a dialog has no plan.
#[derive(Debug)]
pub enum NoPlan {
    /// For this.
    Waiting(&'static str),
    Refused(Refusal),
}

impl<Why: Into<Refusal>> From<Why> for NoPlan {
    fn from(why: Why) -> Self {
        Self::Refused(why.into())
    }
}

impl<T> Loadable<T> {
    pub fn get(&self, activity: &'static str) -> Result<&T, NoPlan> {
        match self {
            Self::Loading => Err(NoPlan::Waiting(activity)),
            Self::Failed(why) => Err(Refusal(why.to_string()).into()),
            Self::Loaded(loaded) => Ok(loaded),
        }
    }
}

/// One change, of the selected workload.
pub fn only(subject: Subject, change: impl Change + 'static) -> Result<Vec<Intent>, NoPlan> {
    Ok(vec![Intent::new(subject.workload.uid, change)])
}

/// Forecasts side by side, each under the name of its choice.
#[derive(Debug)]
pub struct Comparison {
    pub choices: [(&'static str, Option<Forecast>); 3],
    /// Which of them is in force.
    pub current: usize,
    pub chosen: usize,
    pub edit: Option<ForeignEdit>,
}

/// What a key acts on.
pub struct Selection<'a> {
    pub subject: Subject<'a>,
    pub pods: Vec<Uid>,
    /// An older revision, if the history is open on one.
    pub revision: Option<i64>,
    pub node: Option<Text>,
    /// The order that our pacer is working to.
    pub paced: Option<PacerOrder>,
    /// For a form to fill itself in with, if it is the remedy's.
    pub remedy: Option<Remedy>,
}

pub type Opened = Result<Box<dyn Form>, Refusal>;

#[derive(Clone, Copy, PartialEq)]
pub enum Takes {
    Workload,
    Pods,
    /// Pods while they are listed, and otherwise the workload.
    Either,
}

/// How a key opens its form.
pub struct Opener {
    pub ability: Ability,
    pub takes: Takes,
    pub open: fn(&Selection) -> Opened,
}

/// For a change with nothing to fill in.
#[derive(Debug)]
pub struct Fixed {
    pub title: &'static str,
    pub intents: Vec<Intent>,
}

impl Fixed {
    pub fn open(title: &'static str, on: &Selection, change: impl Change + 'static) -> Opened {
        Ok(Box::new(Self {
            title,
            intents: vec![Intent::new(on.subject.workload.uid, change)],
        }))
    }
}

impl Form for Fixed {
    fn title(&self) -> &'static str {
        self.title
    }

    fn fields(&self, _: Subject) -> Vec<Field> {
        Vec::new()
    }

    fn is_a_batch(&self) -> bool {
        self.intents.len() > 1
    }

    fn intents(&mut self, _: &Values, _: Subject) -> Result<Vec<Intent>, NoPlan> {
        Ok(self.intents.clone())
    }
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
    LogTail(LogSource),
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
