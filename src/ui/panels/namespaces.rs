//! Choosing another namespace.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;
use tui_input::Input;

use crate::actions::shared::form::{Fetched, Loadable};
use crate::model::{Text, check_name};
use crate::session::Session;
use crate::ui::keymap::Movement;
use crate::ui::theme::{ACCENT, CAUTION, MUTED, PLAIN};
use crate::ui::widgets::lines::{focused_rule, input, line, put, span};
use crate::ui::widgets::table::{Column, Table, cell};

const PAGE: usize = 10;

#[derive(Debug, Default)]
pub struct NamespacePicker {
    pub names: Loadable<Vec<Text>>,
    pub typed: Input,
    pub selected: usize,
}

impl NamespacePicker {
    pub fn receive(&mut self, fetched: Fetched) {
        match fetched {
            Fetched::Namespaces(names) => self.names = Loadable::Loaded(names),
            Fetched::Failed(why) => self.names = Loadable::Failed(why),
            _ => {}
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

    /// `None` is every namespace. A typed name is always on offer, since many people cannot list
    /// namespaces.
    pub fn choices(&self) -> Vec<Option<Text>> {
        let typed = self.typed.value().trim();
        let listed = if let Loadable::Loaded(names) = &self.names {
            &names[..]
        } else {
            &[]
        };
        let mut choices: Vec<Option<Text>> = listed
            .iter()
            .filter(|name| name.contains(typed))
            .cloned()
            .map(Some)
            .collect();
        choices.sort_by_key(|name| name.as_deref() != Some(typed));
        if typed.is_empty() {
            choices.insert(0, None);
        } else if !listed.iter().any(|name| name == typed) && check_name(typed).is_ok() {
            choices.push(Some(typed.into()));
        }
        choices
    }
}

pub fn draw(session: &Session, picker: &NamespacePicker, mut area: Rect, buffer: &mut Buffer) {
    let typed = Line::from_iter([span(" › ", ACCENT)].into_iter().chain(input(
        &picker.typed,
        true,
        PLAIN,
    )));
    let remark = match &picker.names {
        Loadable::Loading => Some(line("Loading…", MUTED)),
        Loadable::Failed(why) => Some(line(
            format!("Type a name. Namespaces cannot be listed: {why}"),
            CAUTION,
        )),
        Loadable::Loaded(_) => None,
    };
    let heading = focused_rule("namespace", "type to filter", area.width);
    put(
        &mut area,
        buffer,
        [heading, typed].into_iter().chain(remark),
    );
    let table = Table::new(
        [Column::left("", area.width.saturating_sub(1).into())],
        area.width,
    );
    let choices = picker
        .choices()
        .into_iter()
        .enumerate()
        .skip((picker.selected + 1).saturating_sub(area.height.into()));
    let rows = choices.map(|(index, choice)| {
        let here = span(
            if choice == session.scope.namespace {
                "  current"
            } else {
                ""
            },
            MUTED,
        );
        table.row(
            index == picker.selected,
            [cell(choice.as_deref().unwrap_or("all namespaces"), PLAIN) + here],
        )
    });
    put(&mut area, buffer, rows);
}
