//! What a dialog says: where, what, old → new, what follows, who will object, and the same in
//! kubectl.

use ratatui::text::{Line, Span};
use std::collections::BTreeSet;

use super::{Dialog, Stage, comparison};
use crate::actions::shared::field::{Field, FieldValue};
use crate::actions::shared::form::NoPlan;
use crate::actions::shared::left_out::HELM_ROLLBACK;
use crate::model::count_of;
use crate::plan::write::Write;
use crate::plan::{LeftOut, Plan};
use crate::runner::Question;
use crate::ui::app::App;
use crate::ui::theme::{ACCENT, BAD, CAUTION, HIGHLIGHT, LEAVING, MUTED, PLAIN, STRONG};
use crate::ui::widgets::diff::diff_lines;
use crate::ui::widgets::lines::{input, line, paragraph, span, text};

const CHANGE_LIMIT: usize = 6;
const NAME_LIMIT: usize = 8;

/// What must have been on screen before Enter applies.
pub fn essentials(app: &App, dialog: &Dialog, width: u16) -> Vec<Line<'static>> {
    let place = format!("{} › {} › ", app.session.info.context, dialog.namespace);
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
            if dialog
                .plans()
                .any(|plan| !plan.follow_up.notes.is_empty() && !plan.is_prerequisite)
            {
                lines.extend(text(
                    "Each one's labels note what stands, for a revert.",
                    PLAIN,
                    width,
                ));
            }
            lines
        }
        Err(NoPlan::Waiting(what)) => text(&format!("{what}…"), MUTED, width),
        Err(NoPlan::Refused(why)) => text(&why.to_string(), BAD, width),
    });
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

fn caution(line: &impl ToString, width: u16) -> Vec<Line<'static>> {
    paragraph(
        span(" ! ", CAUTION.bold()),
        &line.to_string(),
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
    if let Some(impact) = &plan.impact {
        summary += &format!(", fewest ready {}", impact.fewest_ready);
    }
    let mut lines = text(&summary, style, width);
    for names in plan
        .victims
        .iter()
        .flat_map(|victims| victims.sentences(NAME_LIMIT))
    {
        lines.extend(paragraph(Span::raw("   "), &names, LEAVING, width));
    }
    let is_for_all = |note: &&String| plan.is_prerequisite || note.starts_with(HELM_ROLLBACK);
    let notes = plan.notes.iter().filter(is_for_all);
    lines.extend(notes.flat_map(|note| text(note, PLAIN, width)));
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
pub fn appendix(plan: &Plan, width: u16) -> Vec<Line<'static>> {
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
