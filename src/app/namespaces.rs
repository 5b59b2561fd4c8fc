//! Choosing another namespace.

use tui_input::Input;

use super::keymap::Movement;
use crate::actions::shared::form::{Fetched, Loadable};
use crate::model::{Text, check_name};

const PAGE: usize = 10;

#[derive(Debug, Default)]
pub struct NamespacePicker {
    pub names: Loadable<Vec<Text>>,
    pub typed: Input,
    pub selected: usize,
}

impl NamespacePicker {
    pub(super) fn receive(&mut self, fetched: Fetched) {
        match fetched {
            Fetched::Namespaces(names) => self.names = Loadable::Loaded(names),
            Fetched::Failed(why) => self.names = Loadable::Failed(why),
            _ => {}
        }
    }

    pub(super) fn edit(&mut self) -> &mut Input {
        self.selected = 0;
        &mut self.typed
    }

    pub(super) fn step(&mut self, movement: Movement) {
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
