//! A list that is filtered by typing, from which a row is chosen.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;
use tui_input::Input;

use super::lines::{focused_rule, input, put, span};
use super::table::{Column, Table};
use crate::ui::keymap::Movement;
use crate::ui::theme::{ACCENT, PLAIN};

const PAGE: usize = 10;

#[derive(Clone, Debug, Default)]
pub struct Picker {
    typed: Input,
    pub selected: usize,
}

impl Picker {
    pub fn typed(&self) -> &str {
        self.typed.value().trim()
    }

    pub fn edit(&mut self) -> &mut Input {
        self.selected = 0;
        &mut self.typed
    }

    pub fn step(&mut self, movement: Movement, rows: usize) {
        let last = rows.saturating_sub(1);
        self.selected = movement.from(self.selected, PAGE).min(last);
    }

    /// Those that contain what is typed, with an exact match first.
    pub fn matching<'a, T: AsRef<str>>(&self, names: &'a [T]) -> Vec<&'a T> {
        let typed = self.typed();
        let mut found = Vec::from_iter(names.iter().filter(|it| it.as_ref().contains(typed)));
        found.sort_by_key(|name| name.as_ref() != typed);
        found
    }

    pub fn draw(
        &self,
        title: &str,
        remark: Vec<Line<'static>>,
        rows: impl Iterator<Item = Line<'static>>,
        mut area: Rect,
        buffer: &mut Buffer,
    ) {
        let heading = focused_rule(title, "type to filter", area.width);
        let mut typed = Line::from(span(" › ", ACCENT));
        typed.extend(input(&self.typed, true, PLAIN));
        put(
            &mut area,
            buffer,
            [heading, typed].into_iter().chain(remark),
        );

        let column = Column::left("", area.width.saturating_sub(1).into());
        let table = Table::new([column], area.width);
        let hidden = (self.selected + 1).saturating_sub(area.height.into());
        let rows = rows.enumerate().skip(hidden);
        let rows = rows.map(|(index, row)| table.row(index == self.selected, [row]));
        put(&mut area, buffer, rows);
    }
}
