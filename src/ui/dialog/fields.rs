//! The top of a dialog: what it acts on, and its fields.

use ratatui::text::{Line, Span};
use std::collections::BTreeSet;

use super::{Dialog, Stage, comparison};
use crate::actions::shared::field::{Field, FieldValue};
use crate::model::count_of;
use crate::runner::Question;
use crate::ui::app::App;
use crate::ui::theme::{self, ACCENT, BAD, HIGHLIGHT, MUTED, PLAIN, STRONG};
use crate::ui::widgets::lines::{input, line, paragraph, span, tail, text};

pub fn place(app: &App, dialog: &Dialog, width: u16) -> Vec<Line<'static>> {
    let place = format!("{} › {} › ", app.session.info.context, dialog.namespace);
    let style = theme::of_context_name(app.session.info.color, PLAIN);
    let lead = span(format!(" {place}"), style);
    let workloads: BTreeSet<_> = dialog.plans().map(|plan| plan.workload).collect();
    let subject = match workloads.len() {
        0 if dialog.form.is_a_batch() => "…".into(),
        count @ 2.. if dialog.form.is_a_batch() => count_of(count, "workload"),
        _ => dialog.reference.clone(),
    };
    if lead.width() < usize::from(width / 2) {
        paragraph(lead, &subject, STRONG, width)
    } else {
        text(&(place + &subject), style.bold(), width)
    }
}

pub fn fields(dialog: &Dialog, width: u16) -> Vec<Line<'static>> {
    let focused = dialog.focused().map(|field| field.label);
    let (mut lines, mut fields) = (Vec::new(), &*dialog.fields);
    if let (Some(comparison), [first, rest @ ..]) = (dialog.form.comparison(), fields) {
        lines = comparison::lines(comparison, focused == Some(first.label), width);
        fields = rest;
    }
    let shown = fields
        .iter()
        .filter(|it| !it.is_tuning || dialog.shows_tuning);
    let label_width = shown.clone().map(|it| it.label.len()).max().unwrap_or(0);
    lines.extend(shown.map(|it| field_line(it, focused == Some(it.label), label_width, width)));
    lines
}

pub fn name_prompt(dialog: &Dialog) -> Option<Line<'static>> {
    let Stage::Naming { name, typed, .. } = &dialog.stage else {
        return None;
    };
    let mut line = line(format!("{} ", Question::Name(name.clone())), BAD.bold());
    line.extend(input(typed, true, PLAIN));
    Some(line)
}

fn field_line(field: &Field, focused: bool, label_width: usize, width: u16) -> Line<'static> {
    let mut line = line(
        format!("{:label_width$}  ", field.label),
        if focused { ACCENT.bold() } else { MUTED },
    );
    let room = usize::from(width).saturating_sub(line.width() + 1);
    let chosen = if focused { HIGHLIGHT } else { STRONG };
    match &field.value {
        FieldValue::Text {
            input: typed,
            prefilled: true,
        } => {
            line += span(
                tail(typed.value(), room),
                if focused { HIGHLIGHT } else { PLAIN },
            )
        }
        FieldValue::Text { input: typed, .. } => {
            let mut spans = input(typed, focused, STRONG);
            // So that the cursor stays in sight.
            spans[0].content = tail(&spans[0].content, room.saturating_sub(2)).into();
            line.extend(spans);
        }
        FieldValue::Choice { options, selected }
            if options.iter().map(|option| option.len() + 3).sum::<usize>() + line.width()
                <= width.into() =>
        {
            line.extend(options.iter().enumerate().flat_map(|(index, option)| {
                if index == *selected {
                    [span(format!("[{option}]"), chosen), Span::raw(" ")]
                } else {
                    [span(format!(" {option} "), MUTED), Span::raw(" ")]
                }
            }));
        }
        FieldValue::Choice { options, selected } => line.extend([
            span("‹ ", MUTED),
            span(&options[*selected], chosen),
            span(" ›", MUTED),
        ]),
    }
    line
}
