//! Choosing other contexts.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use std::rc::Rc;
use tui_input::Input;

use crate::model::clean;
use crate::ui::keymap::Movement;
use crate::ui::theme::{ACCENT, CAUTION, MUTED, PLAIN};
use crate::ui::widgets::lines::{span, text};
use crate::ui::widgets::picker::Picker;
use crate::ui::widgets::table::cell;

#[derive(Clone, Debug, Default)]
pub struct ContextPicker {
    names: Rc<[String]>,
    /// Why there are none.
    why_not: Option<String>,
    in_view: Vec<String>,
    marked: Vec<String>,
    picker: Picker,
}

impl ContextPicker {
    pub fn new(names: Result<Vec<String>, String>, in_view: Vec<String>) -> Self {
        Self {
            why_not: names.as_ref().err().cloned(),
            names: names.unwrap_or_default().into(),
            in_view,
            ..Self::default()
        }
    }

    pub fn edit(&mut self) -> &mut Input {
        self.picker.edit()
    }

    pub fn step(&mut self, movement: Movement) {
        self.picker.step(movement, self.choices().len());
    }

    pub fn toggle_mark(&mut self) {
        match self.selection() {
            Some(name) if self.marked.contains(&name) => self.marked.retain(|it| *it != name),
            name => self.marked.extend(name),
        }
        self.step(Movement::Down);
    }

    /// The marked, or else the selected one.
    pub fn chosen(&self) -> Vec<String> {
        match *self.marked {
            [] => Vec::from_iter(self.selection()),
            _ => self.marked.clone(),
        }
    }

    fn selection(&self) -> Option<String> {
        self.choices().get(self.picker.selected).copied().cloned()
    }

    fn choices(&self) -> Vec<&String> {
        self.picker.matching(&self.names)
    }
}

pub fn draw(contexts: &ContextPicker, area: Rect, buffer: &mut Buffer) {
    let remark = contexts.why_not.as_ref().map(|why| {
        let remark = format!("No other context can be chosen: {why}.");
        text(&remark, CAUTION, area.width)
    });
    let rows = contexts.choices().into_iter().map(|name| {
        let is_marked = contexts.marked.contains(name);
        let is_in_view = contexts.in_view.contains(name);
        let mark = if is_marked { "● " } else { "  " };
        let here = if is_in_view { "  in view" } else { "" };
        cell(mark, ACCENT) + span(clean(name), PLAIN) + span(here, MUTED)
    });
    let remark = remark.unwrap_or_default();
    contexts.picker.draw("contexts", remark, rows, area, buffer);
}
