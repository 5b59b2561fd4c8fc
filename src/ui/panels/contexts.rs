//! Choosing other contexts.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;
use std::rc::Rc;
use tui_input::Input;

use crate::model::clean;
use crate::ui::keymap::Movement;
use crate::ui::theme::{ACCENT, CAUTION, MUTED, PLAIN};
use crate::ui::widgets::lines::{focused_rule, input, put, span, text};
use crate::ui::widgets::table::{Column, Table, cell};

const PAGE: usize = 10;

#[derive(Clone, Debug, Default)]
pub struct ContextPicker {
    names: Rc<[String]>,
    /// Why there are none.
    why_not: Option<String>,
    in_view: Vec<String>,
    marked: Vec<String>,
    typed: Input,
    selected: usize,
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
        self.selected = 0;
        &mut self.typed
    }

    pub fn step(&mut self, movement: Movement) {
        let last = self.choices().len().saturating_sub(1);
        self.selected = movement.from(self.selected, PAGE).min(last);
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
        self.choices().get(self.selected).copied().cloned()
    }

    fn choices(&self) -> Vec<&String> {
        let typed = self.typed.value().trim();
        let mut choices = Vec::from_iter(self.names.iter().filter(|name| name.contains(typed)));
        choices.sort_by_key(|name| *name != typed);
        choices
    }
}

pub fn draw(picker: &ContextPicker, mut area: Rect, buffer: &mut Buffer) {
    let mut typed = Line::from(span(" › ", ACCENT));
    typed.extend(input(&picker.typed, true, PLAIN));
    let mut lines = vec![
        focused_rule("contexts", "type to filter", area.width),
        typed,
    ];
    if let Some(why) = &picker.why_not {
        lines.extend(text(
            &format!("No other context can be chosen: {why}."),
            CAUTION,
            area.width,
        ));
    }
    put(&mut area, buffer, lines);
    let table = Table::new(
        [Column::left("", area.width.saturating_sub(1).into())],
        area.width,
    );
    let hidden = (picker.selected + 1).saturating_sub(area.height.into());
    let rows = picker
        .choices()
        .into_iter()
        .enumerate()
        .skip(hidden)
        .map(|(index, name)| {
            let mark = if picker.marked.contains(name) {
                "● "
            } else {
                "  "
            };
            let here = if picker.in_view.contains(name) {
                "  in view"
            } else {
                ""
            };
            let name = cell(mark, ACCENT) + span(clean(name), PLAIN) + span(here, MUTED);
            table.row(index == picker.selected, [name])
        });
    put(&mut area, buffer, rows);
}
