//! The namespace picker.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::lines::{input, line, put, rule, span};
use super::table::{Column, Table, cell};
use super::theme::{ACCENT, CAUTION, MUTED, PLAIN};
use crate::actions::shared::form::Loadable;
use crate::app::namespaces::NamespacePicker;
use crate::app::state::App;

pub fn draw(app: &App, picker: &NamespacePicker, mut area: Rect, buffer: &mut Buffer) {
    let typed = Line::from_iter([span(" › ", ACCENT)].into_iter().chain(input(
        &picker.typed,
        true,
        PLAIN,
    )));
    let remark = match &picker.names {
        Loadable::Loading => Some(line("Loading…", MUTED)),
        Loadable::Failed(why) => Some(line(
            format!("Type a name. They cannot be listed: {why}"),
            CAUTION,
        )),
        Loadable::Loaded(_) => None,
    };
    let heading = rule("namespace", "type to filter", area.width);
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
            if choice == app.session.scope.namespace {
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
