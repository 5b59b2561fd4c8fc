//! A write's JSON. Its fields are a promise: see docs/json.md.

use serde_json::{Value, json};

use crate::causes::CauseId;
use crate::cli::output::VERSION;
use crate::commands::status::json::warnings_json;
use crate::plan::forecast::Forecast;
use crate::plan::step::Ending;
use crate::plan::write::{FieldChange, Write};
use crate::plan::{LeftOut, Plan};
use crate::runner::{Operation, Runner};

/// `runner` is `None` for a dry run.
pub fn change_json(plans: &[Plan], runner: Option<&Runner>) -> Value {
    let operations = || runner.into_iter().flat_map(Runner::operations);
    let records = || operations().map(|operation| &operation.record);
    let mut changes = Vec::new();
    for (index, plan) in plans.iter().enumerate() {
        for write in &plan.writes {
            let applied = records()
                .nth(index)
                .is_some_and(|record| record.has_applied(write));
            changes.extend(write_json(write, applied));
        }
    }
    let worst = runner.map(|_| {
        operations()
            .filter_map(Operation::ending)
            .max()
            .unwrap_or(Ending::Done)
    });
    let result = result_name(worst);
    let of_workload = |(index, plan): (usize, &Plan)| {
        let result = match plan.left_out {
            Some(LeftOut::Skipped) => "skipped",
            Some(LeftOut::Refused) => "failed",
            None => result_name(operations().nth(index).and_then(Operation::ending)),
        };
        let impact = plan.impact.as_ref();
        json!({
            "kind": plan.kind.name(),
            "namespace": plan.namespace,
            "name": plan.name,
            "summary": plan.summary.to_string(),
            "result": result,
            "fewestReady": impact.map(|impact| impact.fewest_ready),
            "forecast": plan.forecast.as_ref().or(plan.course()).map(forecast_json),
            "fitsQuota": impact.and_then(|impact| impact.quota.as_ref()?.fits()),
        })
    };
    let mut document = json!({
        "version": VERSION,
        "result": result,
        "results": Value::from_iter(plans.iter().enumerate().map(of_workload)),
        "changes": changes,
        "notes": texts(plans.iter().flat_map(all_notes)),
        "warnings": warnings_json(plans.iter().flat_map(|plan| &plan.warnings)),
        "commands": texts(plans.iter().flat_map(|plan| &plan.commands)),
        "steps": texts(records().flat_map(|record| &record.log).map(|(_, line)| line)),
    });
    let forecasts = plans.iter().filter_map(|plan| plan.forecast.as_ref());
    if let Some(forecast) = forecasts
        .chain(plans.iter().filter_map(Plan::course))
        .next()
    {
        document["forecast"] = forecast_json(forecast);
    }
    let victims = || plans.iter().filter_map(|plan| plan.victims.as_ref());
    if victims().next().is_some() {
        document["victims"] = json!({
            "certain": texts(victims().flat_map(|victims| &victims.certain)),
            "tied": texts(victims().flat_map(|victims| &victims.tied)),
            "fromTied": victims().map(|victims| victims.from_tied).sum::<usize>(),
            "went": runner.map(|_| texts(records().flat_map(|record| &record.went))),
        });
    }
    let left_behind = texts(
        records()
            .flat_map(|record| &record.left_behind)
            .map(|cleanup| &cleanup.command),
    );
    if !left_behind.is_empty() {
        document["cleanUp"] = json!(left_behind);
    }
    document
}

pub fn forecast_json(forecast: &Forecast) -> Value {
    let finishes = forecast.blocked_by.is_none();
    let longest = forecast.duration.filter(|_| finishes);
    let shortest = forecast.shortest.filter(|_| finishes);
    json!({
        "worstFootprint": forecast.worst_footprint,
        "budget": forecast.budget,
        "fewestReady": forecast.fewest_ready,
        "seconds": longest.map(|left| left.duration.as_secs()),
        "leastSeconds": shortest.map(|(duration, _)| duration.as_secs()),
        "restsOn": shortest.map(|(_, basis)| basis.to_string()),
        "blockedBy": forecast.blocked_by.map(CauseId::name),
        "notCovered": texts(&forecast.not_covered),
        "cappedBy": forecast.capped_by,
    })
}

fn all_notes(plan: &Plan) -> impl Iterator<Item = String> {
    let rest = plan.notes.iter().chain(&plan.details).cloned();
    plan.readiness().into_iter().chain(rest)
}

fn result_name(ending: Option<Ending>) -> &'static str {
    match ending {
        None => "dry-run",
        Some(Ending::Done) => "done",
        Some(Ending::Stopped) => "stopped",
        Some(Ending::TimedOut) => "timeout",
        Some(Ending::Failed) => "failed",
        Some(Ending::Unknown) => "unknown",
    }
}

fn texts(items: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    items.into_iter().map(|item| item.to_string()).collect()
}

fn write_json(write: &Write, applied: bool) -> Vec<Value> {
    let object = write.object();
    let change = |field: &str, from: &Value, to: &Value| {
        json!({
            "resource": object.resource.plural(),
            "namespace": object.namespace,
            "name": object.name,
            "field": field,
            "from": from,
            "to": to,
            "applied": applied,
        })
    };
    if let Write::Evict(_) = write {
        return vec![change("eviction", &json!(false), &json!(true))];
    } else if let Write::Delete(_) = write {
        return vec![change("deletion", &json!(false), &json!(true))];
    } else if let Write::Disown(_, manager) = write {
        return vec![change(
            "metadata.managedFields",
            &json!(manager),
            &Value::Null,
        )];
    }
    let of_field = |field: &FieldChange| {
        change(
            &field.path.join("."),
            &field.disclosed(field.from.as_ref().unwrap_or_default()),
            &field.disclosed(&field.to),
        )
    };
    write.fields().iter().map(of_field).collect()
}
