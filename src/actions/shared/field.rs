//! One input of a dialog.

use crossterm::event::{Event, KeyCode, KeyEvent};
use tui_input::backend::crossterm::to_input_request;
use tui_input::{Input, InputRequest};

use crate::model::{InvalidInput, clean};

/// Longer than any name, number or image.
const TEXT_LIMIT: usize = 1_024;

#[derive(Debug)]
pub struct Field {
    pub label: &'static str,
    pub value: FieldValue,
    /// Few need it, so it stays out of sight until tab reaches it.
    pub is_tuning: bool,
}

#[derive(Debug)]
pub enum FieldValue {
    /// While `prefilled`, typing replaces the value.
    Text { input: Input, prefilled: bool },
    Choice {
        options: Vec<String>,
        selected: usize,
    },
}

impl Field {
    pub fn text(label: &'static str, value: impl ToString) -> Self {
        Self {
            label,
            value: FieldValue::Text {
                input: Input::new(value.to_string()),
                prefilled: true,
            },
            is_tuning: false,
        }
    }

    pub fn for_tuning(self, is_tuning: bool) -> Self {
        Self { is_tuning, ..self }
    }

    pub fn choice<Label: ToString>(
        label: &'static str,
        options: impl IntoIterator<Item = Label>,
        selected: usize,
    ) -> Self {
        let options = options
            .into_iter()
            .map(|option| option.to_string())
            .collect();
        Self {
            label,
            value: FieldValue::Choice { options, selected },
            is_tuning: false,
        }
    }

    /// Returns whether the key meant anything to it.
    pub fn press(&mut self, key: KeyEvent) -> bool {
        match (&mut self.value, key.code) {
            (
                FieldValue::Choice { options, selected },
                KeyCode::Right | KeyCode::Char(' ' | 'l' | 'j'),
            ) => {
                *selected = (*selected + 1) % options.len().max(1);
            }
            (
                FieldValue::Choice { options, selected },
                KeyCode::Left | KeyCode::Char('h' | 'k'),
            ) => {
                *selected = selected
                    .checked_sub(1)
                    .unwrap_or(options.len().saturating_sub(1));
            }
            (FieldValue::Choice { .. }, _) => return false,
            (FieldValue::Text { input, prefilled }, _) => {
                if std::mem::take(prefilled)
                    && matches!(
                        to_input_request(&Event::Key(key)),
                        Some(InputRequest::InsertChar(_))
                    )
                {
                    input.reset();
                }
                edit(input, key);
            }
        }
        true
    }

    pub fn paste(&mut self, text: &str) {
        if let FieldValue::Text { input, prefilled } = &mut self.value {
            if std::mem::take(prefilled) {
                input.reset();
            }
            paste(input, text);
        }
    }
}

/// A dialog's fields, read by label.
pub struct Values<'a>(pub &'a [Field]);

impl Values<'_> {
    fn get(&self, label: &str) -> Option<&FieldValue> {
        self.0
            .iter()
            .find(|field| field.label == label)
            .map(|field| &field.value)
    }

    pub fn text(&self, label: &str) -> &str {
        if let Some(FieldValue::Text { input, .. }) = self.get(label) {
            input.value().trim()
        } else {
            ""
        }
    }

    /// For text that would still be valid if its end had been cut off.
    pub fn whole_text(&self, label: &str) -> Result<&str, InvalidInput> {
        match self.get(label) {
            Some(FieldValue::Text { input, .. }) if input.value().len() >= TEXT_LIMIT => {
                Err(InvalidInput::TooLong(TEXT_LIMIT))
            }
            _ => Ok(self.text(label)),
        }
    }

    /// `None` while it still holds what it was prefilled with.
    pub fn edited(&self, label: &str) -> Option<&str> {
        matches!(
            self.get(label),
            Some(FieldValue::Text {
                prefilled: false,
                ..
            })
        )
        .then(|| self.text(label))
    }

    pub fn choice(&self, label: &str) -> Option<usize> {
        if let FieldValue::Choice { selected, .. } = self.get(label)? {
            Some(*selected)
        } else {
            None
        }
    }
}

pub fn edit(input: &mut Input, key: KeyEvent) {
    match to_input_request(&Event::Key(key)) {
        Some(InputRequest::InsertChar(character)) => paste_exactly(input, &character.to_string()),
        Some(request) => drop(input.handle(request)),
        None => {}
    }
}

/// Line ends are dropped, so a paste can never press Enter.
pub fn paste(input: &mut Input, text: &str) {
    paste_exactly(input, text.trim());
}

fn paste_exactly(input: &mut Input, text: &str) {
    for character in clean(text)
        .chars()
        .take(TEXT_LIMIT.saturating_sub(input.value().len()))
    {
        input.handle(InputRequest::InsertChar(character));
    }
}
