//! A write being prepared: its fields, the plan that they make at this moment,
//! and how much of that plan has been on screen.

mod comparison;
mod contents;
mod fields;
pub mod frame;

use crossterm::event::KeyEvent;
use std::cell::Cell;
use std::collections::BTreeSet;
use std::time::Duration;
use tui_input::Input;

use super::keymap;
use super::paste::as_text;
use crate::actions::shared::field::{self, Field, Values};
use crate::actions::shared::form::{Fetched, Form, NoPlan};
use crate::actions::shared::left_out::propose_each;
use crate::model::{Text, Time, Uid};
use crate::plan::Plan;
use crate::plan::change::Proposal;
use crate::plan::subject::{Subject, World};
use crate::plan::warning::Warning;
use crate::runner::{Approved, OperationId, Question};

/// Ages move the prediction even while nothing else changes.
const REPLAN_EVERY: Duration = Duration::from_millis(500);
const WRONG_NAME: &str = "That is not the workload's name.";

#[derive(Debug)]
pub struct Dialog {
    pub workload: Uid,
    /// Kept, since the workload may go while the dialog stays.
    pub namespace: Text,
    pub reference: String,
    pub form: Box<dyn Form>,
    pub fields: Vec<Field>,
    pub stage: Stage,
    pub preview: Result<Vec<Proposal>, NoPlan>,
    /// The first line on screen. Drawing clamps it.
    pub scroll: Cell<usize>,
    /// Only drawing can know it.
    pub shown: Cell<Shown>,
    pub shows_tuning: bool,
    pub details: Cell<Details>,
    /// The operations that its plans take back.
    pub reverts: Vec<OperationId>,
    /// At which assessment of the workload, and when. `None` after an edit.
    planned: Option<(u64, Time)>,
    /// The last key meant nothing here, as those of a paste would not.
    follows_a_stray_key: bool,
}

#[derive(Debug)]
pub enum Stage {
    Editing {
        focus: usize,
    },
    /// The workload's name has been asked for.
    Naming {
        name: Text,
        typed: Input,
        /// For the plans before this one.
        answers: Vec<String>,
    },
}

/// How much of the present plan has been on screen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shown {
    Undrawn,
    TooSmall,
    /// So many lines from the top, and they are not all that matter.
    Partly(usize),
    Whole,
}

/// The diffs, fields and kubectl commands, under the rest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Details {
    Hidden,
    /// Drawing has yet to scroll to them.
    AskedFor,
    Shown,
}

/// What Enter would do now.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OnEnter {
    Nothing,
    ReadOn,
    AskForAName,
    Apply,
}

pub enum Reaction {
    Stay,
    Close,
    Apply,
    CopyCommand,
}

pub enum Entered {
    /// The rest of the plan must be seen first, or the name typed.
    NeedsMore,
    NothingToChange,
    Approved(Approved),
}

impl Dialog {
    pub fn new(form: Box<dyn Form>, subject: Subject) -> Self {
        Self {
            workload: subject.workload.uid,
            namespace: subject.workload.namespace.clone(),
            reference: form.about().unwrap_or(subject.workload.reference()),
            fields: form.fields(subject),
            form,
            stage: Stage::Editing { focus: 0 },
            preview: Err(NoPlan::Waiting("Planning")),
            scroll: Cell::new(0),
            shown: Cell::new(Shown::Undrawn),
            shows_tuning: false,
            details: Cell::new(Details::Hidden),
            reverts: Vec::new(),
            planned: None,
            follows_a_stray_key: false,
        }
    }

    pub fn plans(&self) -> impl Iterator<Item = &Plan> {
        self.preview.iter().flatten().map(|proposal| &proposal.plan)
    }

    pub fn focused(&self) -> Option<&Field> {
        let Stage::Editing { focus } = self.stage else {
            return None;
        };
        self.fields.get(focus)
    }

    pub fn receive(&mut self, fetched: Fetched, world: World) {
        self.form.receive(fetched);
        self.fill(world);
        self.planned = None;
    }

    fn fill(&mut self, world: World) {
        if let (Ok(subject), []) = (world.subject(self.workload), &*self.fields) {
            self.fields = self.form.fields(subject);
        }
    }

    /// Plans again if a field or the workload has changed.
    pub fn refresh(&mut self, world: World) {
        let assessment = world
            .model
            .timeline(self.workload)
            .map_or(0, |timeline| timeline.assessments);
        let is_fresh = |(planned, at)| planned == assessment && world.now.since(at) < REPLAN_EVERY;
        if self.planned.is_some_and(is_fresh) {
            return;
        }
        self.planned = Some((assessment, world.now));
        self.fill(world);
        let preview = self.propose(world);
        let is_the_same = match (&self.preview, &preview) {
            (Ok(before), Ok(after)) if before.len() == after.len() => std::iter::zip(before, after)
                .all(|(before, after)| asks_the_same(&before.plan, &after.plan)),
            _ => false,
        };
        if !is_the_same {
            self.shown.set(Shown::Undrawn);
        }
        self.preview = preview;
    }

    fn propose(&mut self, world: World) -> Result<Vec<Proposal>, NoPlan> {
        let intents = self
            .form
            .intents(&Values(&self.fields), world.subject(self.workload)?)?;
        if self.form.is_a_batch() {
            return Ok(propose_each(intents, world)?);
        }
        intents
            .into_iter()
            .map(|intent| Ok(intent.propose(world)?))
            .collect()
    }

    pub fn on_enter(&self) -> OnEnter {
        let questions = Question::about(self.preview.as_deref().unwrap_or_default());
        let answered = match &self.stage {
            Stage::Editing { .. } => 0,
            Stage::Naming {
                name,
                typed,
                answers,
            } if Question::Name(name.clone()).accepts(typed.value()) => answers.len() + 1,
            Stage::Naming { .. } => return OnEnter::Nothing,
        };
        match (self.shown.get(), questions.get(answered)) {
            _ if questions.is_empty() => OnEnter::Nothing,
            (Shown::TooSmall, _) => OnEnter::Nothing,
            (Shown::Partly(_), _) => OnEnter::ReadOn,
            (_, Some(Question::Name(_))) => OnEnter::AskForAName,
            (_, Some(Question::Apply) | None) => OnEnter::Apply,
        }
    }

    /// Enter counts only for a plan that has been on screen whole.
    pub fn enter(&mut self, world: World) -> Result<Entered, &'static str> {
        self.refresh(world);
        let Ok(proposals) = &self.preview else {
            return Err("Nothing was sent, for the reason shown. Press esc to start again.");
        };
        let follows_a_stray_key = std::mem::take(&mut self.follows_a_stray_key);
        match self.shown.get() {
            Shown::Undrawn => {
                return Err(
                    "Nothing was sent: enter came before this was on screen. Press it again.",
                );
            }
            Shown::TooSmall => {
                return Err("Nothing was sent: the terminal is too small to show it.");
            }
            Shown::Partly(seen) => {
                self.scroll.set(seen);
                return Ok(Entered::NeedsMore);
            }
            Shown::Whole if follows_a_stray_key => {
                return Err("Nothing was sent: enter came amid other keys. Press it again.");
            }
            Shown::Whole => {}
        }
        let proposals = proposals.clone();
        let questions = Question::about(&proposals);
        let mut answers = match (questions.first(), &self.stage) {
            (None, _) => return Ok(Entered::NothingToChange),
            (Some(Question::Apply), _) => vec!["yes".into()],
            (_, Stage::Editing { .. }) => Vec::new(),
            (_, Stage::Naming { name, typed, .. })
                if !Question::Name(name.clone()).accepts(typed.value()) =>
            {
                return Err(WRONG_NAME);
            }
            (_, Stage::Naming { typed, answers, .. }) => {
                [answers, &[typed.value().into()][..]].concat()
            }
        };
        // The plans can have changed since.
        let pairs = std::iter::zip(&questions, &answers);
        answers.truncate(
            pairs
                .take_while(|(question, answer)| question.accepts(answer))
                .count(),
        );
        if let Some(Question::Name(name)) = questions.get(answers.len()) {
            self.stage = Stage::Naming {
                name: name.clone(),
                typed: Input::default(),
                answers,
            };
            return Ok(Entered::NeedsMore);
        }
        Approved::by_answers(proposals, &answers)
            .map(Entered::Approved)
            .ok_or(WRONG_NAME)
    }

    pub fn press(&mut self, key: KeyEvent) -> Reaction {
        let name = keymap::name(key).unwrap_or_default();
        let count = self.fields.len().max(1);
        match (name.as_str(), &mut self.stage) {
            ("esc", _) => return Reaction::Close,
            ("enter", _) => return Reaction::Apply,
            ("ctrl-y", _) => return Reaction::CopyCommand,
            ("ctrl-d", _) => self.details.update(|details| match details {
                Details::Hidden => Details::AskedFor,
                Details::AskedFor | Details::Shown => Details::Hidden,
            }),
            ("pgdn", _) => self.scroll.update(|top| top + 5),
            ("pgup", _) => self.scroll.update(|top| top.saturating_sub(5)),
            (_, Stage::Naming { typed, .. }) => field::edit(typed, key),
            ("tab" | "down", Stage::Editing { focus }) => *focus = (*focus + 1) % count,
            ("shift-tab" | "up", Stage::Editing { focus }) => *focus = (*focus + count - 1) % count,
            (name, Stage::Editing { focus }) => {
                let shortcut = self.form.shortcut(name, &Values(&self.fields));
                let is_taken = match (shortcut, self.fields.get_mut(*focus)) {
                    (Some(field), _) => {
                        self.fields[0] = field;
                        true
                    }
                    (None, Some(field)) => field.press(key),
                    (None, None) => false,
                };
                if let Some(fields) = self.form.refill(&Values(&self.fields)) {
                    self.fields = fields;
                }
                self.follows_a_stray_key = !is_taken && as_text(key).is_some();
                self.note_edit();
            }
        }
        if !self.shows_tuning && self.focused().is_some_and(|field| field.is_tuning) {
            // The plan moves down, and lines of it can leave the screen.
            self.shows_tuning = true;
            self.shown.set(Shown::Undrawn);
        }
        Reaction::Stay
    }

    pub fn paste(&mut self, text: &str) {
        match &mut self.stage {
            Stage::Naming { typed, .. } => field::paste(typed, text),
            Stage::Editing { focus } => {
                self.fields
                    .get_mut(*focus)
                    .into_iter()
                    .for_each(|field| field.paste(text));
                self.note_edit();
            }
        }
    }

    fn note_edit(&mut self) {
        self.planned = None;
        self.scroll.set(0);
    }
}

/// Whether consent to one plan is consent to the other.
fn asks_the_same(before: &Plan, after: &Plan) -> bool {
    let named = |plan: &Plan| -> BTreeSet<String> {
        let victims = plan.victims.iter();
        victims
            .flat_map(|victims| [&victims.certain, &victims.tied])
            .flatten()
            .cloned()
            .collect()
    };
    let is_warned_of =
        |warning: &Warning| before.warnings.iter().any(|known| known.id == warning.id);
    before.writes == after.writes
        && before.pacer == after.pacer
        && named(after).is_subset(&named(before))
        && after.warnings.iter().all(is_warned_of)
}
