//! What a write command prints: its plan, its steps and its result.

use serde_json::Value;
use std::collections::BTreeSet;

use crate::cli::exit::{Exit, Failure};
use crate::cli::output::{Format, Output, PIPE_CLOSED, aligned};
use crate::model::name_list;
use crate::plan::forecast::Forecast;
use crate::plan::{Plan, batch};
use crate::runner::{Activity, Entry, Operation, Runner, StepState};
use crate::session::Session;

/// What will happen, and then what could go wrong. `is_wide` adds the kubectl commands, and tells
/// each of several in full.
pub fn plans_text(plans: &[Plan], context: &str, is_wide: bool, is_dry: bool) -> Vec<String> {
    let workloads = BTreeSet::from_iter(plans.iter().map(|plan| plan.workload));
    if workloads.len() > 1 && !is_wide {
        return vec![batch_text(&Vec::from_iter(plans), workloads.len(), context)];
    }
    let each = plans.iter();
    each.map(|plan| plan_text(plan, context, is_wide || is_dry))
        .collect()
}

pub fn plan_text(plan: &Plan, context: &str, has_details: bool) -> String {
    if plan.left_out.is_some() {
        return plan.summary.to_string();
    }
    let (summary, namespace) = (&plan.summary, &plan.namespace);
    let mut lines = vec![format!("{summary} in {context} › {namespace}")];
    lines.extend(plan.change_lines());
    lines.extend(plan.template_fields.iter().map(|it| format!("  {it}")));
    if plan.writes.is_empty() {
        lines.push("Nothing to change.".into());
    }
    lines.extend(plan.forecast.iter().flat_map(Forecast::sentences));
    lines.extend(plan.notes.iter().cloned().chain(plan.readiness()));
    lines.extend(plan.course().map(Forecast::in_brief));
    lines.extend(plan.victims.iter().flat_map(|it| it.sentences(usize::MAX)));
    if has_details {
        lines.extend(plan.details.clone());
        lines.extend(plan.commands.iter().map(|command| format!("$ {command}")));
    }
    lines.extend(
        plan.warnings
            .iter()
            .map(|it| format!("Warning: {}", it.message)),
    );
    lines.join("\n  ")
}

fn batch_text(plans: &[&Plan], workloads: usize, context: &str) -> String {
    let namespaces = BTreeSet::from_iter(plans.iter().map(|plan| plan.namespace.as_str()));
    let namespaces = name_list(&Vec::from_iter(namespaces), 3);
    let mut rows = vec![["WORKLOAD", "FEWEST READY", "CHANGE"].map(String::from)];
    for row in batch::rows(plans, usize::MAX) {
        let victims = row
            .plan
            .victims
            .iter()
            .flat_map(|it| it.sentences(usize::MAX));
        let action = Vec::from_iter([row.action].into_iter().chain(victims));
        rows.push([row.name, row.fewest_ready, action.join(". ")]);
    }
    let mut lines = vec![format!("{workloads} workloads in {context} › {namespaces}")];
    lines.extend(aligned(&rows));
    lines.extend(batch::notes(plans));
    lines.push("For each changed field and the kubectl commands, add -o wide.".into());
    let warnings = batch::warnings(plans).into_iter();
    lines.extend(warnings.map(|warning| format!("Warning: {warning}")));
    lines.join("\n  ")
}

/// How each of several ended. Empty for one workload, whose steps say it.
pub fn results_text(runner: &Runner) -> String {
    let row = |operation: &Operation| {
        let plan = &operation.plan;
        [
            plan.namespace.to_string(),
            plan.reference(),
            operation.outcome().into(),
        ]
    };
    let mut rows: Vec<_> = runner.operations().map(row).collect();
    let mut workloads = runner.operations().map(|operation| operation.plan.workload);
    let first = workloads.next();
    if workloads.all(|workload| Some(workload) == first) {
        return String::new();
    }
    rows.insert(0, ["NAMESPACE", "WORKLOAD", "RESULT"].map(String::from));
    format!("\n{}", aligned(&rows).join("\n"))
}

/// For the incident log.
pub fn journal_text(session: &Session) -> Option<String> {
    let entries = session.runner.entries().iter();
    let entries: Vec<String> = entries
        .map(|entry| entry_text(entry, &session.info.context))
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

/// Tells each step once. What went wrong goes to standard error.
pub struct Narrator {
    output: Output,
    has_listener: bool,
    /// A failure to print must not stop a change midway, so it is kept.
    pub printed: Result<Exit, Failure>,
    lines_told: usize,
    activity: Option<String>,
}

impl Narrator {
    pub fn new(output: Output, has_listener: bool) -> Self {
        Self {
            output,
            has_listener,
            printed: Ok(Exit::Done),
            lines_told: 0,
            activity: None,
        }
    }

    pub fn tell(&mut self, text: &str) {
        match self.output.format() {
            Format::Text => self.print(text),
            Format::Json if self.has_listener => self.output.warn(text),
            Format::Json => {}
        }
    }

    fn print(&mut self, text: &str) {
        if !matches!(self.printed, Err(_) | Ok(PIPE_CLOSED)) {
            self.printed = self.output.print(text);
        }
    }

    pub fn follow(&mut self, runner: &Runner) {
        let lines = runner
            .operations()
            .flat_map(|operation| &operation.record.log);
        for (state, line) in lines.skip(self.lines_told) {
            self.lines_told += 1;
            match state {
                StepState::Done | StepState::Omitted => {
                    self.tell(&format!("{} {line}", state.mark()))
                }
                StepState::Failed => self.output.warn(&format!("error: {line}")),
            }
        }
        let writing = runner
            .running()
            .next()
            .filter(|operation| operation.is_writing() || operation.plan.victims.is_none());
        let waiting = writing
            .and_then(Operation::activity)
            .filter(|activity| matches!(activity, Activity::Deciding(_) | Activity::AwaitingLink));
        let whose = writing.filter(|_| runner.entries().len() > 1);
        let whose = whose.map_or(String::new(), |it| format!("{}: ", it.plan.reference()));
        if let Some(activity) = waiting.map(|activity| format!("{whose}{activity}"))
            && self.activity.replace(activity.clone()).as_ref() != Some(&activity)
        {
            self.tell(&format!("… {activity}"));
        }
    }

    pub fn conclude(mut self, text: &str, document: Value) -> Result<Exit, Failure> {
        match self.output.format() {
            Format::Json => self.printed = self.output.print_document(&document),
            Format::Text if text.is_empty() => {}
            Format::Text => self.print(text),
        }
        self.printed
    }
}
