//! `status --watch`.

use std::collections::{BTreeSet, HashMap};

use super::json::status_json;
use super::text::{drain_lines, status_line};
use crate::cli::exit::{Exit, Failure};
use crate::cli::output::{Format, Output, PIPE_CLOSED};
use crate::model::Uid;
use crate::run::live::Live;
use crate::session::Session;

/// Text is a line for each workload that changes. JSON is the whole document again, on one line.
pub async fn follow(mut live: Live, output: Output) -> Result<Exit, Failure> {
    let mut shown = Shown {
        rows: rows(&live.session),
        drains: drain_lines(&live.session),
        was_live: true,
    };
    let mut last_document = String::new();
    loop {
        let printed = match output.format() {
            Format::Json => {
                let document = status_json(&live.session);
                let text = serde_json::to_string(&document).unwrap_or_default();
                if text == last_document {
                    Exit::Done
                } else {
                    last_document = text;
                    output.print_event(&document)?
                }
            }
            Format::Text => match &*shown.update(&live.session) {
                [] => Exit::Done,
                lines => output.print(&lines.join("\n"))?,
            },
        };
        if printed == PIPE_CLOSED {
            return Ok(PIPE_CLOSED);
        }
        let seen = live.session.model.changes();
        while live.session.model.changes() == seen {
            live.advance().await;
        }
    }
}

#[derive(PartialEq)]
struct Row {
    name: String,
    line: String,
}

fn rows(session: &Session) -> HashMap<Uid, Row> {
    let rows = session.model.rollouts().map(|(workload, rollout)| {
        let row = Row {
            name: session.scope.label(workload),
            line: status_line(workload, rollout, &session.scope),
        };
        (workload.uid, row)
    });
    rows.collect()
}

struct Shown {
    rows: HashMap<Uid, Row>,
    drains: Vec<String>,
    was_live: bool,
}

impl Shown {
    /// Returns a line for each thing that has changed.
    fn update(&mut self, session: &Session) -> Vec<String> {
        let trouble = session.model.health().trouble();
        let mut lines = Vec::new();
        match (self.was_live, &trouble) {
            (true, Some(why)) => lines.push(format!("stale: {why}")),
            (false, None) => lines.push("live again".into()),
            _ => {}
        }
        self.was_live = trouble.is_none();
        if self.was_live {
            let before = std::mem::replace(&mut self.rows, rows(session));
            let changed = self
                .rows
                .iter()
                .filter(|(uid, row)| before.get(uid) != Some(row))
                .map(|(_, row)| row.line.clone());
            let deleted = before
                .iter()
                .filter(|(uid, _)| !self.rows.contains_key(uid))
                .map(|(_, row)| format!("{} deleted", row.name));
            lines.extend(BTreeSet::from_iter(changed.chain(deleted)));
            let before = std::mem::replace(&mut self.drains, drain_lines(session));
            if self.drains.is_empty() && !before.is_empty() {
                lines.push("No pod is left on a node that is being drained.".into());
            } else if self.drains != before {
                lines.extend(self.drains.clone());
            }
        }
        let time = session.now.time_of_day();
        lines.iter().map(|line| format!("{time} {line}")).collect()
    }
}
