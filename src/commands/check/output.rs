//! What `check` prints. The fields of its JSON are a promise: see docs/json.md.

use serde_json::{Value, json};
use std::collections::BTreeMap;

use crate::cli::output::{VERSION, aligned};
use crate::commands::write::json::forecast_json;
use crate::model::{Kind, ObjectName, Text, count_of, name_list};
use crate::plan::forecast::Forecast;
use crate::plan::new_pods::finding::{Finding, Findings};

pub struct Checked {
    pub kind: Kind,
    pub namespace: Text,
    pub name: Text,
    /// `None` where that is not known.
    pub rolls: Option<bool>,
    /// Whether the server has answered for one of its pods.
    pub was_tried: bool,
    pub change: String,
    pub forecast: Option<Forecast>,
    pub findings: Findings,
}

impl Checked {
    pub fn new(kind: Kind, object: &ObjectName) -> Self {
        Self {
            kind,
            namespace: object.namespace.clone(),
            name: object.name.clone(),
            rolls: None,
            was_tried: false,
            change: String::new(),
            forecast: None,
            findings: Findings::default(),
        }
    }

    fn is_blocked(&self) -> bool {
        self.findings.found.iter().any(Finding::blocks)
    }

    fn label(&self, all: &[Self]) -> String {
        let mut label = String::new();
        if all.iter().any(|it| it.namespace != self.namespace) {
            label += &format!("{}/", self.namespace);
        }
        if !self.kind.is_deployment() {
            label += &format!("{}/", self.kind.short_name());
        }
        label + &self.name
    }

    fn row(&self, all: &[Self]) -> [String; 6] {
        let result = match &*self.findings.found {
            _ if self.is_blocked() => "blocked",
            [_, ..] => "warning",
            [] if self.forecast.is_none() => "not checked",
            [] if !self.was_tried => "partly checked",
            [] => "ok",
        };
        let figure =
            |of: fn(&Forecast) -> String| self.forecast.as_ref().map(of).unwrap_or_default();
        let time = |forecast: &Forecast| match forecast.duration {
            _ if forecast.blocked_by.is_some() => String::new(),
            Some(left) if left.duration.is_zero() => String::new(),
            _ => forecast.duration_in_words(),
        };
        [
            self.label(all),
            result.into(),
            figure(|it| it.worst_footprint.to_string()),
            figure(|it| it.fewest_ready.to_string()),
            figure(time),
            self.change.clone(),
        ]
    }
}

pub fn check_json(all: &[Checked], context: &str, fails: bool) -> Value {
    let finding = |finding: &Finding| {
        json!({"id": finding.id.name(), "blocking": finding.blocks(), "message": finding.message,
            "remedy": format!("{}.", finding.remedy)})
    };
    let workload = |checked: &Checked| {
        json!({
            "context": context,
            "kind": checked.kind.name(),
            "namespace": checked.namespace,
            "name": checked.name,
            "rolls": checked.rolls,
            "change": checked.change,
            "forecast": checked.forecast.as_ref().map(forecast_json),
            "findings": Value::from_iter(checked.findings.found.iter().map(finding)),
            "notChecked": checked.findings.not_checked,
        })
    };
    json!({
        "version": VERSION,
        "result": if fails { "blocked" } else { "ok" },
        "workloads": Value::from_iter(all.iter().map(workload)),
    })
}

/// `is_wide` adds what each time rests on.
pub fn check_text(all: &[Checked], is_strict: bool, is_wide: bool) -> String {
    let heading = [
        "WORKLOAD",
        "RESULT",
        "MOST PODS",
        "FEWEST READY",
        "TIME",
        "CHANGE",
    ];
    let rows = all.iter().map(|it| it.row(all));
    let rows = Vec::from_iter([heading.map(String::from)].into_iter().chain(rows));
    let mut lines = aligned(&rows);
    lines.push(String::new());
    for checked in all {
        let label = checked.label(all);
        for finding in &checked.findings.found {
            let how = if finding.blocks() {
                "Blocked"
            } else {
                "Warning"
            };
            lines.push(format!(
                "{how}: {label} ({}): {}",
                finding.id.name(),
                finding.message
            ));
            lines.push(format!("  {}.", finding.remedy));
        }
        let basis = checked.forecast.as_ref().and_then(|it| it.shortest);
        lines.extend(
            basis
                .filter(|_| is_wide)
                .map(|(_, it)| format!("Time of {label}: {it}.")),
        );
    }
    lines.extend(not_checked(all));
    let times = "Times rest on how long today's pods took to start, and on their grace period. ";
    let has_times = rows
        .iter()
        .skip(1)
        .any(|row| !["", "unknown"].contains(&&*row[4]));
    let times = if has_times { times } else { "" };
    lines.push(format!("{times}A crash or a bad image cannot be foreseen."));
    lines.push(verdict(all, is_strict));
    lines.join("\n")
}

/// Each once, with its workloads unless it holds for all.
fn not_checked(all: &[Checked]) -> Vec<String> {
    let mut whose: BTreeMap<&String, Vec<String>> = BTreeMap::new();
    for checked in all {
        for what in &checked.findings.not_checked {
            whose.entry(what).or_default().push(checked.label(all));
        }
    }
    let line = |(what, mut labels): (&String, Vec<String>)| {
        labels.dedup();
        match labels.len() == all.len() {
            true => format!("Not checked: {what}."),
            false => format!("Not checked for {}: {what}.", name_list(&labels, 3)),
        }
    };
    whose.into_iter().map(line).collect()
}

fn verdict(all: &[Checked], is_strict: bool) -> String {
    let blocked = all.iter().filter(|it| it.is_blocked()).count();
    let warnings = count_of(
        all.iter().map(|it| it.findings.found.len()).sum::<usize>(),
        "warning",
    );
    let has_warnings = all.iter().any(|it| !it.findings.found.is_empty());
    let nothing = match all.iter().all(|it| it.findings.not_checked.is_empty()) {
        true if has_warnings => "Nothing is certain to block it",
        true => "Nothing blocks it",
        false if has_warnings => "Nothing that was checked is certain to block it",
        false => "Nothing that was checked blocks it",
    };
    match blocked {
        1.. => format!("Blocked: {blocked} of {}.", count_of(all.len(), "workload")),
        0 if has_warnings && is_strict => format!("Blocked by --strict: {warnings}."),
        0 if has_warnings => format!("{nothing}, with {warnings}."),
        0 => format!("{nothing}."),
    }
}
