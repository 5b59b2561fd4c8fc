//! What `wait` reads about a workload once it has failed.

use serde_json::{Value, json};
use std::time::Duration;
use tokio::time::timeout;

use crate::kube::error::ApiError;
use crate::kube::fetch;
use crate::model::{LogSource, LogTail, Text};
use crate::plan::subject::Subject;
use crate::run::connection::Connection;
use crate::session::failure_details::{self, TemplateChange};

#[derive(Default)]
pub struct FailureDetails {
    pub log_source: Option<LogSource>,
    /// `None` unless it was asked for.
    pub log: Option<Result<LogTail, Text>>,
    /// A termination message, or a probe's output. `None` unless logs were asked for.
    pub message: Option<Text>,
    pub release: Option<TemplateChange>,
}

impl FailureDetails {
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
        match (&self.log_source, &self.log) {
            (None, _) => {}
            (Some(log_source), None) => lines.push(format!(
                "Pass --logs to print the last lines of the log of {log_source}. They may hold \
                 secrets."
            )),
            (Some(log_source), Some(Err(why))) => {
                lines.push(format!("The log of {log_source} cannot be read: {why}"))
            }
            (Some(log_source), Some(Ok(tail))) => {
                let end = if tail.lines.is_empty() {
                    " is empty."
                } else {
                    ":"
                };
                lines.push(format!("The {} of {log_source}{end}", tail.title()));
                // The bar keeps a CI runner from taking a line for a command of its own.
                lines.extend(tail.lines.iter().map(|line| format!("| {line}")));
            }
        }
        lines
    }

    pub fn json(&self, workload: &str) -> Value {
        let (log_source, log) = (self.log_source.as_ref(), self.log.as_ref());
        json!({
            "workload": workload,
            "pod": log_source.map(|log_source| &log_source.pod.name),
            "node": log_source.map(|log_source| &log_source.node),
            "container": log_source.map(|log_source| &log_source.container),
            "log": log.and_then(|log| Some(&log.as_ref().ok()?.lines)),
            "logError": log.and_then(|log| log.as_ref().err()),
            "message": self.message,
            "changed": self.release.as_ref().map(TemplateChange::digest),
        })
    }
}

pub const EVIDENCE_TIMEOUT: Duration = Duration::from_secs(3);

/// The verdict is in, so this is not worth a long wait.
pub async fn gather(
    connection: &Connection,
    subject: Subject<'_>,
    with_log: bool,
) -> FailureDetails {
    let log_source = failure_details::log_source(subject);
    let log = async {
        let (Some(log_source), true) = (&log_source, with_log) else {
            return None;
        };
        Some(
            match timeout(
                EVIDENCE_TIMEOUT,
                fetch::log_tail(&connection.api, log_source),
            )
            .await
            {
                Ok(answer) => answer.map_err(|error| error.text()),
                Err(_) => Err(ApiError::TimedOut(EVIDENCE_TIMEOUT).text()),
            },
        )
    };
    let history = timeout(
        EVIDENCE_TIMEOUT,
        connection.revision_history(subject.workload),
    );
    let (log, history) = tokio::join!(log, history);
    let release = history
        .ok()
        .and_then(|history| failure_details::template_change(subject, &history.ok()?));
    let mut causes = subject.rollout.causes.iter();
    FailureDetails {
        log_source,
        message: causes.find_map(|cause| {
            failure_details::application_text(subject, cause).filter(|_| with_log)
        }),
        log,
        release,
    }
}
