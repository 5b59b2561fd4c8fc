//! Choosing another namespace.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use tui_input::Input;

use crate::actions::shared::form::{Fetched, Loadable};
use crate::model::{Text, check_name};
use crate::session::Session;
use crate::ui::keymap::Movement;
use crate::ui::theme::{CAUTION, MUTED, PLAIN};
use crate::ui::widgets::lines::{line, span};
use crate::ui::widgets::picker::Picker;
use crate::ui::widgets::table::cell;

#[derive(Debug, Default)]
pub struct NamespacePicker {
    pub names: Loadable<Vec<Text>>,
    picker: Picker,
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
        self.picker.edit()
    }

    pub fn step(&mut self, movement: Movement) {
        self.picker.step(movement, self.choices().len());
    }

    /// `None` if nothing matches, and otherwise one of the choices.
    pub fn selection(&self) -> Option<Option<Text>> {
        self.choices().into_iter().nth(self.picker.selected)
    }

    /// `None` is every namespace. A typed name is always on offer, since many people cannot list
    /// namespaces.
    fn choices(&self) -> Vec<Option<Text>> {
        let typed = self.picker.typed();
        let listed = if let Loadable::Loaded(names) = &self.names {
            &names[..]
        } else {
            &[]
        };
        let matching = self.picker.matching(listed).into_iter();
        let mut choices = Vec::from_iter(matching.cloned().map(Some));
        if typed.is_empty() {
            choices.insert(0, None);
        } else if !listed.iter().any(|name| name == typed) && check_name(typed).is_ok() {
            choices.push(Some(typed.into()));
        }
        choices
    }
}

pub fn draw(session: &Session, namespaces: &NamespacePicker, area: Rect, buffer: &mut Buffer) {
    let remark = match &namespaces.names {
        Loadable::Loading => vec![line("Loading…", MUTED)],
        Loadable::Failed(why) => {
            let remark = format!("Type a name. Namespaces cannot be listed: {why}");
            vec![line(remark, CAUTION)]
        }
        Loadable::Loaded(_) => Vec::new(),
    };
    let rows = namespaces.choices().into_iter().map(|choice| {
        let is_current = choice == session.scope.namespace;
        let here = if is_current { "  current" } else { "" };
        cell(choice.as_deref().unwrap_or("all namespaces"), PLAIN) + span(here, MUTED)
    });
    namespaces
        .picker
        .draw("namespace", remark, rows, area, buffer);
}
