//! A plan before it is sent, and the record of what was.

use super::status::aligned;
use crate::actions::policy::forecast::Forecast;
use crate::plan::Plan;
use crate::runner::{Entry, Operation, Runner};
use crate::session::Session;

pub fn plan_text(plan: &Plan, context: &str) -> String {
    if plan.left_out.is_some() {
        return plan.summary.to_string();
    }
    let mut lines = vec![format!(
        "{} in {context} › {}",
        plan.summary, plan.namespace
    )];
    lines.extend(plan.change_lines());
    lines.extend(
        plan.template_fields
            .iter()
            .map(|field| format!("  {field}")),
    );
    if plan.writes.is_empty() {
        lines.push("Nothing to change.".into());
    }
    lines.extend(plan.forecast.iter().flat_map(Forecast::sentences));
    lines.extend(plan.notes.iter().map(ToString::to_string));
    lines.extend(
        plan.victims
            .iter()
            .flat_map(|victims| victims.sentences(usize::MAX)),
    );
    lines.extend(
        plan.warnings
            .iter()
            .map(|warning| format!("Warning: {}", warning.message)),
    );
    lines.extend(plan.commands.iter().map(|command| format!("$ {command}")));
    lines.join("\n  ")
}

/// How each of several ended. Empty for one alone.
pub fn results_text(runner: &Runner) -> String {
    let row = |operation: &Operation| {
        let plan = &operation.plan;
        let name = format!("{}/{}", plan.kind.resource().singular(), plan.name);
        [
            plan.namespace.to_string(),
            name,
            operation.standing().into(),
        ]
    };
    let mut rows: Vec<_> = runner.operations().map(row).collect();
    if rows.len() < 2 {
        return String::new();
    }
    rows.insert(0, ["NAMESPACE", "WORKLOAD", "RESULT"].map(String::from));
    format!("\n{}", aligned(&rows).join("\n"))
}

/// For the incident log.
pub fn journal_text(session: &Session) -> Option<String> {
    let entries = session.runner.entries().iter();
    let entries: Vec<String> = entries
        .map(|entry| entry_text(entry, &session.setting.context))
        .collect();
    (!entries.is_empty()).then(|| format!("Changes made with rollout-top:\n{}", entries.join("\n")))
}

fn entry_text(
    Entry {
        operation,
        overwritten,
        ..
    }: &Entry,
    context: &str,
) -> String {
    let (plan, started) = (&operation.plan, operation.started.rfc3339());
    let mut lines = vec![format!(
        "{started} {context} › {}: {}",
        plan.namespace, plan.summary
    )];
    lines.extend(
        operation
            .record
            .log
            .iter()
            .map(|(state, line)| format!("{} {line}", state.mark())),
    );
    lines.extend(
        operation
            .activity()
            .map(|activity| format!("? left unfinished, while {activity}")),
    );
    lines.extend(overwritten.iter().map(|how| format!("! {how}")));
    lines.extend(plan.commands.iter().map(|command| format!("$ {command}")));
    lines.join("\n  ")
}
