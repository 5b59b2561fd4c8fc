//! What a dialog says of its plans: what will happen, what could go wrong, and on request the
//! details.

use ratatui::text::{Line, Span};

use super::Dialog;
use crate::actions::shared::form::NoPlan;
use crate::model::name_list;
use crate::plan::forecast::Forecast;
use crate::plan::write::Write;
use crate::plan::{LeftOut, Plan, batch};
use crate::ui::theme::{BAD, CAUTION, LEAVING, MUTED, PLAIN, STRONG};
use crate::ui::widgets::diff::diff_lines;
use crate::ui::widgets::lines::{fit, paragraph, rule, span, text};

const CHANGE_LIMIT: usize = 6;
const NAME_LIMIT: usize = 8;

type Lines = Vec<Line<'static>>;

/// What must have been on screen before Enter applies.
pub fn essentials(dialog: &Dialog, width: u16) -> Lines {
    let plans = match &dialog.preview {
        Ok(_) => Vec::from_iter(dialog.plans()),
        Err(NoPlan::Waiting(what)) => return text(&format!("{what}…"), MUTED, width),
        Err(NoPlan::Refused(why)) => {
            let heading = vec![rule("This cannot be done", "", width)];
            return [heading, text(&why.to_string(), BAD, width)].concat();
        }
    };
    let (mut lines, mut risks) = match *plans {
        [only] if only.left_out.is_none() => (of_one(dialog, only, width), risks_of(only)),
        _ => (of_several(&plans, width), batch::warnings(&plans)),
    };
    let is_refused = |plan: &&&Plan| plan.left_out == Some(LeftOut::Refused);
    let refused = Vec::from_iter(plans.iter().filter(is_refused).map(|plan| &plan.name));
    if !refused.is_empty() && refused.len() < plans.len() {
        risks.insert(
            0,
            format!("This leaves {} unchanged.", name_list(&refused, NAME_LIMIT)),
        );
    }
    let edit = dialog.form.comparison().and_then(|it| it.edit.as_ref());
    risks.extend(edit.map(ToString::to_string));
    if plans.iter().all(|plan| plan.changes_nothing()) && risks.is_empty() {
        return lines;
    }
    lines.push(rule("What could go wrong", "", width));
    if risks.is_empty() {
        lines.extend(text(
            "rollout-top sees no risk in this change.",
            MUTED,
            width,
        ));
    }
    let caution = |risk: &String| paragraph(span(" ! ", CAUTION.bold()), risk, CAUTION, width);
    lines.extend(risks.iter().flat_map(caution));
    lines
}

fn of_one(dialog: &Dialog, plan: &Plan, width: u16) -> Lines {
    let mut lines = vec![rule("What will happen", "", width)];
    let style = if plan.writes.is_empty() {
        MUTED
    } else {
        STRONG
    };
    for effect in effects(dialog, plan) {
        lines.extend(text(&effect, style, width));
    }
    let course = plan.course().map(Forecast::in_brief);
    for note in plan.notes.iter().chain(&plan.readiness()).chain(&course) {
        lines.extend(text(note, PLAIN, width));
    }
    for names in plan.victims.iter().flat_map(|it| it.sentences(NAME_LIMIT)) {
        lines.extend(text(&names, LEAVING, width));
    }
    lines
}

fn effects(dialog: &Dialog, plan: &Plan) -> Vec<String> {
    if plan.changes_nothing() {
        return vec!["Nothing to change.".into()];
    }
    if !plan.diff.is_empty() {
        let action = plan.action.as_ref().unwrap_or(&plan.summary);
        let changes = plan.template_digest();
        return vec![action.clone(), format!("This changes: {changes}")];
    }
    if dialog.form.comparison().is_some() {
        if plan.writes.iter().all(Write::changes_only_our_labels) {
            return vec!["Only the labels that record the policy change.".into()];
        }
        return plan.writes.iter().map(Write::describe_fields).collect();
    }
    let mut effects = plan.change_lines();
    if let more @ 1.. = effects.len().saturating_sub(CHANGE_LIMIT) {
        effects.truncate(CHANGE_LIMIT);
        effects.push(format!("and {more} more"));
    }
    effects
}

fn risks_of(plan: &Plan) -> Vec<String> {
    let mut risks = Vec::from_iter(plan.warnings.iter().map(|it| it.message.clone()));
    if let Some(forecast) = &plan.forecast {
        risks.extend(forecast.excess_sentence());
        risks.push(forecast.limits_sentence());
    }
    risks
}

fn of_several(plans: &[&Plan], width: u16) -> Lines {
    const FEWEST: &str = "fewest ready";
    let rows = batch::rows(plans, usize::from(width) * 2 / 5);
    let name_width = rows
        .iter()
        .map(|it| it.name.chars().count())
        .max()
        .unwrap_or(0);
    let ready_width = rows
        .iter()
        .map(|it| it.fewest_ready.len())
        .max()
        .unwrap_or(0);
    let mut heading = rule("What will happen", "", width);
    if ready_width > 0 {
        heading = rule(
            "What will happen",
            "",
            width.saturating_sub(FEWEST.len() as u16 + 2),
        );
        heading += span(format!(" {FEWEST}"), MUTED);
    }
    let mut lines = vec![heading];
    for row in rows {
        let name = span(format!(" {:name_width$}  ", row.name), STRONG);
        let style = match row.plan.left_out {
            Some(LeftOut::Refused) => BAD,
            _ if row.plan.writes.is_empty() => MUTED,
            _ => PLAIN,
        };
        if row.fewest_ready.is_empty() {
            lines.extend(paragraph(name, &row.action, style, width));
        } else {
            let room = usize::from(width).saturating_sub(ready_width + 2);
            let line = fit(Line::from(vec![name, span(&row.action, style)]), room);
            let gap = Span::raw(" ".repeat(room + 1 - line.width()));
            lines.push(line + gap + span(format!("{:>ready_width$}", row.fewest_ready), PLAIN));
        }
        for names in row
            .plan
            .victims
            .iter()
            .flat_map(|it| it.sentences(NAME_LIMIT))
        {
            lines.extend(paragraph(Span::raw("   "), &names, LEAVING, width));
        }
    }
    for note in batch::notes(plans) {
        lines.extend(text(&note, PLAIN, width));
    }
    lines
}

/// Each field, the template's diff, and the same in kubectl.
pub fn details(plan: &Plan, width: u16) -> Lines {
    let mut lines = vec![rule("Details", &plan.reference(), width)];
    let sentences = [
        vec![plan.summary.clone()],
        plan.change_lines(),
        plan.details.clone(),
    ];
    for sentence in sentences.concat() {
        lines.extend(text(&sentence, PLAIN, width));
    }
    lines.extend(diff_lines(&plan.diff, width));
    for command in plan.commands.iter().take(CHANGE_LIMIT) {
        lines.extend(paragraph(
            span(" $ ", MUTED),
            &command.to_string(),
            PLAIN,
            width,
        ));
    }
    lines
}
