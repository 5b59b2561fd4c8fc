//! A change as it will be sent, with everything that the operator should know first.

use std::time::Duration;

use super::{
    Action, FieldChange, Forecast, Intent, Warning, Write, autoscaling, cost, job, policy, removal, revision, scale,
    warnings,
};
use crate::model::{Health, InvalidInput, Model, Prediction, Rollout, Text, Time, Uid, Workload};
use crate::words::name_list;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(pub String);

impl From<String> for Refusal {
    fn from(why: String) -> Self {
        Self(why)
    }
}

pub(super) fn refuse<T>(why: impl Into<String>) -> Result<T, Refusal> {
    Err(Refusal(why.into()))
}

#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    pub workload: Uid,
    pub namespace: Text,
    /// `scale deployment/web 3 → 5`.
    pub summary: String,
    /// The net effect. Empty if things already stand as asked.
    pub changes: Vec<Write>,
    /// What follows from it.
    pub notes: Vec<String>,
    pub warnings: Vec<Warning>,
    pub victims: Option<Victims>,
    pub forecast: Option<Forecast>,
    /// The arguments of the kubectl commands that do the same.
    pub commands: Vec<Vec<String>>,
    /// The workload's name, where a slip would cause an outage.
    pub confirm_by_name: Option<Text>,
    /// What takes it back. A change of template is taken back by an undo instead.
    pub inverse: Option<Action>,
    /// The fingerprint of the template when this was planned.
    pub(super) template_before: u64,
    pub(super) steps: Vec<Step>,
}

/// The pods that will go, by name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Victims {
    pub certain: Vec<String>,
    pub tied: Vec<String>,
    pub from_tied: usize,
}

impl Plan {
    /// Old → new: a line for each field of a single object, or else for each object.
    pub fn change_lines(&self) -> Vec<String> {
        match &*self.changes {
            [Write::Patch(_, fields)] => fields.iter().map(FieldChange::describe).collect(),
            [Write::Scale(_, field)] => vec![field.describe()],
            writes => writes.iter().map(Write::describe).collect(),
        }
    }
}

impl Victims {
    /// With at most `limit` names in each.
    pub fn sentences(&self, limit: usize) -> Vec<String> {
        let certain = (!self.certain.is_empty()).then(|| format!("Will go: {}", name_list(&self.certain, limit)));
        let which = match self.from_tied {
            0 => "May go, if the controller acts on lagging counts".into(),
            count => format!("Tied, of which {count} will go"),
        };
        certain
            .into_iter()
            .chain((!self.tied.is_empty()).then(|| format!("{which}: {}", name_list(&self.tied, limit))))
            .collect()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Step {
    Send(Write),
    /// Like `Send`, and the steps after it go ahead if it fails.
    Attempt(Write),
    /// Waits until the watch shows every write so far.
    Confirm,
    /// Waits until the controller has had time to see recent cost edits.
    SettleCosts,
    /// Notes which pods there are just before a scale-down, and stops if the victims are no longer those shown.
    Recheck {
        replicas: u32,
        shown: Prediction,
    },
    /// Waits for pods to go, and compares them with the prediction.
    Tally,
    Instalments {
        from: u32,
        to: u32,
    },
    /// Notes which pods there are just before evicting these.
    BeginRemoval {
        replicas: u32,
        pods: Vec<Uid>,
    },
    AwaitReplacements,
    Pause(Duration),
    /// Stops unless the replacements are the pods that a scale-down will take.
    RecheckRemoval,
}

/// Everything that planning may look at.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub workload: &'a Workload,
    pub rollout: &'a Rollout,
    pub model: &'a Model,
    pub now: Time,
}

impl<'a> Subject<'a> {
    pub fn find(workload: Uid, model: &'a Model, now: Time) -> Result<Self, Refusal> {
        match model.rollout(workload) {
            Some((workload, rollout)) => Ok(Self { workload, rollout, model, now }),
            None => refuse("the workload no longer exists"),
        }
    }

    pub fn names(&self, pods: &[Uid]) -> Vec<String> {
        pods.iter().filter_map(|uid| self.model.pod(*uid)).map(|pod| pod.name.to_string()).collect()
    }

    /// The pods that an ordered StatefulSet can be held up by. No other workload has any.
    pub fn broken_ordered_pods(&self) -> Vec<Uid> {
        if !self.workload.is_ordered() {
            return Vec::new();
        }
        self.model.pods_of(self.rollout).filter(|pod| pod.is_active() && !pod.ready).map(|pod| pod.uid).collect()
    }

    pub fn predict(&self, replicas: u32) -> Prediction {
        Prediction::of(self.workload, self.rollout, self.model, replicas, self.now)
    }

    pub fn expect_replicas(&self, seen: u32) -> Result<(), Refusal> {
        let Workload { desired, replicas_manager, .. } = self.workload;
        let by = replicas_manager.as_ref().map_or("someone else".into(), ToString::to_string);
        if *desired == seen {
            Ok(())
        } else {
            refuse(format!("{by} changed replicas from {seen} to {desired} meanwhile"))
        }
    }

    /// kubectl's arguments for a command on this workload's namespace.
    pub fn command<Argument: ToString>(&self, arguments: impl IntoIterator<Item = Argument>) -> Vec<String> {
        let namespace = ["-n".into(), self.workload.namespace.to_string()];
        namespace.into_iter().chain(arguments.into_iter().map(|argument| argument.to_string())).collect()
    }

    /// A plan that sends its changes one after another, and waits to see them.
    pub fn plan(&self, summary: String, changes: Vec<Write>) -> Plan {
        let changes: Vec<Write> = changes.into_iter().filter_map(without_no_ops).collect();
        Plan {
            workload: self.workload.uid,
            namespace: self.workload.namespace.clone(),
            summary,
            steps: changes.iter().cloned().map(Step::Send).chain([Step::Confirm]).collect(),
            changes,
            notes: Vec::new(),
            warnings: Vec::new(),
            victims: None,
            forecast: None,
            commands: Vec::new(),
            confirm_by_name: None,
            inverse: None,
            template_before: self.workload.template.fingerprint,
        }
    }
}

fn without_no_ops(write: Write) -> Option<Write> {
    match write {
        Write::Patch(object, mut fields) => {
            fields.retain(|field| field.is_change());
            (!fields.is_empty()).then_some(Write::Patch(object, fields))
        }
        Write::Scale(_, ref field) if !field.is_change() => None,
        write => Some(write),
    }
}

pub fn plan(intent: &Intent, model: &Model, now: Time) -> Result<Plan, Refusal> {
    if model.health() != Health::Live {
        return refuse("the view is not live, so nothing is written until it is");
    }
    let subject = Subject::find(intent.workload, model, now)?;
    if subject.workload.deleting {
        return refuse(format!("{} is being deleted", subject.workload.reference()));
    } else if let Some(why) = subject.workload.kind.check(intent.action.ability()).err().map(|why| why.to_string()) {
        return refuse(why);
    }
    let mut plan = match &intent.action {
        Action::Scale { from, to, at_once } => scale::plan(subject, *from, *to, *at_once),
        Action::Cost(edits) => cost::plan(subject, edits),
        Action::Remove { from, pods } => removal::plan(subject, *from, pods),
        Action::Bounds { from, to } => autoscaling::plan(subject, *from, *to),
        Action::Pace { from, to, support } => policy::plan(subject, from, to, support),
        Action::JobPolicy { from, to } => job::plan(subject, *from, *to),
        Action::Undo { history, to_revision, lift } => revision::undo(subject, history, *to_revision, *lift),
        Action::Pause(paused) => revision::pause(subject, *paused),
        Action::Restart(at) => revision::restart(subject, *at),
    }?;
    if plan.changes.is_empty() {
        return Ok(Plan { notes: plan.notes, ..subject.plan(plan.summary, Vec::new()) });
    }
    plan.warnings.extend(warnings::for_change(subject, &intent.action));
    Ok(plan)
}

impl From<InvalidInput> for Refusal {
    fn from(why: InvalidInput) -> Self {
        Self(why.to_string())
    }
}
