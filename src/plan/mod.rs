//! A change as it will be sent, with all that the operator should know first. Every action makes
//! one. Nothing here sends anything.

pub mod batch;
pub mod change;
pub mod follow_up;
pub mod forecast;
pub mod impact;
pub mod kubectl;
pub mod new_pods;
pub mod next_apply;
pub mod note;
pub mod quota_fit;
pub mod refusal;
pub mod step;
pub mod subject;
pub mod suspendable;
pub mod warning;
pub mod will_be_undone;
pub mod write;

use serde_json::Value;
use std::collections::BTreeSet;

use crate::model::{
    DiffLine, FieldDiff, Kind, Position, Text, Time, Uid, changed_fields, digest, name_list,
    template_diff,
};
use follow_up::FollowUp;
use forecast::Forecast;
use impact::Impact;
use kubectl::ShellCommand;
use note::Note;
use step::Step;
use subject::Subject;
use warning::{Warning, WarningId};
use write::{FieldChange, Write};

#[derive(Clone, Debug)]
pub struct Plan {
    pub workload: Uid,
    pub kind: Kind,
    pub namespace: Text,
    pub name: Text,
    /// The name of the Helm release, Application or the like that deploys the workload.
    pub deployed_by: Option<Text>,
    pub summary: String,
    /// The summary for a line that already names the workload, where that needs other words.
    pub action: Option<String>,
    /// The net effect. Empty if things already stand as asked.
    pub writes: Vec<Write>,
    /// What follows from it.
    pub notes: Vec<String>,
    /// What is true and plays no part in the decision, such as the labels that it leaves.
    pub details: Vec<String>,
    pub warnings: Vec<Warning>,
    /// Set if it starts or stops pods.
    pub impact: Option<Impact>,
    pub victims: Option<Victims>,
    pub forecast: Option<Forecast>,
    /// Of the pod template, secrets and all. It is for the screen alone.
    pub diff: Vec<DiffLine>,
    /// The same for output, which shows no value that could be secret.
    pub template_fields: Vec<FieldDiff>,
    /// The same in kubectl.
    pub commands: Vec<ShellCommand>,
    /// The workload's name, where a slip would cause an outage.
    pub confirm_by_name: Option<Text>,
    /// What the pacer is told once it has succeeded.
    pub pacer: Option<PacerOrder>,
    /// Unless it succeeds, the rest of its batch does not start.
    pub is_prerequisite: bool,
    /// The plan before it suspends the tool that deploys the workload.
    pub follows_a_suspension: bool,
    /// The workloads whose Applications are read again and again while it runs.
    pub watched: Vec<Uid>,
    /// It leaves pods that it was asked to replace.
    pub is_partial: bool,
    /// Why one of several has nothing to send.
    pub left_out: Option<LeftOut>,
    pub steps: Vec<Step>,
    pub follow_up: FollowUp,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PacerOrder {
    /// With the time of Helm 3's last write, if the user has said that Helm has ended since.
    Start {
        helm_finished: Option<Time>,
    },
    Stop,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LeftOut {
    /// The change has no meaning for it.
    Skipped,
    /// That counts as a failure.
    Refused,
}

/// The pods that will go, by name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Victims {
    pub certain: Vec<String>,
    pub tied: Vec<String>,
    pub from_tied: usize,
}

impl Victims {
    /// With at most `limit` names in each.
    pub fn sentences(&self, limit: usize) -> Vec<String> {
        let mut sentences = Vec::new();
        if !self.certain.is_empty() {
            sentences.push(format!(
                "Pods that will go: {}",
                name_list(&self.certain, limit)
            ));
        }
        if !self.tied.is_empty() {
            let which = match self.from_tied {
                0 => "Pods that may go, if the controller is behind".into(),
                count => format!("{count} of these will go, and which is not certain"),
            };
            sentences.push(format!("{which}: {}", name_list(&self.tied, limit)));
        }
        sentences
    }
}

impl Plan {
    /// It sends its writes one after another, and waits to see them.
    pub fn new(subject: Subject, summary: impl ToString, writes: Vec<Write>) -> Self {
        let writes: Vec<Write> = writes
            .into_iter()
            .filter_map(Write::without_no_ops)
            .collect();
        let sends = writes.iter().cloned().map(Step::Send);
        Self {
            workload: subject.workload.uid,
            kind: subject.workload.kind,
            namespace: subject.workload.namespace.clone(),
            name: subject.workload.name.clone(),
            deployed_by: subject.workload.gitops.as_ref().map(|it| it.name.clone()),
            summary: summary.to_string(),
            action: None,
            steps: sends.chain([Step::Confirm]).collect(),
            writes,
            notes: Vec::new(),
            details: Vec::new(),
            warnings: Vec::new(),
            impact: None,
            victims: None,
            forecast: None,
            diff: Vec::new(),
            template_fields: Vec::new(),
            commands: Vec::new(),
            confirm_by_name: None,
            pacer: None,
            is_prerequisite: false,
            follows_a_suspension: false,
            watched: Vec::new(),
            is_partial: false,
            left_out: None,
            follow_up: FollowUp::default(),
        }
    }

    /// One patch of the workload itself.
    pub fn patching(subject: Subject, summary: impl ToString, fields: Vec<FieldChange>) -> Self {
        Self::new(
            subject,
            summary,
            vec![Write::Patch(subject.workload.object(), fields)],
        )
    }

    pub fn show_templates(&mut self, from: &Value, to: &Value) {
        self.diff = template_diff(from, to);
        self.template_fields = changed_fields(from, to);
    }

    /// The changes of the template, in one line.
    pub fn template_digest(&self) -> String {
        let containers = self.template_fields.iter().filter_map(|it| it.path.get(2));
        digest(&self.template_fields, BTreeSet::from_iter(containers).len())
    }

    /// So that anyone can put it back.
    pub fn leave_a_note(&mut self, subject: Subject, now: Position, to: Position) {
        let note = Note::new(subject, now, to, &self.follow_up.notes);
        self.follow_up.notes.extend(note);
    }

    /// `deployment/web`.
    pub fn reference(&self) -> String {
        format!("{}/{}", self.kind.resource().singular(), self.name)
    }

    /// How few pods stay ready, unless a forecast or the warning of an outage says that.
    pub fn readiness(&self) -> Option<String> {
        let impact = self.impact.as_ref().filter(|it| !it.is_an_outage());
        impact
            .filter(|_| self.forecast.is_none())
            .map(Impact::to_string)
    }

    /// How many pods it takes and for how long, unless its own forecast says that.
    pub fn course(&self) -> Option<&Forecast> {
        let forecast = self.impact.as_ref()?.forecast.as_ref();
        forecast.filter(|_| self.forecast.is_none())
    }

    pub fn starts_pods(&self) -> bool {
        self.impact.as_ref().is_some_and(|it| it.forecast.is_some())
            || (self.victims.is_none() && self.writes.iter().any(Write::ends_a_pod))
            || self.writes.iter().any(Write::scales_up)
    }

    pub fn changes_nothing(&self) -> bool {
        self.writes.is_empty() && self.pacer.is_none()
    }

    pub fn note(&mut self, message: impl ToString) {
        self.notes.push(message.to_string());
    }

    pub fn warn(&mut self, id: WarningId, message: impl ToString) {
        self.warnings.push(id.says(message));
    }

    /// Old → new: a line for each field if it writes only the workload, or else for each object.
    pub fn change_lines(&self) -> Vec<String> {
        match &*self.writes {
            [only @ (Write::Patch(..) | Write::Scale(..))]
                if only.object().uid == self.workload =>
            {
                only.fields().iter().map(ToString::to_string).collect()
            }
            writes => writes.iter().map(ToString::to_string).collect(),
        }
    }
}
