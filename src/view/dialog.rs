//! The write dialog: where, what, old → new, what follows, who will object, and the same in kubectl.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Clear, Widget};

use super::footer::input;
use super::history::diff_lines;
use super::layout::{Column, Table, cell, line, paragraph, put, span, take_bottom, text};
use super::theme::{ACCENT, BAD, CAUTION, HIGHLIGHT, MUTED, PLAIN, STRONG};
use crate::app::{App, Dialog, Field, FieldValue, Form, PolicyForm};
use crate::change::{Forecast, Plan};
use crate::words::count_of;

const CHANGE_LIMIT: usize = 6;
const NAME_LIMIT: usize = 8;

pub fn draw(app: &App, dialog: &Dialog, area: Rect, buffer: &mut Buffer) {
    let Some((workload, _)) = app.model.rollout(dialog.workload) else { return };
    let width = area.width.min(100).saturating_sub(2);
    let place = span(format!(" {} › {} › ", app.setting.context, workload.namespace), PLAIN);
    let mut lines = match place.width() < usize::from(width / 2) {
        true => paragraph(place, &workload.reference(), STRONG, width),
        false => text(&format!("{}{}", place.content.trim_start(), workload.reference()), STRONG, width),
    };
    let label_width = dialog.fields.iter().map(|field| field.label.len()).max().unwrap_or(0);
    let fields = dialog.fields.iter().enumerate();
    lines.extend(fields.map(|(index, field)| {
        field_line(field, index == dialog.focus && dialog.confirmation.is_none(), label_width, width)
    }));
    if let Form::Policy(form) = &dialog.form {
        lines.extend(comparison(form, width));
    }
    lines.push(Line::default());
    match &dialog.plan {
        Ok(plan) => lines.extend(plan_lines(app, dialog, plan, width)),
        Err(why) => lines.extend(text(&why.0, if why.0.ends_with('…') { MUTED } else { BAD }, width)),
    }
    let confirmation = dialog.confirmation.as_ref().map(|typed| {
        let prompt = span(format!(" Type {} to confirm: ", workload.name), BAD.bold());
        Line::from_iter([prompt].into_iter().chain(input(typed, true, PLAIN)))
    });

    // Anchored near the top, so that it does not jump as it grows.
    let height =
        u16::try_from(lines.len() + 2 + usize::from(confirmation.is_some())).unwrap_or(u16::MAX).min(area.height);
    let frame_width = area.width.min(100);
    let frame = Rect::new(
        area.x + (area.width - frame_width) / 2,
        area.y + (area.height - height).min(area.height / 8),
        frame_width,
        height,
    );
    let mut inner = frame.inner(Margin::new(1, 1));
    let prompt_area = &mut take_bottom(&mut inner, confirmation.is_some().into());
    let hidden = lines.len().saturating_sub(inner.height.into());
    dialog.scroll.set(dialog.scroll.get().min(hidden));
    let below = hidden - dialog.scroll.get();
    let more = if below > 0 { format!(" pgdn for {} ", count_of(below, "more line")) } else { String::new() };
    Clear.render(frame, buffer);
    let block = Block::bordered().border_type(BorderType::Rounded).border_style(ACCENT);
    block
        .title(span(format!(" {} ", dialog.title), ACCENT.bold()))
        .title_bottom(Line::from(span(more, CAUTION)).right_aligned())
        .render(frame, buffer);
    put(&mut inner, buffer, lines.into_iter().skip(dialog.scroll.get()));
    put(prompt_area, buffer, confirmation);
}

fn field_line(field: &Field, focused: bool, label_width: usize, width: u16) -> Line<'static> {
    let mut line = line(format!("{:label_width$}  ", field.label), if focused { ACCENT.bold() } else { MUTED });
    let chosen = if focused { HIGHLIGHT } else { STRONG };
    match &field.value {
        FieldValue::Text { input: typed, prefilled: true } => {
            line += span(typed.value(), if focused { HIGHLIGHT } else { PLAIN })
        }
        FieldValue::Text { input: typed, .. } => line.extend(input(typed, focused, STRONG)),
        FieldValue::Choice { options, selected }
            if options.iter().map(|option| option.len() + 3).sum::<usize>() + line.width() <= width.into() =>
        {
            line.extend(options.iter().enumerate().flat_map(|(index, option)| match index == *selected {
                true => [span(format!("[{option}]"), chosen), Span::raw(" ")],
                false => [span(format!(" {option} "), MUTED), Span::raw(" ")],
            }));
        }
        FieldValue::Choice { options, selected } => {
            line.extend([span("‹ ", MUTED), span(&options[*selected], chosen), span(" ›", MUTED)])
        }
    }
    line
}

fn comparison(form: &PolicyForm, width: u16) -> Vec<Line<'static>> {
    let [first, second, third] = PolicyForm::CHOICES.map(|choice| Column::left(choice, 19));
    let table = Table::new([Column::left("", 15), first, second, third], width);
    let row = |label: &str, of: &dyn Fn(&Forecast) -> (String, bool)| {
        let [first, second, third] = form.forecasts.each_ref().map(|forecast| {
            let (figure, is_bad) = forecast.as_ref().map(of).unwrap_or_default();
            cell(figure, if is_bad { CAUTION } else { PLAIN })
        });
        table.row(false, [cell(label, MUTED), first, second, third])
    };
    let mut lines = vec![
        Line::default(),
        table.heading(),
        row("worst footprint", &|forecast @ Forecast { worst_footprint, budget, .. }| {
            (format!("{worst_footprint}/{budget}{}", forecast.excess_in_words()), worst_footprint > budget)
        }),
        row("fewest ready", &|forecast| (forecast.fewest_ready.to_string(), forecast.fewest_ready == 0)),
        row("duration", &|forecast| (forecast.duration_in_words(), false)),
    ];
    let depth = form.forecasts.iter().flatten().map(|forecast| forecast.not_covered.len()).max().unwrap_or(0);
    lines.extend((0..depth).map(|index| {
        row(if index == 0 { "not covered" } else { "" }, &|forecast| {
            (forecast.not_covered.get(index).map(ToString::to_string).unwrap_or_default(), false)
        })
    }));
    lines.extend(
        form.from.edited_since().iter().flat_map(|edit| paragraph(span(" ! ", CAUTION.bold()), edit, CAUTION, width)),
    );
    if form.support.is_some() { lines } else { Vec::new() }
}

/// Warnings come before whatever can be long, so that they are never the part that is scrolled away.
fn plan_lines(app: &App, dialog: &Dialog, plan: &Plan, width: u16) -> Vec<Line<'static>> {
    let changes = plan.change_lines();
    let mut lines: Vec<Line> = match &dialog.form {
        Form::Policy(_) => {
            plan.changes.iter().flat_map(|write| text(&write.describe_fields(), STRONG, width)).collect()
        }
        Form::Undo { .. } => text(&plan.summary, STRONG, width),
        _ => changes.iter().take(CHANGE_LIMIT).flat_map(|change| text(change, STRONG, width)).collect(),
    };
    if changes.is_empty() {
        lines = text("Nothing to change.", MUTED, width);
    } else if changes.len() > CHANGE_LIMIT && plan.changes.len() > 1 {
        lines.push(line(format!("and {} more", changes.len() - CHANGE_LIMIT), STRONG));
    }
    lines.extend(
        plan.warnings
            .iter()
            .flat_map(|warning| paragraph(span(" ! ", CAUTION.bold()), &warning.message, CAUTION, width)),
    );
    let over = plan.forecast.as_ref().and_then(|forecast| Some((forecast.budget, forecast.why_over()?)));
    lines.extend(
        over.iter()
            .flat_map(|(budget, why)| text(&format!("It can pass the budget of {budget}: {why}."), PLAIN, width)),
    );
    lines.extend(plan.notes.iter().flat_map(|note| text(note, PLAIN, width)));
    lines.extend(
        plan.victims
            .iter()
            .flat_map(|victims| victims.sentences(NAME_LIMIT))
            .flat_map(|names| text(&names, super::theme::LEAVING, width)),
    );
    if let Form::Undo { diff, .. } = &dialog.form {
        lines.extend(diff_lines(diff, width));
    }
    let commands = plan.commands.iter().take(CHANGE_LIMIT).map(|command| app.setting.kubectl.line(command));
    lines.extend(commands.flat_map(|command| paragraph(span(" $ ", MUTED), &command, MUTED, width)));
    lines
}
