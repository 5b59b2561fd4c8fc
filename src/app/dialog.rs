//! A write being prepared: its fields, and the plan that they make at this moment.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use crossterm::event::KeyEvent;
use tui_input::Input;

use super::field::{self, Field, Values};
use super::policy_form::PolicyForm;
use super::{Fetched, Loadable, keymap};
use crate::change::{
    Action, Bounds, CostEdit, DiffLine, GOES_FIRST, Intent, PROTECTED, Plan, Refusal, plan, template_diff,
};
use crate::model::{Model, NativePolicy, Pod, RevisionHistory, Text, Time, Uid, parse_cost, parse_count};
use crate::words::count_of;

const REPLICAS: &str = "Replicas";
const COST: &str = "Cost";
const PODS: &str = "Pods";
const MIN: &str = "Minimum";
const MAX: &str = "Maximum";
const REVISION: &str = "Revision";
const EMULATION: &str = "Emulated policy";
const POLICY: &str = "Policy";
const CLEAR: &str = "clear";

#[derive(Debug)]
pub struct Dialog {
    pub title: &'static str,
    pub workload: Uid,
    pub form: Form,
    pub fields: Vec<Field>,
    pub focus: usize,
    pub plan: Result<Plan, Refusal>,
    /// The workload's name, once it has been asked for.
    pub confirmation: Option<Input>,
    /// The first line on screen. Drawing clamps it.
    pub scroll: Cell<usize>,
    /// The journal entry that this takes back.
    pub(super) reverts: Option<usize>,
    pub(super) seen: bool,
    planned: Option<(u64, Time)>,
}

/// Each holds what the operator saw when the dialog opened, which becomes the write's precondition.
#[derive(Debug)]
pub enum Form {
    Scale {
        from: u32,
    },
    /// The chosen pods, and then all on their node, each with its cost.
    Cost {
        groups: Vec<Vec<(Uid, Option<Text>)>>,
    },
    Bounds {
        from: Bounds,
    },
    Policy(PolicyForm),
    JobPolicy {
        from: Option<NativePolicy>,
    },
    Undo {
        history: Loadable<Rc<RevisionHistory>>,
        preferred: Option<i64>,
        diff: Vec<DiffLine>,
    },
    Restart,
    Fixed(Action),
}

pub(super) enum Reaction {
    Stay,
    Close,
    Apply,
    CopyCommand,
}

impl Dialog {
    pub(super) fn new(title: &'static str, workload: Uid, form: Form, fields: Vec<Field>) -> Self {
        let (plan, scroll) = (Err(Refusal(String::new())), Cell::new(0));
        Self {
            title,
            workload,
            form,
            fields,
            focus: 0,
            plan,
            confirmation: None,
            scroll,
            reverts: None,
            seen: false,
            planned: None,
        }
    }

    pub(super) fn scale(workload: Uid, from: u32, to: u32) -> Self {
        Self::new("Scale", workload, Form::Scale { from }, vec![Field::text(REPLICAS, to)])
    }

    pub(super) fn bounds(workload: Uid, from: Bounds) -> Self {
        Self::new(
            "Autoscaler bounds",
            workload,
            Form::Bounds { from },
            vec![Field::text(MIN, from.min), Field::text(MAX, from.max)],
        )
    }

    pub(super) fn job_policy(workload: Uid, from: Option<NativePolicy>) -> Self {
        let other = Field::choice(
            POLICY,
            NativePolicy::ALL.map(NativePolicy::name),
            (from != Some(NativePolicy::TerminationComplete)).into(),
        );
        Self::new("Replacement policy", workload, Form::JobPolicy { from }, vec![other])
    }

    pub(super) fn cost<'a>(workload: Uid, chosen: &[&'a Pod], siblings: impl Iterator<Item = &'a Pod>) -> Self {
        let seen = |pod: &Pod| (pod.uid, pod.cost_text().cloned());
        let mut groups = vec![chosen.iter().map(|pod| seen(pod)).collect::<Vec<_>>()];
        let mut fields = vec![Field::text(COST, chosen.first().map_or(0, |pod| pod.effective_cost()))];
        let node = chosen
            .first()
            .map(|pod| &pod.node)
            .filter(|node| !node.is_empty() && chosen.iter().all(|pod| pod.node == *node));
        let on_node: Vec<_> = siblings.filter(|pod| pod.is_active() && Some(&pod.node) == node).map(seen).collect();
        if let Some(node) = node.filter(|_| on_node.len() > chosen.len()) {
            fields.push(Field::choice(
                PODS,
                [format!("the {} chosen", count_of(chosen.len(), "pod")), format!("all {} on {node}", on_node.len())],
                0,
            ));
            groups.push(on_node);
        }
        Self::new("Deletion cost", workload, Form::Cost { groups }, fields)
    }

    pub(super) fn receive(&mut self, fetched: Fetched, model: &Model) {
        let Some((_, rollout)) = model.rollout(self.workload) else { return };
        match (&mut self.form, fetched) {
            (Form::Policy(form), Fetched::NativeSupport(support)) => {
                form.support = Some(support);
                self.fields = form.fields(rollout);
            }
            (Form::Undo { history, preferred, .. }, Fetched::History(loaded)) => {
                let options =
                    loaded.revisions.iter().map(|revision| format!("{} {}", revision.number, revision.images));
                let preferred = loaded.revisions.iter().position(|revision| Some(revision.number) == *preferred);
                self.fields.extend(
                    (loaded.revisions.len() > 1).then(|| Field::choice(REVISION, options, preferred.unwrap_or(1))),
                );
                self.fields
                    .extend(rollout.policy.is_emulated().then(|| Field::choice(EMULATION, ["lift it", "keep it"], 0)));
                *history = Loadable::Loaded(Rc::new(loaded));
            }
            (Form::Undo { history, .. }, Fetched::Failed(why)) => *history = Loadable::Failed(why),
            _ => {}
        }
        self.planned = None;
    }

    /// Plans again if a field or the workload has changed. Ages move the prediction too.
    pub(super) fn refresh(&mut self, model: &Model, now: Time) {
        let assessment = model.timeline(self.workload).map_or(0, |history| history.assessments);
        if self.planned.is_some_and(|(planned, at)| planned == assessment && now.since(at) < Duration::from_millis(500))
        {
            return;
        }
        let edited = self.planned.replace((assessment, now)).is_none();
        self.plan = self
            .action(model, now, edited)
            .and_then(|action| plan(&Intent { workload: self.workload, action }, model, now));
    }

    fn action(&mut self, model: &Model, now: Time, edited: bool) -> Result<Action, Refusal> {
        let (workload, rollout) = model.rollout(self.workload).ok_or(String::new())?;
        let values = Values(&self.fields);
        Ok(match &mut self.form {
            Form::Scale { from } => {
                Action::Scale { from: *from, to: parse_count(values.text(REPLICAS))?, at_once: false }
            }
            Form::Cost { groups } => {
                let to = Some(values.text(COST)).filter(|text| *text != CLEAR).map(parse_cost).transpose()?;
                let to = to.map(|cost| Text::from(cost.to_string()));
                let pods = groups[values.choice(PODS).unwrap_or(0)].iter().cloned();
                Action::Cost(pods.map(|(pod, from)| CostEdit { pod, from, to: to.clone() }).collect())
            }
            Form::Bounds { from } => Action::Bounds {
                from: *from,
                to: Bounds { min: parse_count(values.text(MIN))?, max: parse_count(values.text(MAX))? },
            },
            Form::Policy(form) => form.action(&values, workload, rollout, model)?,
            Form::Undo { history: Loadable::Loading, .. } => return Err(Refusal("Reading the history…".into())),
            Form::Undo { history: Loadable::Failed(why), .. } => return Err(Refusal(why.to_string())),
            Form::Undo { history: Loadable::Loaded(history), diff, .. } => {
                let target = values.choice(REVISION).and_then(|index| history.revisions.get(index));
                if edited {
                    *diff = target.map(|target| template_diff(&history.template, &target.template)).unwrap_or_default();
                }
                let lift = values.choice(EMULATION) == Some(0);
                Action::Undo { history: history.clone(), to_revision: target.map(|target| target.number), lift }
            }
            Form::JobPolicy { from } => {
                Action::JobPolicy { from: *from, to: NativePolicy::ALL[values.choice(POLICY).unwrap_or(0)] }
            }
            Form::Restart => Action::Restart(now),
            Form::Fixed(action) => action.clone(),
        })
    }

    pub(super) fn press(&mut self, key: KeyEvent) -> Reaction {
        let name = keymap::name(key).unwrap_or_default();
        let count = self.fields.len().max(1);
        match (name.as_str(), &mut self.confirmation) {
            ("esc", _) => return Reaction::Close,
            ("enter", _) => return Reaction::Apply,
            ("ctrl-y", _) => return Reaction::CopyCommand,
            ("pgdn", _) => self.scroll.set(self.scroll.get() + 5),
            ("pgup", _) => self.scroll.set(self.scroll.get().saturating_sub(5)),
            (_, Some(confirmation)) => field::edit(confirmation, key),
            ("tab" | "down", None) => self.focus = (self.focus + 1) % count,
            ("shift-tab" | "up", None) => self.focus = (self.focus + count - 1) % count,
            (name, None) => {
                match (self.shortcut(name), self.fields.get_mut(self.focus)) {
                    (Some(field), _) => self.fields[0] = field,
                    (None, Some(field)) => field.press(key),
                    (None, None) => {}
                }
                self.planned = None;
            }
        }
        Reaction::Stay
    }

    /// Keys that cannot be part of the first field's value set it instead.
    fn shortcut(&self, key: &str) -> Option<Field> {
        let replicas = || parse_count(Values(&self.fields).text(REPLICAS)).ok();
        match (&self.form, key) {
            (Form::Scale { .. }, "+" | "=") => Some(Field::text(REPLICAS, replicas()? + 1)),
            (Form::Scale { .. }, "-") => Some(Field::text(REPLICAS, replicas()?.saturating_sub(1))),
            (Form::Cost { .. }, "f") => Some(Field::text(COST, GOES_FIRST)),
            (Form::Cost { .. }, "p") => Some(Field::text(COST, PROTECTED)),
            (Form::Cost { .. }, "c") => Some(Field::text(COST, CLEAR)),
            _ => None,
        }
    }

    pub(super) fn paste(&mut self, text: &str) {
        match (&mut self.confirmation, self.fields.get_mut(self.focus)) {
            (Some(confirmation), _) => field::paste(confirmation, text),
            (None, Some(field)) => field.paste(text),
            (None, None) => {}
        }
        self.planned = None;
    }
}
