//! What `wait` reads about a workload once it has failed.

use serde_json::{Value, json};

use crate::model::{LogTail, Text, Witness};
use crate::session::failure_details::TemplateChange;

#[derive(Default)]
pub struct Dossier {
    pub witness: Option<Witness>,
    /// `None` unless it was asked for.
    pub log: Option<Result<LogTail, Text>>,
    /// A termination message, or a probe's output. `None` unless logs were asked for.
    pub message: Option<Text>,
    pub release: Option<TemplateChange>,
}

impl Dossier {
    pub fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if let Some(release) = &self.release {
            let (since, digest) = (release.since.number, release.digest());
            lines.push(format!("Changed since revision {since}: {digest}"));
        }
        lines.extend(
            self.message
                .iter()
                .map(|text| format!("Its message: {text}")),
        );
        match (&self.witness, &self.log) {
            (None, _) => {}
            (Some(witness), None) => lines.push(format!(
                "Pass --logs to print the last lines of the log of {witness}. \
                 They may hold secrets."
            )),
            (Some(witness), Some(Err(why))) => {
                lines.push(format!("The log of {witness} cannot be read: {why}"))
            }
            (Some(witness), Some(Ok(tail))) => {
                let end = if tail.lines.is_empty() {
                    " is empty."
                } else {
                    ":"
                };
                lines.push(format!("The {} of {witness}{end}", tail.title()));
                // The bar keeps a CI runner from taking a line for a command of its own.
                lines.extend(tail.lines.iter().map(|line| format!("| {line}")));
            }
        }
        lines
    }

    pub fn json(&self, workload: &str) -> Value {
        let (witness, log) = (self.witness.as_ref(), self.log.as_ref());
        json!({
            "workload": workload,
            "pod": witness.map(|witness| &witness.pod.name),
            "node": witness.map(|witness| &witness.node),
            "container": witness.map(|witness| &witness.container),
            "log": log.and_then(|log| Some(&log.as_ref().ok()?.lines)),
            "logError": log.and_then(|log| log.as_ref().err()),
            "message": self.message,
            "changed": self.release.as_ref().map(TemplateChange::digest),
        })
    }
}
