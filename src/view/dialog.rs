//! The write dialog: where, what, old → new, what follows, who will object, and the same in
//! kubectl.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect, Size};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Clear, Widget};

use super::comparison;
use super::history::diff_lines;
use super::lines::{height_of, input, line, paragraph, put, rule, span, text};
use super::theme::{ACCENT, BAD, CAUTION, HIGHLIGHT, LEAVING, MUTED, PLAIN, STRONG};
use crate::app::{App, Dialog, Field, FieldValue, Hold, Sight, Stage};
use crate::change::{LeftOut, Plan, Question, Write};
use crate::words::count_of;
use std::collections::BTreeSet;

const CHANGE_LIMIT: usize = 6;
const NAME_LIMIT: usize = 8;

const WIDEST: u16 = 100;
/// In less, a plan cannot be read, and so cannot be applied.
const SMALLEST: Size = Size::new(38, 3);

pub fn draw(app: &App, dialog: &Dialog, area: Rect, buffer: &mut Buffer) {
    let column = area.centered_horizontally(Constraint::Max(WIDEST));
    let width = column.width.saturating_sub(2);
    let mut lines = essentials(app, dialog, width);
    let essential = lines.len();
    for plan in dialog.plans() {
        if dialog.form.is_a_batch() && !plan.diff.is_empty() {
            lines.push(rule(&plan.name, "", width));
        }
        lines.extend(appendix(plan, width));
    }
    let prompt = Vec::from_iter(name_prompt(dialog));

    // Anchored near the top, so that it does not jump as it grows.
    let height = u16::try_from(lines.len() + prompt.len() + 2)
        .unwrap_or(u16::MAX)
        .min(area.height);
    let above = (area.height - height).min(area.height / 8);
    let [_, frame] = column.layout(&Layout::vertical([
        Constraint::Length(above),
        Constraint::Length(height),
    ]));
    let block = Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(ACCENT);
    let [mut page, mut below] = block
        .inner(frame)
        .layout(&Layout::vertical([Constraint::Fill(1), height_of(&prompt)]));

    let hidden = lines.len().saturating_sub(page.height.into());
    let top = dialog.scroll.get().min(hidden);
    dialog.scroll.set(top);
    note_sight(dialog, page, essential);
    let more = match hidden - top {
        0 => String::new(),
        lines => format!(" pgdn for {} ", count_of(lines, "more line")),
    };
    let title = span(format!(" {} ", dialog.form.title()), ACCENT.bold());
    Clear.render(frame, buffer);
    block
        .title(title)
        .title_bottom(Line::from(span(more, CAUTION)).right_aligned())
        .render(frame, buffer);
    put(&mut page, buffer, lines.into_iter().skip(top));
    put(&mut below, buffer, prompt);
}

fn note_sight(dialog: &Dialog, page: Rect, essential: usize) {
    let top = dialog.scroll.get();
    let seen_before = match dialog.sight.get() {
        Sight::Undrawn | Sight::TooSmall => 0,
        Sight::Partly(seen) => seen,
        Sight::Whole => essential,
    };
    // Lines that were jumped over have not been seen.
    let seen = if top <= seen_before {
        seen_before.max(top + usize::from(page.height))
    } else {
        seen_before
    };
    dialog.sight.set(
        if page.width < SMALLEST.width || page.height < SMALLEST.height {
            Sight::TooSmall
        } else if seen < essential {
            Sight::Partly(seen)
        } else {
            Sight::Whole
        },
    );
}

/// What must have been on screen before Enter applies.
fn essentials(app: &App, dialog: &Dialog, width: u16) -> Vec<Line<'static>> {
    let place = format!("{} › {} › ", app.session.setting.context, dialog.namespace);
    let lead = span(format!(" {place}"), PLAIN);
    let workloads: BTreeSet<_> = dialog.plans().map(|plan| plan.workload).collect();
    let subject = match workloads.len() {
        0 if dialog.form.is_a_batch() => "…".into(),
        count @ 2.. if dialog.form.is_a_batch() => count_of(count, "workload"),
        _ => dialog.reference.clone(),
    };
    let mut lines = if lead.width() < usize::from(width / 2) {
        paragraph(lead, &subject, STRONG, width)
    } else {
        text(&(place + &subject), STRONG, width)
    };
    let label_width = dialog
        .fields
        .iter()
        .map(|field| field.label.len())
        .max()
        .unwrap_or(0);
    let focused = dialog.focused().map(|field| field.label);
    for field in &dialog.fields {
        lines.push(field_line(
            field,
            focused == Some(field.label),
            label_width,
            width,
        ));
    }
    if let Some(comparison) = dialog.form.comparison() {
        let chosen = dialog.plans().find_map(|plan| plan.forecast.as_ref());
        lines.extend(comparison::lines(comparison, chosen, width));
        lines.extend(comparison.edit.iter().flat_map(|edit| caution(edit, width)));
    } else {
        lines.push(Line::default());
    }
    lines.extend(match &dialog.preview {
        Ok(proposals)
            if let [only] = &**proposals
                && only.plan.left_out.is_none() =>
        {
            plan_lines(dialog, &only.plan, width)
        }
        Ok(_) => {
            let mut lines: Vec<Line> = dialog
                .plans()
                .flat_map(|plan| brief_lines(dialog, plan, width))
                .collect();
            if dialog.plans().any(|plan| plan.sequel.note.is_some()) {
                lines.extend(text(
                    "Each one's labels note what stands, for a revert.",
                    PLAIN,
                    width,
                ));
            }
            lines
        }
        Err(Hold::Waiting(what)) => text(&format!("{what}…"), MUTED, width),
        Err(Hold::Refused(why)) => text(&why.to_string(), BAD, width),
    });
    lines
}

fn name_prompt(dialog: &Dialog) -> Option<Line<'static>> {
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
    let chosen = if focused { HIGHLIGHT } else { STRONG };
    match &field.value {
        FieldValue::Text {
            input: typed,
            prefilled: true,
        } => line += span(typed.value(), if focused { HIGHLIGHT } else { PLAIN }),
        FieldValue::Text { input: typed, .. } => line.extend(input(typed, focused, STRONG)),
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

fn caution(fact: &impl ToString, width: u16) -> Vec<Line<'static>> {
    paragraph(
        span(" ! ", CAUTION.bold()),
        &fact.to_string(),
        CAUTION,
        width,
    )
}

/// For one plan of several.
fn brief_lines(dialog: &Dialog, plan: &Plan, width: u16) -> Vec<Line<'static>> {
    let mut summary = plan.summary.to_string();
    if plan.namespace != dialog.namespace {
        summary += &format!(" in {}", plan.namespace);
    }
    let style = match plan.left_out {
        Some(LeftOut::Refused) => BAD,
        _ if plan.writes.is_empty() => MUTED,
        _ => STRONG,
    };
    if plan.writes.is_empty() && plan.left_out.is_none() && dialog.form.is_a_batch() {
        summary += ": nothing to change";
    }
    let mut lines = text(&summary, style, width);
    for names in plan
        .victims
        .iter()
        .flat_map(|victims| victims.sentences(NAME_LIMIT))
    {
        lines.extend(paragraph(Span::raw("   "), &names, LEAVING, width));
    }
    if plan.is_prerequisite {
        lines.extend(
            plan.notes
                .iter()
                .flat_map(|note| text(&note.to_string(), PLAIN, width)),
        );
    }
    lines.extend(
        plan.warnings
            .iter()
            .flat_map(|warning| caution(&warning.message, width)),
    );
    lines
}

fn plan_lines(dialog: &Dialog, plan: &Plan, width: u16) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    let style = if plan.writes.is_empty() {
        MUTED
    } else {
        STRONG
    };
    for effect in effects(dialog, plan) {
        lines.extend(text(&effect, style, width));
    }
    for warning in &plan.warnings {
        lines.extend(caution(&warning.message, width));
    }
    if let Some(forecast) = &plan.forecast
        && let Some(why) = forecast.why_over()
    {
        let sentence = format!("It can pass the budget of {}: {why}.", forecast.budget);
        lines.extend(text(&sentence, PLAIN, width));
    }
    for note in &plan.notes {
        lines.extend(text(&note.to_string(), PLAIN, width));
    }
    for names in plan
        .victims
        .iter()
        .flat_map(|victims| victims.sentences(NAME_LIMIT))
    {
        lines.extend(text(&names, LEAVING, width));
    }
    lines
}

fn effects(dialog: &Dialog, plan: &Plan) -> Vec<String> {
    if plan.changes_nothing() {
        return vec!["Nothing to change.".into()];
    }
    if !plan.diff.is_empty() {
        return vec![plan.summary.to_string()];
    }
    if dialog.form.comparison().is_some() {
        return plan.writes.iter().map(Write::describe_fields).collect();
    }
    let mut effects = plan.change_lines();
    if let more @ 1.. = effects.len().saturating_sub(CHANGE_LIMIT) {
        effects.truncate(CHANGE_LIMIT);
        effects.push(format!("and {more} more"));
    }
    effects
}

/// What can be long, and so may stay below the edge.
fn appendix(plan: &Plan, width: u16) -> Vec<Line<'static>> {
    let mut lines = diff_lines(&plan.diff, width);
    for command in plan.commands.iter().take(CHANGE_LIMIT) {
        lines.extend(paragraph(
            span(" $ ", MUTED),
            &command.to_string(),
            MUTED,
            width,
        ));
    }
    lines
}
