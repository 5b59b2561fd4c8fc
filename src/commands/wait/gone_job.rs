//! A Job that was deleted before `wait` began, judged by the Events that it left.

use tokio::time::{Instant, sleep};

use super::evidence::EVIDENCE_TIMEOUT;
use crate::cli::exit::{Exit, Failure};
use crate::kube::fetch;
use crate::model::{ClusterEvent, Text, Time};
use crate::run::connection::Connection;
use crate::run::live::TICK;

/// The reasons with which the Job controller gives up.
const FAILURES: [&str; 5] = [
    "BackoffLimitExceeded",
    "DeadlineExceeded",
    "PodFailurePolicy",
    "FailedIndexes",
    "MaxFailedIndexesExceeded",
];

pub struct GoneJob {
    pub label: String,
    pub failure: Option<String>,
    ended: Time,
}

impl GoneJob {
    /// The Events may be of several Jobs that had its name. `None` unless the last of those ended.
    pub fn judge(label: String, events: &[ClusterEvent]) -> Option<Self> {
        let has_failed = |reason: &Text| FAILURES.contains(&reason.as_str());
        let is_an_end =
            |event: &ClusterEvent| event.reason == "Completed" || has_failed(&event.reason);
        let latest = events.iter().max_by_key(|it| (it.last_seen, it.version))?;
        let end = events
            .iter()
            .find(|it| it.about == latest.about && is_an_end(it))?;
        Some(Self {
            label,
            failure: has_failed(&end.reason).then(|| format!("{}: {}", end.reason, end.message)),
            ended: end.last_seen,
        })
    }

    pub fn note(&self) -> String {
        let verb = if self.failure.is_some() {
            "failed"
        } else {
            "completed"
        };
        let (label, time) = (&self.label, self.ended.time_of_day());
        format!("{label} is gone. Its Events say that it {verb} at {time}.")
    }
}

pub async fn gone_job(
    connection: &Connection,
    namespace: Option<&Text>,
    name: &str,
    missing: Failure,
) -> Result<GoneJob, Failure> {
    let began = Instant::now();
    let missing = missing.message;
    loop {
        let events = fetch::events_of_job(&connection.api, namespace.map(Text::as_str), name).await;
        let events = events.map_err(|error| {
            Exit::Failed.because(format!("{missing}, and its Events cannot be read: {error}"))
        })?;
        if let Some(job) = GoneJob::judge(format!("job/{name}"), &events) {
            return Ok(job);
        } else if events.is_empty() || began.elapsed() > EVIDENCE_TIMEOUT {
            return Err(Exit::Failed.because(format!("{missing}, and no Event says that it ended")));
        }
        // The last Event can come after the deletion.
        sleep(TICK * 3).await;
    }
}
